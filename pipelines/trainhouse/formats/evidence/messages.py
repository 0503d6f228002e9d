"""The messages that report an incident, as the programs print them.

Each pattern needs the message's figures or the start of the line, so that the source code that prints it is no match.
Named groups: `rank` the rank as the message gives it; `which` what tells two incidents of one rank apart; `at` the
time; `joined` and `expected` the workers at a barrier.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from trainhouse.records import Status


@dataclass(frozen=True)
class Message:
    kind: str
    cue: str
    """Text that every such line holds. The whole log is searched for cues; only those lines meet the pattern."""
    pattern: str
    ends_as: Status | None = None
    source: str = ""  # messages of one kind and source tell of the same incidents
    is_echo: bool = False  # repeats another message of its source, so it counts only in that one's absence
    each_counts: bool = False  # every line is a new incident
    has_rank: bool = True  # False for what befalls the whole job, whichever task's output carries it

    def search(self, text: str) -> re.Match[str] | None:
        return re.search(self.pattern, text) if self.cue in text else None


RAISED = r"^[\w.]{0,200}(?:Error|Exception): "
WORKERS = r"\(world_size=(?P<expected>\d+), (?:worker_count|num_workers_joined)=(?P<joined>\d+)"
BARRIER_KEY = r"(?P<which>[^\s,]{1,200})"
SLURM_END = r"\*\*\* (?:JOB|STEP) (?P<which>\d+)\S{0,30} ON \S{1,200} CANCELLED AT (?P<at>[\dT:-]+)"
SLURM_FAULT = r" DUE TO (?:NODE|TASK) FAILURE"

BARRIERS = (
    Message("barrier_entered", "store_based_barrier", rf"Added key: {BARRIER_KEY} to store for rank: (?P<rank>\d+)"),
    Message(
        "barrier_completed",
        "store-based barrier",
        rf"Rank (?P<rank>\d+): Completed store-based barrier for (?:key:{BARRIER_KEY} with )?\d+ nodes",
    ),
    Message(
        "barrier_wait",
        "store based barrier",
        rf"Waiting in store based barrier .{{0,80}}?rank: (?P<rank>\d+), key: {BARRIER_KEY} {WORKERS}",
    ),
    Message(
        "barrier_timeout",
        "store based barrier",
        rf"Timed out initializing process group in store based barrier on rank:? (?P<rank>\d+), \D+\S+ {WORKERS}",
        "failed",
    ),
    Message("barrier_timeout", "clients joined", r"clients\. (?P<joined>\d+)/(?P<expected>\d+) clients", "failed"),
    Message("barrier_timeout", "monitoredBarrier", r"\d failed to pass monitoredBarrier in \d+ ms", "failed"),
    Message("barrier_timeout", "Barrier timed out", r"DEADLINE_EXCEEDED: Barrier timed out", "failed"),  # JAX
)

WATCHDOG = r"\[Rank (?P<rank>\d+)\] Watchdog caught collective operation timeout"
COLLECTIVES = (
    Message("nccl_timeout", "Watchdog caught", rf"(?<!exception: )(?<!was: )(?<!\(\):  ){WATCHDOG}", "failed"),
    Message("nccl_timeout", "Watchdog caught", WATCHDOG, "failed", is_echo=True),
    Message("nccl_timeout", "Caught collective", r"\[Rank (?P<rank>\d+)\] Caught collective operation time", "failed"),
    Message("nccl_timeout", "watchdog got stuck", r"Rank (?P<rank>\d+)\] .{0,30}watchdog got stuck for \d", "failed"),
    Message("nccl_error", "NCCL error", r"NCCL error(?: in)?: .{0,300}NCCL version \d", "failed"),
)

GPU_INDEX = r"(?:.{0,30}?GPU (?P<which>\d+))?"
MEMORY = (
    Message("out_of_memory", "out of memory", rf"(?:CUDA|HIP|XPU|NPU) out of memory\. Tried to allocate (?:\d|more){GPU_INDEX}", "failed"),
    Message("out_of_memory", "out of memory", rf"{RAISED}(?i:cuda|hip|mps).{{0,60}}out of memory", "failed", is_echo=True),
    Message("out_of_memory", "OOM when allocating", r"OOM when allocating tensor (?:with|of) shape ?\[\d", "failed"),
    Message("out_of_memory", "RESOURCE_EXHAUSTED", r"RESOURCE_EXHAUSTED: .{0,80}(?i:out of memory|allocat).{0,80}\d", "failed"),
    Message("out_of_memory", "allocate memory", r"DefaultCPUAllocator: can't allocate memory: .{0,40}\d", "failed", "cpu"),
    Message("out_of_memory", "kill event", r"Detected \d+ oom[-_]kill event.{0,20}?(?P<which>\d+)", "failed", "host", has_rank=False),
    Message("out_of_memory", "Out Of Memory", r"\btasks? [\d,-]+: Out Of Memory", "failed", "host", is_echo=True, has_rank=False),
)  # fmt: skip

OVERFLOWS = (
    # DeepSpeed, apex's FP16_Optimizer and Megatron; then apex.amp, DeepSpeed's fused optimiser, and fairseq
    Message("loss_scale_overflow", "Skipping step", r"(?i:overflow)! (?:Rank (?P<rank>\d+) )?Skipping step\. .{0,40}\d", each_counts=True),
    Message("loss_scale_overflow", "Skipping step", r"(?:Gradient overflow|Overflow detected)\. +Skipping step.{0,40}\d", each_counts=True),
    Message("loss_scale_overflow", "overflow detected", r"overflow detected, .{0,30}setting loss scale to: \d", each_counts=True),
)  # fmt: skip

ENDINGS = (
    Message("job_cancelled", "CANCELLED AT", SLURM_END + SLURM_FAULT, "failed", has_rank=False),
    Message("job_cancelled", "CANCELLED AT", SLURM_END, "cancelled", has_rank=False),
    Message("job_cancelled", "job killed", r"PBS: job killed: \w+ [\d:]+\w* exceeded limit", "cancelled", has_rank=False),
    Message("job_cancelled", "job killed", r"^TERM_(?:RUNLIMIT|OWNER|ADMIN|PREEMPT): job killed", "cancelled", has_rank=False),
    Message("preempted", "CANCELLED AT", SLURM_END + " DUE TO PREEMPTION", "cancelled", has_rank=False),
    Message("node_failure", "CANCELLED AT", SLURM_END + " DUE TO NODE FAILURE", "failed", has_rank=False),
    Message("node_failure", "Node failure on", r"error: Node failure on \w", "failed", is_echo=True, has_rank=False),
    Message("interrupted", "KeyboardInterrupt", r"^(?:\^C)?(?:KeyboardInterrupt:?$|Detected KeyboardInterrupt, )", "cancelled"),
    Message("interrupted", "got signal", r"SignalException: Process \d+ got signal: \d", "cancelled", is_echo=True, has_rank=False),
    Message("process_killed", "Killed", r"^Killed$|: line \d+: +\d+ Killed\b", "failed"),
    Message("process_killed", "Segmentation fault", r"^(?:Fatal Python error: |.{0,200}: line \d+: +\d+ )?Segmentation fault\b", "failed"),
    Message("process_killed", "return code = -", r"exits with return code = -(?:9|11)$", "failed", is_echo=True),  # DeepSpeed
)  # fmt: skip

FAULTS = (
    Message("cuda_error", "CUDA error", rf"(?:{RAISED}|^what\(\): +)CUDA error: (?!out of memory)\w", "failed"),
    Message("cuda_error", "cuDNN error", rf"{RAISED}cuDNN error: \w", "failed"),
    Message("disk_full", "[Errno ", r"\[Errno (?:28\] No space left|122\] Disk quota exceeded)", "failed"),
    Message("rate_limited", "429 encountered", r"\b429 encountered \((?![{%])", each_counts=True),
    Message("rate_limited", "429 Client Error", r"\b429 Client Error: Too Many Requests for url", each_counts=True),
)

MESSAGES = (*BARRIERS, *COLLECTIVES, *MEMORY, *OVERFLOWS, *ENDINGS, *FAULTS)

TRACEBACK = "Traceback (most recent call last)"
HARMLESS_TRACEBACK = ("Exception ignored", "--- Logging error", "Exception in thread", "Error in atexit")
"""Python prints one of these above a traceback that does not stop the program."""
RAISED_LINE = r"^[A-Za-z_.0-9]*(?:Error|Exception)(?::|$)"
EXCEPTION = Message("exception", "", RAISED_LINE, "failed")
LAUNCHER_EXCEPTION = Message("exception", "", r"^[\w.]*\.(?:ChildFailed|CalledProcess)Error", "failed", is_echo=True)

CUES = sorted({TRACEBACK, *HARMLESS_TRACEBACK, *(message.cue for message in MESSAGES)})
