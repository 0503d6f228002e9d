"""From a table's epoch and step columns to epochs completed and global steps."""

import numpy as np

from trainhouse.records import Floats


def spread_over_epochs(current_epochs: Floats) -> Floats:
    """Epochs completed at rows logged at even intervals, given the epoch (from 1) that each was logged in."""
    if not len(current_epochs):
        return current_epochs
    starts = np.flatnonzero(np.diff(current_epochs, prepend=np.nan) != 0)
    counts = np.diff(starts, append=len(current_epochs))
    rank = np.arange(1, len(current_epochs) + 1) - np.repeat(starts, counts)
    whole_counts = counts.copy()
    if len(counts) > 1 and counts[-1] < counts[-2] - 1:  # the last epoch is still under way
        whole_counts[-1] = counts[-2]
    spread: Floats = current_epochs - 1 + rank / np.repeat(whole_counts, counts)
    return spread


def restarts_each_epoch(epochs: Floats, steps: Floats) -> bool:
    """Whether `steps` counts batches within the epoch."""
    moves = np.diff(steps)[np.diff(epochs) > 0]
    return bool((moves <= 0).sum() > (moves > 0).sum())


def stride(counter: Floats) -> float:
    """The usual advance of a counter from one row to the next; 1 for a single row."""
    advances = np.diff(counter)
    advances = advances[advances > 0]
    return float(np.median(advances)) if len(advances) else 1.0


def epochs_by_steps(current_epochs: Floats, steps_done: Floats) -> Floats:
    """Epochs completed at each row, where each epoch (from 1) is taken to end at the last global step logged in it."""
    known = np.isfinite(current_epochs) & np.isfinite(steps_done)
    epochs, steps = current_epochs[known], steps_done[known]
    if not len(epochs) or (np.diff(steps) < 0).any() or (np.diff(epochs) < 0).any():
        return spread_over_epochs(current_epochs)
    is_last = np.diff(epochs, append=np.inf) > 0
    ends, end_steps = epochs[is_last], steps[is_last]
    start = max(0.0, min(steps[0] - stride(steps), end_steps[0] - end_steps[0] / max(ends[0], 1.0)))
    if len(ends) > 1:
        lengths = np.diff(end_steps, prepend=start) / np.diff(ends, prepend=ends[0] - 1)
        usual = np.median(lengths[:-1])
        # Unless epochs end on logged steps, their lengths seem to differ by the logging interval.
        slack = 0 if len(ends) > 2 and np.ptp(lengths[:-1]) == 0 else stride(steps)
        if lengths[-1] < usual - slack:  # the last epoch is still under way
            end_steps[-1] = end_steps[-2] + (ends[-1] - ends[-2]) * usual
    completed: Floats = np.interp(steps_done, np.append(start, end_steps), np.append(ends[0] - 1, ends))
    return completed
