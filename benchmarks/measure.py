"""Time whole processes and watch their memory."""

import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import psutil


@dataclass
class Timings:
    seconds: list[float] = field(default_factory=list)
    peak_bytes: int = 0

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def __str__(self) -> str:
        spread = f" ({min(self.seconds):.2f}–{max(self.seconds):.2f})" if len(self.seconds) > 1 else ""
        return f"{self.median:.2f} s{spread}" + (f", {self.peak_bytes / 1e9:.2f} GB" if self.peak_bytes else "")

    def run(self, command: Sequence[object]) -> None:
        """Memory is the sum over the process and its children, sampled five times a second."""
        started = time.perf_counter()
        process = psutil.Popen([str(part) for part in command], stdout=subprocess.DEVNULL)
        while True:
            with suppress(psutil.TimeoutExpired):
                status = process.wait(timeout=0.2)
                break
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                self.peak_bytes = max(self.peak_bytes, sum(member.memory_info().rss for member in family))
        self.seconds.append(time.perf_counter() - started)
        if status:
            raise SystemExit(f"{command} exited with {status}")

    def call(self, work: Callable[[], object]) -> None:
        started = time.perf_counter()
        work()
        self.seconds.append(time.perf_counter() - started)
