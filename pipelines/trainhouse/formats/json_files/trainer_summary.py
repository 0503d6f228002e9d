"""What the closing summary of a Hugging Face Trainer run really says about its time and speed.

`train_runtime` covers the last session only. `train_samples_per_second` divides by it, depending on the version, the
planned steps (until mid-2021), the planned samples, or the samples of that session. No version is logged, so the
figures are compared with the plan and the history.
"""

import math
from collections.abc import Mapping

import numpy as np

from trainhouse.records import Finding, RunFacts, Segment

RATE_ROUNDING = 0.0005  # rates are rounded to three decimals
LOSS_ROUNDING = 0.00005
TOLERANCE = 0.02
ABSURD = 1e15
FASTEST_STEPS_PER_SECOND = 500  # the Trainer's own loop takes longer than 2 ms a step


def apply_summary(segment: Segment) -> None:
    """Set the segment's status, wall time and work done, and add a finding where the stated rate is wrong."""
    closing = {curve.label.removeprefix("train/"): curve for curve in segment.curves if curve.grain == "run"}
    if "train_runtime" not in closing:
        return
    summary, facts = {label: float(curve.values[0]) for label, curve in closing.items()}, segment.facts
    at = closing.get("train_samples_per_second", closing["train_runtime"]).at
    step, epoch = (None if counter is None else float(counter[0]) for counter in (at.steps, at.epochs))
    line = None if at.lines is None else int(at.lines[0])
    facts.offer(status="finished")
    facts.note("train_runtime", line, wall_seconds=summary["train_runtime"])
    runtime = facts.wall_seconds
    if not runtime:
        return
    rate = summary.get("train_samples_per_second", 0.0)
    if not step or not all(0 < figure < ABSURD for figure in (step, rate, runtime)):
        facts.offer(reported_samples_per_second=rate)
        return
    counted_steps = _counted_steps(summary, runtime, step, facts.planned_steps)
    session_steps, own_steps = _session_steps(segment, summary, step, counted_steps)
    facts.offer(steps_done=session_steps, reported_samples_per_second=rate)
    if session_steps != own_steps:
        facts.offer(clock_is_partial=True)
    if "train_steps_per_second" not in summary and _agrees(rate, runtime, facts.planned_steps or step):
        cause = "it counts the planned steps, not samples, as the Trainer did until mid-2021"
        segment.findings.append(_wrong_rate(rate, cause, line))
        return
    if not counted_steps or rate * TOLERANCE < RATE_ROUNDING:
        return
    samples_per_step, epoch_samples = _sample_counts(rate * runtime / counted_steps, step, epoch, facts)
    facts.note("rate times runtime", line, batch_size=samples_per_step, train_samples=epoch_samples)
    if not session_steps:
        cause = "it divides the samples of the whole run by the time of its last session"
        segment.findings.append(_wrong_rate(rate, cause, line))
        return
    facts.offer(samples_done=samples_per_step * session_steps)
    true_rate = samples_per_step * session_steps / runtime
    if abs(rate - true_rate) > TOLERANCE * true_rate:
        cause = (
            f"it counts {rate * runtime:,.0f} planned samples, and {true_rate * runtime:,.0f} were trained on "
            f"in that time, which is {true_rate:.5g} samples/s"
        )
        segment.findings.append(_wrong_rate(rate, cause, line))


def _wrong_rate(rate: float, cause: str, line: int | None) -> Finding:
    return Finding("reported_rate_wrong", f"The log states {rate:g} samples/s, but {cause}.", line)


def _agrees(rate: float, runtime: float, amount: float) -> bool:
    return abs(rate * runtime - amount) <= RATE_ROUNDING * runtime + 0.001 * amount


def _counted_steps(summary: Mapping[str, float], runtime: float, step: float, max_steps: float | None) -> float | None:
    """The steps that the stated rates count."""
    rate = summary.get("train_steps_per_second")
    if rate is None or not 0 <= rate < ABSURD:
        return max_steps if max_steps and 1 <= max_steps < ABSURD else None
    known = next(
        (steps for steps in (max_steps, step) if steps and 1 <= steps < ABSURD and _agrees(rate, runtime, steps)), None
    )
    return known or (round(rate * runtime) if rate * TOLERANCE >= RATE_ROUNDING else None)


def _session_steps(
    segment: Segment, summary: Mapping[str, float], step: float, counted_steps: float | None
) -> tuple[float | None, float]:
    """The steps taken within the runtime, and all the segment's. After a resume they are fewer, or an unknown part."""
    loss = next((curve for curve in segment.curves if curve.label in ("loss", "train/loss")), None)
    steps, losses = (loss.at.steps, loss.values) if loss and loss.at.steps is not None else (np.empty(0), np.empty(0))
    # These records take over one logging interval before their first loss.
    start = max(0.0, float(steps[0] - np.diff(steps[:3]).max())) if len(steps) > 1 else 0.0
    own_steps, runtime, mean_loss = step - start, summary["train_runtime"], summary.get("train_loss", math.nan)
    if counted_steps and counted_steps < step:
        return counted_steps, own_steps
    # The closing loss is the last session's sum over all steps, so a resume leaves it below the history's mean.
    sums = losses * np.diff(steps, prepend=start)
    is_sound = np.all((losses >= 0) & (losses < ABSURD**2))
    if is_sound and 0 <= (mean_loss + LOSS_ROUNDING) * step < (1 - TOLERANCE) * sums.sum():
        misfit = np.abs(np.cumsum(sums[::-1])[::-1] + losses[-1] * (step - steps[-1]) - mean_loss * step)
        first = int(misfit.argmin())
        return float(step - steps[first - 1]) if first and misfit[first] < 0.002 * mean_loss * step else None, own_steps
    evaluations = (curve for curve in segment.curves if curve.timer and curve.timer.phase == "validation")
    fits = sum(curve.values.sum() for curve in evaluations) <= runtime
    return own_steps if fits and 0 < own_steps / runtime <= FASTEST_STEPS_PER_SECOND else None, own_steps


def _sample_counts(
    stated_per_step: float, step: float, epoch: float | None, plan: RunFacts
) -> tuple[float, float | None]:
    """Samples per step and per epoch. A plan in epochs counts every sample, also those that fill no whole step."""
    epochs, max_steps = plan.planned_epochs, plan.planned_steps
    if not epoch or not 1 / ABSURD < epoch < ABSURD:
        return stated_per_step, None
    epoch_error = 0.005 / epoch if round(epoch, 2) == epoch and epoch % 1 else 0.0
    steps_per_epoch = step / epoch
    if epochs and max_steps and epochs >= 1 and max_steps % epochs == 0:
        gap = abs(max_steps / epochs - steps_per_epoch)
        if gap < 1 + epoch_error * steps_per_epoch and epoch_error < TOLERANCE:
            epoch_samples = round(stated_per_step * max_steps / epochs)
            is_rounding = gap <= epoch_error * steps_per_epoch
            return (stated_per_step if is_rounding else epoch_samples / steps_per_epoch), epoch_samples
    return stated_per_step, round(stated_per_step * steps_per_epoch) if epoch_error < TOLERANCE else None
