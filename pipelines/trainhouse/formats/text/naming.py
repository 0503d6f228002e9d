"""Name each value of a template from the words around it, reading from left to right."""

import re
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np

from trainhouse.formats.text import labels
from trainhouse.formats.text.templates import Template
from trainhouse.formats.text.values import Value, values_in
from trainhouse.interpret.motion import is_whole
from trainhouse.interpret.statements import is_metric
from trainhouse.records import Split
from trainhouse.vocabulary import (
    Word,
    counter_word,
    is_only_a_split,
    kinds,
    split_of,
    understand,
    understand_time,
    words,
)

COUNTER_AFTER = re.compile(r"(?:-?(?:st|nd|rd|th))?[ -]?(?:training |train )?([^\W\d]+)(?:\(s\))?")
SPLIT_AFTER = re.compile(r" ?[(\[]([^\W\d]+)[)\]]| on (?:the )?([^\W\d]+)")
PER_AFTER = re.compile(r" ?/ ?([^\W\d]+)")
CHINESE_ORDINAL = "第"


@dataclass(frozen=True)
class Named:
    value: Value
    label: str = ""
    counter: Word | None = None
    """Then `label` holds what the counter interrupted, as `Loss` in `Loss after epoch 3: 0.5`."""
    counter_label: str = ""
    split: Split | None = None
    """The last one named on the line so far."""
    split_is_borrowed: bool = False
    takes_after: int = 0
    """How much of the text after the value belongs to it, and not to the next."""

    @property
    def is_whole(self) -> bool:
        return all(map(is_whole, self.value.parts))

    @property
    def is_figure(self) -> bool:
        """Plainly a measurement, where a labelled whole number may be a setting or a count."""
        if self.counter or not self.label:
            return False
        return not self.is_whole or bool(is_metric(self.label) or self.value.unit_seconds)


def named_values(template: Template) -> list[Named]:
    found: list[Named] = []
    values = values_in(template)
    for whole_value in values:
        previous = found[-1] if found else Named(whole_value)
        value = replace(whole_value, before=whole_value.before[previous.takes_after :])
        context, label = labels.label_before(value.before)
        is_last = whole_value is values[-1]
        one = (
            _counter_named_before(value, label, is_last)
            or _counter_named_after(value, label, found, is_last)
            or _labelled(value, context, label, found, is_last)
        )
        found.append(_with_split(one, context, label, previous))
    return found


def _can_count(value: Value, word: Word) -> bool:
    if word.group != "counter" or value.form not in ("number", "ratio", "list"):
        return False
    return is_whole(value.parts[0]) or (word.kind == "epoch" and bool(np.isfinite(value.parts[0]).all()))


def _counter_named_before(value: Value, label: str, is_last: bool) -> Named | None:
    word = next((word for word in reversed(words(label)) if word.kind != "filler"), None)
    if " " not in label and (whole := counter_word(label)) and _can_count(value, whole):  # `iter_train`
        return Named(value, counter=whole, counter_label=label)
    if word is None or not _can_count(value, word):
        return None
    rest = label[: label.lower().rfind(word.text[:2])]
    if not is_metric(rest):
        return Named(value, counter=word, counter_label=label)
    # `Loss after epoch 3: 0.5` counts, but `time per epoch 3` and `loss_epoch 0.5` are figures.
    if is_last or "/" in label or " per " in label or not is_whole(value.parts[0]):
        return None
    return Named(value, labels.without_filler(rest.strip()), word)


def _counter_named_after(value: Value, label: str, earlier: list[Named], is_last: bool) -> Named | None:
    """`200/2983 batches`, `3rd epoch` and `第3轮`; but in `size 64 epoch 3` the word belongs to the next value."""
    found = COUNTER_AFTER.match(value.after)
    word = next(iter(words(found[1])), None) if found else None
    if not found or not word or not _can_count(value, word) or any(one.is_figure for one in earlier):
        return None
    gap = value.after[found.end() :]
    leads_to_next = not gap.strip(" =[(") or (gap.strip() == ":" and earlier and not label)
    has_own_label = understand(label).quantity or value.before.endswith((":", "="))
    is_ordinal = CHINESE_ORDINAL in label or (found[0].startswith("-") and not label and gap.strip() in ("(", "["))
    if (is_last or leads_to_next or has_own_label) and not is_ordinal:
        return None
    length = found.end() if word.text.isascii() else value.after.find(word.text) + len(word.text)
    return Named(value, label if is_metric(label) else "", word, takes_after=length)


def _labelled(value: Value, context: str, label: str, earlier: list[Named], is_last: bool) -> Named:
    if value.form in ("moment", "time_of_day"):
        return Named(value, label)
    label = labels.without_filler(label)
    unit = labels.unit_after(value.after)
    wants_a_unit = not label or understand_time(label) or "rate" in kinds(label, "mark")
    if unit and (is_last or value.after[len(unit) + 1 :].strip() or wants_a_unit):
        label = label if understand(label).quantity else f"{label} {unit}".strip()
        return Named(value, label, takes_after=value.after.find(unit) + len(unit))
    if (suffix := SPLIT_AFTER.match(value.after)) and is_only_a_split(split := suffix[1] or suffix[2]):
        return Named(value, _completed(value, context, f"{label} {split}".strip(), earlier), takes_after=suffix.end())
    if label := _completed(value, context, label, earlier):
        return Named(value, label)
    label = labels.label_after(value.after, is_last)
    if value.form == "duration":
        label = f"time per {per[1]}" if (per := PER_AFTER.match(value.after)) else label or "time"
        return Named(value, "eta" if "<" in value.before else label)
    return Named(value, label, takes_after=value.after.find(label) + len(label))


def _completed(value: Value, context: str, label: str, earlier: list[Named]) -> str:
    """A label with no quantity may take one from earlier on the line: `Loss: train 0.9, val 0.8`."""
    if understand(label).quantity:
        return label
    is_split = is_only_a_split(label)
    interrupted = next((one.label for one in takewhile(lambda one: one.counter, reversed(earlier)) if one.label), "")
    if interrupted and (is_split or not label):
        return f"{interrupted} {label}".strip()
    if is_split and all(map(is_whole, value.parts)) and value.form not in ("duration", "percent"):
        return ""  # `Test: [10/79]`
    if is_split:
        sources = [context, *(one.label for one in earlier[-1:] if split_of(one.label))]
        return f"{label} {next(filter(None, map(labels.quantity_words, sources)), '')}".strip()
    if label and context.rstrip().endswith(":") and not value.unit_seconds:
        return f"{labels.quantity_words(labels.label_before(context)[1])} {label}".strip()
    return label


def _with_split(one: Named, context: str, label: str, previous: Named) -> Named:
    """A split holds for the rest of the line, unless it only says whose time is given."""
    is_time = understand_time(one.label) is not None
    if not is_time and (split := split_of(one.label) or split_of(label)):
        is_own = understand(one.label).quantity is not None or (is_only_a_split(one.label) and not one.is_whole)
        return replace(one, split=split, split_is_borrowed=is_own)
    if split := split_of(context):
        return replace(one, split=split)
    return replace(one, split=previous.split, split_is_borrowed=previous.split_is_borrowed)
