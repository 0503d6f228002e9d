"""Find the `fit` calls in Keras console output, and the line that closes each epoch.

`evaluate` and `predict` draw the same bar as `fit`, before, inside and after its epochs.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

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
MODEL_SUMMARY = r"^Total params: "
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
    def exact_seconds(self) -> float:
        """Whole seconds say little of a short epoch; the time per step refines them, where the two agree."""
        per_unit, units = self.unit_seconds or 0, self.total or 0
        resolution = next((unit for unit in SECONDS_IN.values() if per_unit >= unit), 1)
        finer = (self.epoch_seconds, per_unit * units if resolution * units < 1 else None)
        agreeing = (seconds for seconds in finer if seconds and abs(seconds - self.seconds) <= 0.5)
        return next(agreeing, self.seconds) if self.seconds < ROUNDING_MATTERS_BELOW_SECONDS else self.seconds


class Epoch(NamedTuple):
    number: int
    logged: int | None
    final: FinalLine


@dataclass
class Fit:
    first_line: int
    planned_epochs: int | None
    train_samples: int | None
    epochs: list[Epoch] = field(default_factory=list)
    evaluations: list[FinalLine] = field(default_factory=list)


@dataclass
class Stretch:
    """From one `Epoch n/m` header to the next. TensorFlow 2 prints none for a fit of one epoch."""

    line: int
    epoch: int | None
    planned: int | None
    train_samples: int | None
    follows_summary: bool
    finals: list[FinalLine] = field(default_factory=list)


def fits_in(console: WholeRows) -> list[Fit]:
    fits: list[Fit] = []
    stretches = list(_stretches(console))
    for before, stretch in pairwise(stretches):
        if _is_validation_header(stretch, before):
            stretch.line, stretch.epoch, stretch.follows_summary = before.line, before.epoch, before.follows_summary
    for stretch in stretches:
        if not stretch.finals:
            continue
        fit = fits[-1] if fits else None
        final = _closing_line(stretch, fit)
        if fit is None or not _continues(fit, stretch, final):
            fit = Fit(stretch.line, stretch.planned if stretch.planned != 1 else None, stretch.train_samples)
            fits.append(fit)
        elif _was_interrupted(fit, final):
            continue
        number = stretch.epoch if fit.planned_epochs and stretch.epoch else len(fit.epochs) + 1
        fit.epochs.append(Epoch(number, stretch.epoch, final))
        fit.evaluations = [later for later in stretch.finals if later.line > final.line]
    return fits


def _wanted_lines(rows: pl.DataFrame) -> pl.DataFrame:
    wanted = pl.col("text").str.contains("|".join((EPOCH_HEADER, FINAL_LINE, TRAIN_ON, MODEL_SUMMARY)))
    return _unwrapped(rows).filter(wanted).select("line", "text", timestamp())


def _stretches(console: WholeRows) -> Iterator[Stretch]:
    stretch: Stretch | None = None
    samples, follows_summary = None, False
    for line, text, moment in (row for chunk in console.parsed(_wanted_lines) for row in chunk.iter_rows()):
        if train_on := re.search(TRAIN_ON, text):
            samples = int(train_on["samples"] or 0) or None
        follows_summary |= bool(re.search(MODEL_SUMMARY, text))
        header = re.search(EPOCH_HEADER, text)
        final = _final_line(line, text, moment)
        if stretch and header and final and header.start() > text.index(": "):
            _add_final(stretch, final)  # the next epoch's header ran on behind it
            final = None
        is_headless_epoch = final and final.validates and (stretch is None or _is_single_closed_epoch(stretch))
        if header or is_headless_epoch:
            if stretch:
                yield stretch
            epoch, planned = (int(header["epoch"]), int(header["planned"])) if header else (None, None)
            stretch, follows_summary = Stretch(line, epoch, planned, samples, follows_summary), False
        if stretch and final:
            _add_final(stretch, final)
    if stretch:
        yield stretch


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


def _is_validation_header(stretch: Stretch, before: Stretch) -> bool:
    """TensorFlow 1.15 prints `Epoch 1/n` again inside each epoch, above a bar for its validation."""
    validates = [final.validates for final in stretch.finals[:2]]
    return not before.finals and (stretch.epoch, stretch.planned) == (1, before.planned) and validates == [False, True]


def _is_single_closed_epoch(stretch: Stretch) -> bool:
    return stretch.epoch is None and any(final.validates for final in stretch.finals)


def _add_final(stretch: Stretch, final: FinalLine) -> None:
    """Keras 3 draws the full bar twice: after the last batch, with 0s to go, and again with the epoch's time."""
    last = stretch.finals[-1] if stretch.finals else None
    if last and (last.total, last.seconds, last.metrics) == (final.total, final.seconds, final.metrics):
        return  # printed again by another process
    if last and last.is_keras3 and last.seconds == 0 and last.total == final.total and not last.validates:
        is_redrawn = final.line - last.line <= 1 and final.metrics.keys() >= last.metrics.keys()
        if is_redrawn:
            stretch.finals.pop()
    stretch.finals.append(final)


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


def _closing_line(stretch: Stretch, fit: Fit | None) -> FinalLine:
    """The line with validation figures; else a bar as long as the previous epoch's; else the longest."""
    usual = fit.epochs[-1].final.total if fit and (stretch.epoch or 0) > 1 else -1
    return max(stretch.finals, key=lambda f: (f.validates, f.total == usual, f.total is None, f.total or 0))


def _continues(fit: Fit, stretch: Stretch, final: FinalLine) -> bool:
    last = fit.epochs[-1]
    if stretch.planned in (None, 1):
        # A loop around `fit(epochs=1)` is one training, until another model is built.
        return fit.planned_epochs is None and not stretch.follows_summary and last.final.total == final.total
    if fit.planned_epochs == last.number == stretch.planned - 1 and stretch.epoch == stretch.planned:
        fit.planned_epochs = stretch.planned  # a loop that raises `initial_epoch` and `epochs` by one
    return stretch.planned == fit.planned_epochs and (stretch.epoch or 0) > last.number


def _was_interrupted(fit: Fit, final: FinalLine) -> bool:
    """Whether all an epoch left is the bar that Keras 3 draws before validating, or a later `evaluate`."""
    previous = fit.epochs[-1].final
    awaits_validation = final.is_keras3 and final.seconds == 0 < previous.seconds
    return previous.validates and not final.validates and (awaits_validation or final.total != previous.total)
