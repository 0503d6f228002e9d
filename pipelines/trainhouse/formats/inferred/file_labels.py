"""What a file's name says of figures that the file itself does not name: `epoch,train,val` in `loss.csv`."""

import re

from trainhouse.formats.reading.loss_parts import parts_of_a_loss
from trainhouse.vocabulary import is_only_a_split, kinds, understand, words

# The name says what it holds, or its folder does and says nothing else.
NAME = re.compile(
    r"(?i)(?:loss|acc|reward|/(?:loss(?:es)?|acc(?:s|urac(?:y|ies))?|rewards?)/)[^/]*"
    r"\.(?:txt|csv|tsv|log|dat|json)(?:\.\w{2,3})?$"
)
OVER_OTHERS = re.compile(r"(?i)class|sample|image|(?:fold|seed)(?![-_ ]?\d)")  # `fold2` is one, `folds` a list of them
RATE_SETTING = re.compile(r"(?i)(?<![a-z])(?:lr|learning_?rate)[-_=]?(?=\d)")
ANY_VALUE = re.compile(r"(?i)values?|y")


def label_in(name: str) -> str | None:
    """The words for a split, a counter and the one quantity: `val acc` of `resnet18_val_acc_log.txt`."""
    stem = re.sub(r"(?:\.[A-Za-z]\w{1,3}){1,2}$", "", RATE_SETTING.sub("", name))
    said = (word for word in words(stem) if word.group in ("split", "quantity", "counter") and word.kind != "run")
    label = " ".join(dict.fromkeys([*parts_of_a_loss(stem), *(word.text for word in said)]))
    return label if len(kinds(label, "quantity")) == 1 and not OVER_OTHERS.search(name) else None


def label_of_file(location: str) -> str | None:
    """Only of a loss, an accuracy or a reward: other scores are as often listed for each sample."""
    if not NAME.search(location):
        return None
    *_, folder, name = ["", *location.split("/")]
    return label_in(name if NAME.search(name) else f"{folder} {name}")


def labels_by_file(names: list[str], location: str) -> dict[str, str]:
    """Of the columns or keys that are only a split or `value`, where no other names a quantity."""
    label = label_of_file(location)
    if label and (parts := parts_of_a_loss(label)) and "loss" in names and f"{parts[0]} loss" not in names:
        return {"loss": f"{parts[0]} loss"}
    if not label or any(understand(name).quantity for name in names):
        return {}
    splits = [name for name in names if is_only_a_split(name)]
    quantity = " ".join(word.text for word in words(label) if word.group not in ("split", "counter"))
    values = [name for name in names if ANY_VALUE.fullmatch(name)]
    return {name: f"{name} {quantity}" for name in splits} or dict.fromkeys(values[:1], label)
