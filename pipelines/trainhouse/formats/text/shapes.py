"""Tidy a template's shape, and put back the digits that belong to a name, as in `top-5` and `resnet18`."""

import re
from dataclasses import replace

import numpy as np

from trainhouse.formats.reading.durations import SLOT
from trainhouse.formats.text.templates import Template
from trainhouse.interpret.motion import is_constant, is_whole
from trainhouse.interpret.statements import BAR_TIME
from trainhouse.vocabulary import counter_of, kinds, understand, words

MOST_NAMES = 120
NOISE = re.compile(
    rf""",\ ?(?:device|dtype|grad_fn|requires_grad)=[^,)]*(?=[,)])
    | \b(?:tf\.Tensor|tensor|Tensor|array|Array)(?=\()
    | ,\ ?shape=\(\)
    | </?(?:br|b|p)\ ?/?> | [*"`\#] | '(?!s\b) | \ -(?=\ *$)
    | (?<!\S)(?=\S*[/\\])\S*\.(?:[a-z]{{2,5}}|safetensors)(?![\w/:=])\S*
    | (?<=\ (?:to|in|at)\ )\S*[A-Za-z.~]/\S*
    | (?<!\S)\S+\.(?:pth?|ckpt|h{SLOT}|pkl|png|jpg|py|cpp|cc)\b(?::{SLOT}|\[line:{SLOT}\])?
    """,
    re.VERBOSE,
)
NUMPY_SCALAR = re.compile(rf"\b(?:np|numpy)\.(?:float|int){SLOT}\(({SLOT})\)")
# What tqdm and its imitators draw around the count: the share, the bar, and the time left with the rate.
TQDM = re.compile(rf"{SLOT}%\|[^|]*\| ?({SLOT}/{SLOT}) ?\[((?:{SLOT}:)+{SLOT})<[^,\]]*(?:,[^,\]]*)?")
OPEN_TQDM = re.compile(rf"({SLOT})it ?\[((?:{SLOT}:)+{SLOT}),[^,\]]*")  # with no total, or past it
# The summary that pycocotools prints, whose thresholds are part of each score's name.
COCO = re.compile(
    rf"Average \w+ \((A[PR])\) @\[ ?IoU=({SLOT}(?::{SLOT})?) ?\| ?area= ?(\w+) ?\| ?maxDets=({SLOT}) ?\] ?= ?"
)
# A row of scikit-learn's classification report, which ends in the count of samples.
REPORT_ACCURACY = re.compile(rf"^accuracy ({SLOT}) {SLOT}$")
SIZE_OF_A_SET = re.compile(rf" (?:of|over|on) ({SLOT}) (?:batches|episodes|samples|examples|games)(?= ?: ?{SLOT})")
# Lightning's EarlyStopping, whose first number is the gain and not the value.
NEW_BEST = re.compile(rf"Metric (\S+) improved(?: by {SLOT} >= ?min_delta = ?{SLOT})?\. New best score:")
PRINTED_TUPLE = re.compile(r"(\w)[:= ]*', ?(?!')")  # Python 2's print('Epoch: ', 3)
RULING = re.compile(r"\[\]|[│┃║]")
GLUED = re.compile(rf"(?<![A-Za-z])([A-Za-z]+)(?:[_@-]|@ |(?<=[Tt]op) |(?<=[Cc]lass) |(?<=\bthe) |(?<=\bon) )?({SLOT})")
SHORT_EPOCH = re.compile(rf"(?:^|(?<=\[))[Ee](?=({SLOT})[\]/ :|])")  # `[E3]`, `E3/50`
AT_AN_OVERLAP = re.compile(r"(?i) ?@ ?IoU ?= ?")
# mAP@0.5, mAP@.5:.95 and mAP50-95, where the value comes after them
THRESHOLDS = re.compile(rf"(?:@ ?\[?|AP_?|A[PR] (?={SLOT}:))({SLOT})(?:[:-]({SLOT}))?(?=\]?(?: ?[:=] ?| ){SLOT})")
# A key that opens with a letter and has no space in it, before its value: `eval_rouge1': `, `s0.loss_cls: `
KEY = re.compile(
    rf"(?<![\w{SLOT[1:-1]}])([^\W\d](?:[\w/.@-]|{SLOT})*[^\W\d](?:[_.@-]?{SLOT})?)['\"]?[:=] ?['\"]?{SLOT}"
)
VALUE_FOLLOWS = re.compile(rf"[\])]?(?:[_ ]?[A-Za-z]+)?\s*[:=]\s*{SLOT}|[A-Za-z]? {SLOT}")


def tidied(template: Template) -> list[Template]:
    """One template for each name that its lines use: `top1: 70` and `top5: 90` share a shape but not a meaning."""
    shape = TQDM.sub(lambda bar: f" | {_counted_by(bar, template)}{bar[1]} | {BAR_TIME}: {bar[2]} ", template.shape)
    shape = REPORT_ACCURACY.sub(r"report accuracy: \1", NUMPY_SCALAR.sub(r"\1", shape))
    shape = SIZE_OF_A_SET.sub(lambda size: "" if is_constant(template[size[1]]) else size[0], shape)
    shape = OPEN_TQDM.sub(rf" | \1 | {BAR_TIME}: \2 ", shape)
    shape = PRINTED_TUPLE.sub(r"\1: ", shape) if shape.startswith("('") else shape
    of_coco = re.findall(SLOT, "".join(found[0] for found in COCO.finditer(shape)))
    shape = NEW_BEST.sub(r"Saved | \1:", COCO.sub(_coco_label, shape))
    shape = AT_AN_OVERLAP.sub("@", shape)
    shape = SHORT_EPOCH.sub(lambda found: "epoch " if is_whole(template[found[1]]) else found[0], shape)
    keyed = of_coco + [
        slot
        for key in KEY.findall(shape)
        for slot in re.findall(f"(?<![^\\W\\d]){SLOT}|{SLOT}(?=[_./])", key)
        if _names_it(key, slot, template)
    ]
    shape = RULING.sub("|", NOISE.sub("", shape))
    slots = [found[2] for found in GLUED.finditer(shape) if _is_part_of_name(found, template)]
    slots += [slot for found in THRESHOLDS.findall(shape) for slot in found if slot and is_constant(template[slot])]
    slots = list(dict.fromkeys(slot for slot in (*keyed, *slots) if slot in shape))
    first_line = _filled(shape, slots, template)  # `Top` is no metric
    names_metrics = slots and (kinds(shape, "quantity") or kinds(first_line, "quantity"))
    return with_digits(replace(template, shape=shape), slots, MOST_NAMES if names_metrics else 1)


def with_digits(template: Template, slots: list[str], most_names: int) -> list[Template]:
    """One template for each way that its lines fill these slots. With more ways than that, the digits are dropped."""
    groups = [template]
    if varying := [template[slot] for slot in slots if not is_constant(template[slot])]:
        names, name_of_row = np.unique(np.column_stack(varying), axis=0, return_inverse=True)
        if len(names) > most_names:
            return [replace(template, shape=template.shape.translate(dict.fromkeys(map(ord, slots))))]
        groups = [template.take(name_of_row.ravel() == name) for name in range(len(names))]
    return [replace(one, shape=_filled(one.shape, slots, one)) for one in groups]


def _filled(shape: str, slots: list[str], template: Template) -> str:
    """The shape with the numbers of the template's first line in these slots."""
    return shape.translate({ord(slot): f"{template[slot][0]:.10g}" for slot in slots})


def _counted_by(bar: re.Match[str], template: Template) -> str:
    """A bar over each epoch's batches may be called `Epoch` too, but its count does not rise through the log."""
    counts = template[bar[1][0]]
    is_called_so = re.search(r"(?i)epochs?[: ]*$", bar.string[: bar.start()]) and len(counts) > 1
    counts_epochs = "epoch" in bar[0] or (is_called_so and (np.diff(counts) > 0).all())
    return "epoch " if counts_epochs and "=" in bar.string[bar.end() :] else ""


def _coco_label(found: re.Match[str]) -> str:
    score, overlap, area, detections = found.groups()
    name = f"mAP@{overlap}" if score == "AP" else f"recall@{overlap} (max {detections})"
    return f"val | {name}{'' if area == 'all' else f' {area}'}: "


def _is_part_of_name(found: re.Match[str], template: Template) -> bool:
    word, slot = found.groups()
    rest = found.string[found.end() :]
    if not is_whole(template[slot]) or counter_of(words(word)[-1].text) or re.match(f"[/%]|:{SLOT}:", rest):
        return False
    if word in ("h", "m", "min", "d", "s", "T") and re.search(f"{SLOT}$", found.string[: found.start()]):
        return False  # 1h20m, and the T of a date
    is_bare_metric = understand(word).quantity is not None and "@" not in found[0]
    is_fixed = found[0] == word + slot and is_constant(template[slot])  # `AP50` in a table's header
    return not is_bare_metric or is_fixed or bool(VALUE_FOLLOWS.match(rest))


def _names_it(key: str, slot: str, template: Template) -> bool:
    """`d0.loss` has a digit in its name. `epoch_3/loss` and `lr0.01/loss` have a value there."""
    before = words(key[: key.index(slot)])
    return is_whole(template[slot]) and not (before and before[-1].group == "counter")
