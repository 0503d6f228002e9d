"""Find the line that closes each epoch in Keras console output.

`evaluate` and `predict` draw the same bar as `fit`, before, inside and after its epochs.
"""

import re
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

import polars as pl

from trainhouse.formats.reading.console_text import NUMBER, timestamp
from trainhouse.formats.reading.last_record import WholeRows

KERAS3_BAR = r"(?:[^\x00-\x7f]|\?){5,} "  # of ━, also where a console's code page garbled it
EPOCH_HEADER = r"Epoch +(?P<epoch>\d{1,7})/(?P<planned>\d{1,7})(?:$| +\d+/\d+ [\[━-])"
FINAL_LINE = (
    r"(?:(?P<done>\d{1,12})/(?P<total>\d{1,12}) +"
    rf"(?:\[=+\] - |(?P<keras3>{KERAS3_BAR})|- )|^-? ?)"
    r"(?P<seconds>\d{1,9})s(?: (?:- )?\d+[mu]?s/(?:step|sample))? - [A-Za-z_][^\s:]*: "
)
WRAPPED_REST = r"^(?:- )?val_[^\s:]+: \S+(?: - [^\s:]+: \S+)*(?: -.*)?$|^- [^\s:]+: \S+ - val_"
TRAIN_ON = r"^Train (?:on (?P<samples>\d+) samples|(?:on|for) \d+ steps)"
METRIC = re.compile(rf"- ([A-Za-z_][^:]*?): ({NUMBER})(?![.\d])")
DURATION = re.compile(r"(\d+)(s|ms|us)/(step|sample|epoch)")
ROUNDING_MATTERS_BELOW_SECONDS = 10
SECONDS_IN = {"s": 1.0, "ms": 1e-3, "us": 1e-6}


@dataclass(frozen=True)
class FinalLine:
    """A bar drawn full, or the one line of verbose 2."""

    line: int
    timestamp: float | None
    total: int | None
    seconds: int
    unit_seconds: float | None
    epoch_seconds: float | None
    is_keras3: bool
    metrics: dict[str, float]

    @property
    def validates(self) -> bool:
        return any(label.startswith("val_") for label in self.metrics)

    @property
    def steps(self) -> int | None:
        """Before TensorFlow 2.2 a bar over arrays counts samples, and says so only in a fit that validates."""
        return self.total if self.unit_seconds and (self.validates or self.is_keras3 or self.epoch_seconds) else None

    @property
    def exact_seconds(self) -> float:
        """Whole seconds say little of a short epoch; the time per step refines them, where the two agree."""
        per_unit, units = self.unit_seconds or 0, self.total or 0
        resolution = next((unit for unit in SECONDS_IN.values() if per_unit >= unit), 1)
        finer = (self.epoch_seconds, per_unit * units if resolution * units < 1 else None)
        agreeing = (seconds for seconds in finer if seconds and abs(seconds - self.seconds) <= 0.5)
        return next(agreeing, self.seconds) if self.seconds < ROUNDING_MATTERS_BELOW_SECONDS else self.seconds


@dataclass
class Epoch:
    """From one `Epoch n/m` header to the next. TensorFlow 2 prints none for a fit of one epoch."""

    line: int
    number: int
    planned: int
    train_samples: int | None
    finals: list[FinalLine] = field(default_factory=list)


def epochs_in(console: WholeRows) -> list[Epoch]:
    """Each with the line that closes it as its first final line. Any others are of `evaluate`."""
    epochs, closed = _of_one_rank(_headed(console)), list[Epoch]()
    for before, epoch in pairwise(epochs):
        if _is_validation_header(epoch, before):
            epoch.line, epoch.number = before.line, before.number
    for epoch in (epoch for epoch in epochs if epoch.finals):
        last = closed[-1] if closed and epoch.number > closed[-1].number else None
        final = _closing_line(epoch, last.finals[0].total if last else -1)
        if not (last and last.planned == epoch.planned and _was_interrupted(last.finals[0], final)):
            closed.append(replace(epoch, finals=epoch.finals[epoch.finals.index(final) :]))
    return closed


def _wanted_lines(rows: pl.DataFrame) -> pl.DataFrame:
    wanted = pl.col("text").str.contains("|".join((EPOCH_HEADER, FINAL_LINE, TRAIN_ON)))
    return _unwrapped(rows).filter(wanted).select("line", "text", timestamp())


def _headed(console: WholeRows) -> list[Epoch]:
    epochs: list[Epoch] = []
    samples, has_headers = None, False
    for line, text, moment in (row for chunk in console.parsed(_wanted_lines) for row in chunk.iter_rows()):
        if train_on := re.search(TRAIN_ON, text):
            samples = int(train_on["samples"] or 0) or None
        header, final = re.search(EPOCH_HEADER, text), _final_line(line, text, moment)
        if epochs and header and final and header.start() > text.index(": "):
            _add_final(epochs[-1], final)  # the next epoch's header ran on behind it
            final = None
        has_headers |= bool(header)
        if header:
            epochs.append(Epoch(line, int(header["epoch"]), int(header["planned"]), samples))
        elif final and final.validates and not has_headers:
            epochs.append(Epoch(line, 1, 1, samples))
        if epochs and final:
            _add_final(epochs[-1], final)
    return epochs


def _of_one_rank(epochs: list[Epoch]) -> list[Epoch]:
    """Ranks in step each print every header. Between those, the slower ranks close the epoch before."""
    kept: list[Epoch] = []
    has_ranks = False
    for (number, _), group in groupby(epochs, lambda epoch: (epoch.number, epoch.planned)):
        *earlier, last = group
        if number == 1:
            has_ranks = bool(earlier) and not any(epoch.finals for epoch in earlier)
        elif has_ranks and earlier:
            earlier, last.finals = [], last.finals[:1] + [f for f in last.finals if f.total != last.finals[0].total]
        kept += [*earlier, last]
    return kept


def _unwrapped(rows: pl.DataFrame) -> pl.DataFrame:
    """Join to an epoch's line the figures that a narrow terminal or an editor moved to the lines below it."""
    text = pl.col("text")
    if not rows["text"].str.contains(WRAPPED_REST).any():
        return rows
    lacks_validation = text.str.contains(FINAL_LINE) & ~text.str.contains("val_loss: ")
    follows_its_start = (lacks_validation | text.str.contains(f"{WRAPPED_REST}| -$")).shift(fill_value=False)
    is_rest = text.str.contains(WRAPPED_REST) & (follows_its_start | text.str.starts_with("- "))
    piece = pl.when(is_rest).then("- " + text.str.strip_chars("- ")).otherwise(text.str.strip_chars_end("- "))
    whole = rows.with_columns(text=piece, record=(~is_rest).cum_sum()).group_by("record", maintain_order=True)
    return whole.agg(pl.first("line", "prefix"), text.str.join(" "))


def _is_validation_header(epoch: Epoch, before: Epoch) -> bool:
    """TensorFlow 1.15 prints `Epoch 1/n` again inside each epoch, above a bar for its validation."""
    validates = [final.validates for final in epoch.finals[:2]]
    return not before.finals and (epoch.number, epoch.planned) == (1, before.planned) and validates == [False, True]


def _add_final(epoch: Epoch, final: FinalLine) -> None:
    """Keras 3 draws the full bar twice: after the last batch, with 0s to go, and again with the epoch's time."""
    last = epoch.finals[-1] if epoch.finals else None
    if last and (last.total, last.seconds, last.metrics) == (final.total, final.seconds, final.metrics):
        return  # printed again by another process
    if last and last.is_keras3 and last.seconds == 0 and last.total == final.total and not last.validates:
        is_redrawn = final.line - last.line <= 1 and final.metrics.keys() >= last.metrics.keys()
        if is_redrawn:
            epoch.finals.pop()
    epoch.finals.append(final)


def _final_line(line: int, text: str, moment: float | None) -> FinalLine | None:
    # A capture that drops carriage returns leaves all drawings of a bar on one line.
    *_, drawing = None, *re.finditer(FINAL_LINE, text)
    if not drawing:
        return None
    total = int(drawing["total"]) if drawing["total"] else None
    # Where drawings run together, the previous one's last digits stand before this one's count.
    if total and total > 1 and not drawing["done"].endswith(drawing["total"]):
        return None
    rest = text[drawing.end("seconds") :]
    durations = {per: int(count) * SECONDS_IN[unit] for count, unit, per in DURATION.findall(rest)}
    metrics = {label.rpartition(" - ")[2]: float(value) for label, value in METRIC.findall(rest)}
    if not any("loss" in label for label in metrics):
        return None
    times = int(drawing["seconds"]), durations.get("step", durations.get("sample")), durations.get("epoch")
    return FinalLine(line, moment, total, *times, bool(drawing["keras3"]), metrics)


def _closing_line(epoch: Epoch, usual: int | None) -> FinalLine:
    """The line with validation figures; else a bar as long as the previous epoch's; else the longest."""
    return max(epoch.finals, key=lambda f: (f.validates, f.total == usual, f.total is None, f.total or 0))


def _was_interrupted(previous: FinalLine, final: FinalLine) -> bool:
    """Whether all an epoch left is the bar that Keras 3 draws before validating, or a later `evaluate`."""
    awaits_validation = final.is_keras3 and final.seconds == 0 < previous.seconds
    return previous.validates and not final.validates and (awaits_validation or final.total != previous.total)
