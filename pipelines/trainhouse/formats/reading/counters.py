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
