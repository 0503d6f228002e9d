"""Cut the text around a value into its label and the words that only stand near it."""

import re
from functools import lru_cache

from trainhouse.vocabulary import is_only_a_split, kinds, split_of, understand, unit_seconds, words

EDGE = " :=：>-–—→~_.,;|，；、/\\+&$@!"
SEPARATOR = re.compile(r"[,;|，；、。!：={}\ufffd]|:(?!\d)| [-–/] |--+|->|>>|\.\.+|(?<=\w{6})\. | — ")
BRACKETED = re.compile(r"[(\[（【][^()\[\]（）【】]*[)\]）】]")
BRACKET = re.compile(r"[()\[\]（）【】<>]")
TRAILING_FILLER = re.compile(r"(?:\s+(?:is|was|of|at|in|on|for|after|the|to|are)|[为是])+$", re.IGNORECASE)
LEADING_FILLER = re.compile(r"^(?:and\s+)?(?:it\s+(?=took|takes))?", re.IGNORECASE)  # this `it` is no iteration
RATE_UNIT = re.compile(r" ?([^\W\d]+(?: ?/ ?| per )[^\W\d]+|[KMG]i?B)\b(?![:=]| [:=] ?$)")
OWN_CELL = re.compile(r"(?:, ?|^\|?)([^\W\d][\w /()%-]*?)(?:,| ?\|) ?$")  # `step 10, train_loss, 0.8`, `| loss | 0.8 |`
LAST_CLAUSE = re.compile(r" (?:is|was|are|with|has|got) (\w+ \w+)$")  # `The result of the wide net is test acc`
LONGEST_LABEL_WORDS = 12


@lru_cache(maxsize=4096)
def label_before(text: str) -> tuple[str, str]:
    """(context, label) of the text that leads up to a value: `Test set: Average loss: ` gives both parts."""
    if (cell := OWN_CELL.search(text)) and understand(cell[1]).quantity:
        return text[: cell.start(1)], cell[1]
    stripped = text.rstrip(" :=：>-–—→.([{（$")
    hidden = BRACKETED.sub(lambda found: "_" * len(found[0]), stripped)
    cuts = [found.end() for pattern in (SEPARATOR, BRACKET) for found in pattern.finditer(hidden)]
    cut = max(cuts, default=0)
    label = stripped[cut:].lstrip(EDGE)
    if (tag := BRACKETED.match(label)) and words(label[tag.end() :]):
        label = label[tag.end() :]
    if (clause := LAST_CLAUSE.search(label)) and understand(clause[1]).quantity and split_of(clause[1]):
        label = clause[1]
    context = stripped[: len(stripped) - len(label)]
    label = re.sub(r"^\W+(?<![(\[])", "", label).strip(EDGE)
    if BRACKETED.fullmatch(label):
        label = label[1:-1]
    return context, label if len(words(label)) <= LONGEST_LABEL_WORDS else ""


def label_after(text: str, is_last: bool) -> str:
    """Words that follow a value and do not lead up to the next one, as in `0.31 avg loss, `."""
    end = re.search(r"[,;|，；)\]]", text)
    phrase = text[: end.start()] if end else text if is_last else ""
    return phrase.strip(EDGE) if re.match(r" ?[^\W\d]", phrase) and len(words(phrase)) <= 3 else ""


def unit_after(text: str) -> str:
    """A unit that names its value better than a label could: `it/s`, `ms/batch`, `GB`."""
    found = RATE_UNIT.match(text)
    sides = re.split(r"/| per ", found[1]) if found else []
    return found[1] if found and (len(sides) == 1 or any(unit_seconds(side) for side in sides)) else ""


def without_filler(label: str) -> str:
    """`loss is` gives `loss`, and `of the` nothing."""
    label = LEADING_FILLER.sub("", TRAILING_FILLER.sub("", label)).strip(EDGE)
    is_filler = all(word.kind == "filler" and word.text not in ("rate", "value") for word in words(label))
    return "" if is_filler and "_" not in label else label


def quantity_words(label: str) -> str:
    """`Train Loss` gives `Loss`, for a later value labelled only `Val`."""
    kept = [piece for piece in re.split(r"[\s_/:|,()\[\]]+", label) if piece and not is_only_a_split(piece)]
    phrase = " ".join(kept[-2:])
    return phrase if understand(phrase).quantity or kinds(phrase, "time") else ""


def distributed(label: str, count: int) -> list[str] | None:
    """`train/val loss` for two values gives `train loss` and `val loss`."""
    for found in re.finditer(r"[\w@.-]+(?: ?[/,|] ?[\w@.-]+)+", label):
        choices = re.split(r" ?[/,|] ?", found[0])
        if len(choices) == count:
            whole = [part.strip() for part in label.split("/")]
            if len(whole) == count and all(understand(part).quantity for part in whole) and all(map(split_of, whole)):
                return whole
            return [label[: found.start()] + choice + label[found.end() :] for choice in choices]
    return None
