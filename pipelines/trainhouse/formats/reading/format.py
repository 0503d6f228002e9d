"""The declaration that each reader module exports as `FORMAT`."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

from trainhouse.formats.reading.logfile import LogFile
from trainhouse.records import Reading


class Tier(IntEnum):
    """The order in which formats are asked. The first that recognises a file and finds something in it has it."""

    DECLARED = 0  # by the user, in trainhouse.toml
    STRUCTURED = 1  # a named binary, JSON or table format
    CONSOLE = 2  # a named framework's console output
    SIDECAR = 3  # hyperparameters and metadata
    INFERRED = 4  # home-made; runs read so are marked
    INCIDENTS = 5  # text with no metrics


@dataclass(frozen=True)
class Format:
    name: str
    tier: Tier
    recognises: Callable[[LogFile], bool]
    """Asked of every file, so it must cost microseconds: look at `head`, `head_text` or `console.sample`."""
    read: Callable[[LogFile], Reading]
    """An empty `Reading` passes the file on to the next format; `RejectedFile` stops it with a message."""
    binary: bool = False
    """Binary formats are asked about binary files only, the others about text only."""
    console_text: bool = False
    """Also search the file for incidents, hardware and settings. Implied by the CONSOLE and INCIDENTS tiers."""
    progress: str | None = None
    """A pattern whose groups capture a training line's position. With it, `read` sees the lines of one rank only."""

    @property
    def is_console(self) -> bool:
        return self.console_text or self.tier in (Tier.CONSOLE, Tier.INCIDENTS)
