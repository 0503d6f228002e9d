"""Tidy a template's shape, and put back the digits that belong to a name, as in `top-5` and `resnet18`."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trainhouse.formats.inferred.text.templates import SLOT, Template
from trainhouse.records import Floats
from trainhouse.vocabulary import counter_of, kinds, understand, words

BAR_TIME = "bar time"
MOST_NAMES = 120
NOISE = re.compile(
    rf""",\ ?(?:device|dtype|grad_fn|requires_grad)=[^,)]*(?=[,)])
    | \b(?:tf\.Tensor|tensor|Tensor|array|Array|(?:np|numpy)\.float{SLOT})(?=\()
    | ,\ ?shape=\(\)
    | </?(?:br|b|p)\ ?/?> | [*"`\#] | '(?!s\b) | \ -(?=\ *$)
    | (?<!\S)(?=\S*[/\\])\S*\.[a-z]{{2,}}\b\S*
    | (?<!\S)\S+\.(?:pth?|ckpt|h{SLOT}|pkl|png|jpg|py|cpp|cc)\b(?::{SLOT}|\[line:{SLOT}\])?
    """,
    re.VERBOSE,
)
# What tqdm and its imitators draw around the count: the share, the bar, and the time left with the rate.
TQDM = re.compile(rf"{SLOT}%\|[^|]*\| ?({SLOT}/{SLOT}) ?\[((?:{SLOT}:)+{SLOT})<[^,\]]*(?:,[^,\]]*)?")
RULING = re.compile(r"\[\]|[│┃║]")
GLUED = re.compile(rf"([A-Za-z]+)(?:[_@-]|@ |(?<=[Tt]op) |(?<=[Cc]lass) |(?<=\bthe) |(?<=\bon) )?({SLOT})")
# mAP@0.5, mAP@.5:.95 and mAP50-95, where the value comes after them
THRESHOLDS = re.compile(rf"(?:@ ?\[?|AP_?)({SLOT})(?:[:-]({SLOT}))?(?=\]?(?: ?[:=] ?| ){SLOT})")
VALUE_FOLLOWS = re.compile(rf"[\])]?(?:[_ ]?[A-Za-z]+)?\s*[:=]\s*{SLOT}| {SLOT}")


def tidied(template: Template) -> Iterator[Template]:
    """One template for each name that its lines use: `top1: 70` and `top5: 90` share a shape but not a meaning."""
    shape = TQDM.sub(rf" | \1 | {BAR_TIME}: \2 ", template.shape)
    shape = RULING.sub("|", NOISE.sub("", shape))
    slots = [found[2] for found in GLUED.finditer(shape) if _is_part_of_name(found, template)]
    slots += [slot for found in THRESHOLDS.findall(shape) for slot in found if slot and is_constant(template[slot])]
    if not slots:
        yield replace(template, shape=shape)
        return
    varying = [template[slot] for slot in slots if not is_constant(template[slot])]
    groups = [template]
    if varying:
        names, name_of_row = np.unique(np.column_stack(varying), axis=0, return_inverse=True)
        if len(names) > MOST_NAMES or not kinds(shape, "quantity"):
            yield replace(template, shape=shape.translate(dict.fromkeys(map(ord, slots))))
            return
        groups = [template.take(name_of_row.ravel() == name) for name in range(len(names))]
    for group in groups:
        yield replace(group, shape=shape.translate({ord(slot): f"{group[slot][0]:.10g}" for slot in slots}))


def _is_part_of_name(found: re.Match[str], template: Template) -> bool:
    word, slot = found.groups()
    rest = found.string[found.end() :]
    if not is_whole(template[slot]) or counter_of(words(word)[-1].text) or re.match(f"[/%]|:{SLOT}:", rest):
        return False
    if word in ("h", "m", "min", "d", "s", "T") and re.search(f"{SLOT}$", found.string[: found.start()]):
        return False  # 1h20m, and the T of a date
    is_bare_metric = understand(word).quantity is not None and "@" not in found[0]
    return not is_bare_metric or bool(VALUE_FOLLOWS.match(rest))


def is_whole(values: Floats) -> bool:
    return bool((values == np.floor(values)).all() and np.isfinite(values).all() and values.min() >= 0)


def is_constant(values: Floats) -> bool:
    return bool((values == values[0]).all())
