"""Where a segment lies, and in which folders the rest of its launch may lie."""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache

from trainhouse.formats.reading.loss_parts import parts_of_a_loss
from trainhouse.matching.paths import RANK_IN_PATH, folders_above, own_words, without_launch_folder
from trainhouse.matching.segments import StoredSegment
from trainhouse.vocabulary import words
from trainhouse.vocabulary.file_names import DATE, TIME


def folders_over_tracker(segment: StoredSegment) -> set[str]:
    """The one that a tracker's file is in, and those above as far as the next with a chosen name."""
    if not segment["is_part"]:
        return set()
    above = folders_above(segment.group, segment.source.root)[1:]
    named = next((index for index, folder in enumerate(above) if own_words(posixpath.basename(folder))), len(above))
    return {segment.group, *above[: named + 1]}


@lru_cache(maxsize=4096)
def place_of(segment: StoredSegment, undated: bool = False) -> tuple[str, ...]:
    """The words of its path that tell one training from another: `resnet/val/loss.csv` is at `resnet`."""
    root = segment.source.root
    folder = without_launch_folder(segment.group).removeprefix(root)
    stem = "" if segment["is_part"] or segment["owns"] else segment.stem
    own = own_words(RANK_IN_PATH.sub("", f"{folder}/"))
    if segment.job:
        stem = stem.replace(segment.job, "")
    stem = re.sub(DATE + TIME, "", stem) if undated else stem
    metric = metric_words(segment)
    return root, *(word for word in (*own, *own_words(RANK_IN_PATH.sub("", stem))) if word not in metric)


def metric_words(segment: StoredSegment) -> set[str]:
    """`acc.csv` is named after all that it holds; `mse.csv`, with losses and accuracies in it, after a setting.

    No setting is called `loss`.
    """
    measured = [{word.kind for word in words(curve.label)} for curve in segment.by_kind.values() or segment.curves]
    held = set().union(*measured)
    folder = words(posixpath.basename(segment.folder))
    said = (*words(segment.stem), *(folder if all(word.group for word in folder) else ()))
    named = {word for word in said if word.group in ("quantity", "synonym") and word.kind in held}
    kinds = {word.kind for word in named}
    is_named = named and all(kinds & own for own in measured)
    parts = set(parts_of_a_loss(segment.stem)) & {part for one in segment.curves for part in parts_of_a_loss(one.label)}
    return {word.text for word in named if is_named or word.text == "loss"} | parts


def folders_meant(segment: StoredSegment) -> Iterator[str]:
    """Where the folder that a log names may be now: ever shorter ends of its path, below ever higher folders."""
    parts = [part for part in segment["log_folder"].replace("\\", "/").split("/") if part.strip(".")]
    for start in range(len(parts)):
        for folder in folders_above(segment.folder, segment.source.root):
            yield "/".join([folder, *parts[start:]])
