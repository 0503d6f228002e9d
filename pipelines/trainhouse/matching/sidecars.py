"""Give each file of hyperparameters or metadata to the runs it is about."""

import posixpath
from collections import defaultdict

from trainhouse.matching.paths import name_words
from trainhouse.matching.runs import Run
from trainhouse.matching.tellings import Told

Placed = list[tuple[Run, Told]]


def attach_sidecars(runs: list[Run], sidecars: list[Told]) -> None:
    by_key: dict[str, Placed] = defaultdict(list)
    in_folder: dict[str, Placed] = defaultdict(list)
    below: dict[str, Placed] = defaultdict(list)
    recursive = {sidecar["group"] for sidecar in sidecars if sidecar["recursive"]}
    for run in runs if sidecars else ():
        for told in run.tellings:
            by_key[told["key"]].append((run, told))
            for folder in {told.folder, told.group}:
                in_folder[folder].append((run, told))
            folder = told.folder
            while recursive and folder != posixpath.dirname(folder):
                if folder in recursive:
                    below[folder].append((run, told))
                folder = posixpath.dirname(folder)

    chosen: dict[Run, dict[tuple[str, int], Told]] = defaultdict(dict)
    replaced = {(sidecar.source.location, sidecar.source.version - 1) for sidecar in sidecars}
    for sidecar in sidecars:
        is_replaced = (sidecar.source.location, sidecar.source.version) in replaced
        placed = (
            by_key[sidecar["key"]]
            if sidecar["key"]
            else (below if sidecar["recursive"] else in_folder)[sidecar["group"]]
        )
        placed = [(run, told) for run, told in placed if _lay_together(sidecar, told, is_replaced)]
        for run in dict(placed) if sidecar["key"] or sidecar["recursive"] else _named_alike(sidecar, placed):
            chosen[run][sidecar.source.location, sidecar["ordinal"]] = sidecar  # the latest version stays
    for run, found in chosen.items():
        run.sidecars = list(found.values())


def _lay_together(sidecar: Told, told: Told, is_replaced: bool) -> bool:
    """Whether the two files existed at one time: an overwritten run keeps the settings it was trained with."""
    ours, theirs = sidecar.source, told.source
    came_in_time = theirs.gone_in is None or ours.seen_in < theirs.gone_in
    return came_in_time and (
        ours.gone_in is None or theirs.seen_in < ours.gone_in or (not is_replaced and bool(sidecar["key"]))
    )


def _named_alike(sidecar: Told, placed: Placed) -> list[Run]:
    """Among several runs in a folder, `args_resnet.yaml` goes with `summary_resnet.csv`; `args.yaml` with none."""
    beside = [(run, told) for run, told in placed if told.folder == sidecar.folder]
    placed = beside or placed
    if len(dict(placed)) <= 1:
        return list(dict(placed))
    words = set(name_words(sidecar.stem))
    shared = [(len(words.intersection(name_words(told.stem))), run) for run, told in placed]
    most = max(count for count, _ in shared)
    best = list(dict.fromkeys(run for count, run in shared if count == most))
    return best if most and len(best) == 1 else []
