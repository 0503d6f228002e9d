"""Name a run's series and pick the best segment of each."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import count

from trainhouse.interpret.roles import ROLES, SPLIT_PREFIX, role_of
from trainhouse.lake.sources import Source
from trainhouse.matching.agreement import agreement
from trainhouse.matching.runs import Run
from trainhouse.matching.segments import CurveSummary, StoredSegment
from trainhouse.settings.schema import MetricEntry
from trainhouse.settings.scope import SettingsTree, matches
from trainhouse.vocabulary import clean_label, understand

# Under other labels, two curves of one run are one when this many digits agree.
COPY_DIGITS = 6
# This many accuracies of one standing are each a class's, not the model's.
FEWEST_CLASSES = 3
# Of one quantity; a run may log thousands of series, and its labels then match those.
MOST_COMPARED = 32


@dataclass(slots=True, eq=False)
class Piece:
    """One segment's curve, as a part of a series."""

    attempt: int
    segment: StoredSegment
    curve: CurveSummary
    divisor: int = 1
    is_chosen: bool = False


@dataclass(slots=True, eq=False)
class Series:
    label: str
    grain: str
    split: str | None
    role: str | None
    higher_is_better: bool | None
    is_mislabelled: bool
    rank: tuple[int, ...]  # lowest first: the main one of its role
    is_plain: bool  # its label says no more than its role
    name: str | None  # the user's
    pieces: list[Piece] = field(default_factory=list)
    metric: str = ""


def name_series(run: Run, tree: SettingsTree, own_sidecars: Iterable[StoredSegment] = ()) -> list[Series]:
    """Sidecars that serve this run alone add the closing results that its logs lack."""
    by_format: dict[tuple[object, ...], list[Piece]] = defaultdict(list)
    for attempt, segments in enumerate(run.attempts, start=1):
        is_timed = any(curve.timer_phase for segment in segments if not segment.only_split for curve in segment.curves)
        for segment in segments:
            for curve in segment.curves:
                own = _of_its_split(curve, segment, is_timed) if len(segments) > 1 else curve
                by_format[segment.format, *own.name].append(Piece(attempt, segment, own))
    logged = {curve.kind for segment in run.segments for curve in segment.curves}
    for sidecar in own_sidecars:
        for curve in (curve for curve in sidecar.curves if curve.kind not in logged):
            by_format[sidecar.format, *curve.name].append(Piece(len(run.attempts), sidecar, curve))
    described = [_describe(pieces, tree) for pieces in by_format.values()]
    for one in _tests_that_validate(described):
        one.role = _as_validation(one.role)
    described.sort(key=lambda one: one.rank)
    series = _across_files(described) if len(run.segments) > 1 else described
    attempts_covered = Counter(
        format_ for format_, _ in {(p.segment.format, p.attempt) for one in series for p in one.pieces}
    )
    for one in series:
        _choose(one, attempts_covered)
    _name(series, run.main.source)
    return series


def _of_its_split(curve: CurveSummary, segment: StoredSegment, is_training_timed: bool) -> CurveSummary:
    """The timer or learning rate in a file of evaluations is not that of the training file beside it."""
    if curve.is_held_out or curve.split or not segment.only_split or segment["is_part"]:
        return curve
    times_evaluation = is_training_timed and curve.timer_phase == "total" and curve.timer_kind != "cumulative"
    phase = segment.only_split if times_evaluation else curve.timer_phase
    return replace(curve, split=segment.only_split, priority=curve.priority - 1, timer_phase=phase)


def _tests_that_validate(series: list[Series]) -> list[Series]:
    """A closing line that says "validation" does not make the test curves above it a second split.

    Nor do curves that measure other things: `eval loss` and `test accuracy` are two words for one held-out set.
    """
    measured = [one for one in series if not one.pieces[0].curve.timer_phase]
    tests = [one for one in measured if one.split == "test" and one.grain != "run"]
    validations = [one for one in measured if one.split == "validation" and (one.grain != "run" or not tests)]
    if not validations:
        return series
    taken = {one.role for one in validations}
    return [] if any(one.role and _as_validation(one.role) in taken for one in tests) else tests


def _as_validation(role: str | None) -> str | None:
    return role and re.sub("^test_", "val_", role)


def _describe(pieces: list[Piece], tree: SettingsTree) -> Series:
    segment, curve = pieces[0].segment, pieces[0].curve
    user = _user_entry(segment, curve.label, curve.split or understand(curve.label).split, tree)
    role = role_of([piece.curve for piece in pieces], user, segment.source.is_inferred)
    for piece in pieces:
        piece.divisor = role.divisor
    rank = (user.role is None, -curve.priority, curve.mislabelled, not role.is_plain)
    meaning = (role.split, role.name, role.higher_is_better)
    return Series(curve.label, curve.grain, *meaning, curve.mislabelled, rank, role.is_plain, user.name, pieces)


NO_ENTRY = MetricEntry(label="-")


def _user_entry(segment: StoredSegment, label: str, split: str | None, tree: SettingsTree) -> MetricEntry:
    entry = NO_ENTRY
    for file, path in tree.above(segment.source.location, segment.source.is_present):
        for found in file.settings.metric:
            if found.label.lower() == label.lower() and found.split in (None, split) and matches(path, found.match):
                entry = entry.model_copy(update=found.model_dump(exclude_none=True))
    return entry


def _across_files(described: list[Series]) -> list[Series]:
    """One series for what several files hold: the plain curve of a role, one label, or the same values."""
    merged: list[Series] = []
    by_identity: dict[tuple[object, ...], Series] = {}
    by_quantity: dict[str | None, list[Series]] = defaultdict(list)
    # A curve by epoch takes in its copy on a tracker's step axis, and any curve the line that repeats its end.
    for one in sorted(described, key=lambda one: (_longest(one).point_count == 1, one.grain != "epoch")):
        identities: list[tuple[object, ...]] = [
            ("label", one.grain, one.split or "train", re.sub("^train_", "", _clean(one.label)))
        ]
        identities += [("role", one.grain, one.split, one.role)] if one.role and one.is_plain else []
        formats, quantity = _formats(one), _longest(one).kind.quantity
        named = [other for key in identities if (other := by_identity.get(key)) and formats.isdisjoint(_formats(other))]
        equal = [other for other in by_quantity[quantity][:MOST_COMPARED] if _is_copy(one, other)]
        if known := max([*equal, *named], key=lambda other: (other in equal, other in named), default=None):
            known.pieces += one.pieces
            known.role = one.role if one.role == _as_validation(known.role) else known.role
            known.role, known.split = known.role or one.role, known.split or one.split
            known.rank, known.name = min(known.rank, one.rank), known.name or one.name
        else:
            merged.append(one)
            by_quantity[quantity].append(one)
        for key in identities:
            by_identity.setdefault(key, known or one)
    order = {one: index for index, one in enumerate(described)}
    return sorted(merged, key=lambda one: (one.rank, order[one]))


def _formats(series: Series) -> set[str]:
    return {piece.segment.format for piece in series.pieces}


def _writers(series: Series) -> set[object]:
    """What one file or one tracker keeps under two labels stays two series."""
    return {p.segment.format if p.segment["is_part"] else p.segment.source.source_id for p in series.pieces}


def _longest(series: Series) -> CurveSummary:
    return max((piece.curve for piece in series.pieces), key=lambda curve: curve.point_count)


def _is_copy(one: Series, other: Series) -> bool:
    ours, theirs = _longest(one), _longest(other)
    if ours.timer_phase or theirs.timer_phase or (one.grain == "run") != (other.grain == "run"):
        return False
    if None not in (one.split, other.split) and (one.split == "train") != (other.split == "train"):
        return False
    # Every tenth loss, printed as the epoch's, is still the only loss that the epochs have.
    if one.grain != other.grain and ours.point_count not in (1, theirs.point_count):
        return False
    if one.grain != other.grain and {p.attempt for p in one.pieces} - {p.attempt for p in other.pieces}:
        return False
    if {p.attempt for p in one.pieces}.isdisjoint(p.attempt for p in other.pieces) or not _writers(one).isdisjoint(
        _writers(other)
    ):
        return False
    digits = agreement(ours, theirs).digits
    return digits >= COPY_DIGITS or (digits > 0 and ours.kind == theirs.kind and one.role == other.role)


def _choose(series: Series, attempts_covered: Counter[str]) -> None:
    """In each attempt the longest, most precise curve, and any others that cover what it does not."""

    def preference(piece: Piece) -> tuple[int, ...]:
        curve = piece.curve
        precision = curve.decimals + 2 * (piece.divisor > 1)
        return (
            piece.attempt,
            curve.grain != series.grain,
            piece.segment.point_count == len(piece.segment.curves),  # a closing line
            -attempts_covered[piece.segment.format],
            -curve.point_count,
            -precision,
            curve.first_step is None,
        )

    pieces = series.pieces
    chosen: list[Piece] = []
    for piece in sorted(pieces, key=preference) if len(pieces) > 1 else pieces:
        if not any(other.attempt == piece.attempt and _overlap(piece, other) for other in chosen):
            piece.is_chosen = True
            chosen.append(piece)


def _overlap(one: Piece, other: Piece) -> bool:
    if one.segment.format != other.segment.format:
        return True
    for axis in ("step", "epoch"):
        ends = [getattr(piece.curve, f"{end}_{axis}") for piece in (one, other) for end in ("first", "last")]
        if None not in ends:
            return bool(ends[0] == ends[2] or ends[1] == ends[3] or (ends[0] < ends[3] and ends[2] < ends[1]))
    return True


_clean = lru_cache(maxsize=65536)(clean_label)


def _name(series: list[Series], main: Source) -> None:
    """`metric` is the role for the main series of a role, else a cleaned label; unique within a grain."""
    _drop_roles_of_classes(series)
    taken: set[tuple[str, str]] = set()
    for wanted in ("name", "role"):
        for one in series:
            if not one.metric and (name := getattr(one, wanted)) and (name, one.grain) not in taken:
                one.metric = name
                taken.add((name, one.grain))
    evaluations = {_places(one) for one in series if one.split in ("validation", "test")}
    for one in series:
        if not one.metric:
            names = _other_names(one, taken, _places(one) in evaluations, one.pieces[0].segment.source is not main)
            one.metric = next(name for name in names if (name, one.grain) not in taken and name not in ROLES)
            taken.add((one.metric, one.grain))


def _drop_roles_of_classes(series: list[Series]) -> None:
    """Of an accuracy for each class or data set, with none for the whole, the first is not the model's."""
    by_role = defaultdict(list)
    for one in filter(lambda one: (one.role or "").endswith("accuracy"), series):
        by_role[one.role, one.grain].append(one)
    for rivals in by_role.values():
        if len(rivals) >= FEWEST_CLASSES and len({one.rank for one in rivals}) == 1 and not rivals[0].is_plain:
            for one in rivals:
                one.role = None


def _places(series: Series) -> tuple[object, ...]:
    curve = series.pieces[0].curve
    return series.pieces[0].segment, curve.last_step, curve.last_epoch, curve.step_interval


def _other_names(
    series: Series, taken: set[tuple[str, str]], is_at_evaluations: bool, is_elsewhere: bool
) -> Iterator[str]:
    """Its label, then that with whatever tells it from a namesake."""
    base, split, segment = _clean(series.label), series.split, series.pieces[0].segment
    if series.is_mislabelled:
        base = f"mislabelled_{base}"
    elif split and not understand(series.label).split and (split != "train" or (base, series.grain) in taken):
        base = f"{SPLIT_PREFIX[split]}_{base}"
    yield base
    if series.grain == "run":
        yield f"final_{base}"
    elif is_at_evaluations and split in (None, "train") and series.grain == "step":
        yield f"{base}_at_eval"
    if is_elsewhere:
        yield f"{base}_in_{_clean(segment.format if segment['is_part'] or segment['owns'] else segment.stem)}"
    if series.grain == "step" and (interval := series.pieces[0].curve.step_interval):
        yield f"{base}_each_step" if interval == 1 else f"{base}_every_{interval:.0f}_steps"
    yield from (f"{base}_{number}" for number in count(2))
