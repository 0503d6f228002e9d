"""Run reading tasks in this process, in helper processes, or on a Dask cluster."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from trainhouse import limits
from trainhouse.errors import TrainhouseError
from trainhouse.ingest.cluster import read_on_cluster
from trainhouse.ingest.orphans import end_with
from trainhouse.ingest.requests import Outcome, Request, Task
from trainhouse.ingest.worker import read_batch
from trainhouse.lake.manifest import Shard
from trainhouse.options import BuildOptions

Result = tuple[Shard, list[Outcome]]
FILE_OVERHEAD_BYTES = 200_000  # opening and recognising a file takes about as long as reading this much
BATCH_BYTES = 192 * limits.MIB
WORTH_SHARING_BYTES = 16 * limits.MIB
WORTH_PROCESSES_FILES = 300
WORKER_BYTES = 300 * limits.MIB
HELD_PER_BYTE = 3  # the numbers of a dense log, and what is worked out from them, beside the log's size


def _effort(request: Request) -> int:
    return request.file.size + FILE_OVERHEAD_BYTES


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_workers(memory_bytes: int = BuildOptions.memory_bytes) -> int:
    """One per core, as far as they fit in memory beside the build's own process."""
    return max(1, min(_cores(), memory_bytes // WORKER_BYTES - 1))


def batches(requests: list[Request], workers: int, scheduler: str | None) -> list[list[Request]]:
    """Neighbouring files stay together, so that a run's points lie in few files of the lake."""
    total = sum(map(_effort, requests))
    size = total if total < WORTH_SHARING_BYTES else min(BATCH_BYTES, total // (3 * workers))
    if scheduler:  # it may have few workers, and the build would merge small shards all by itself
        size = max(size, WORTH_SHARING_BYTES)
    groups: list[list[Request]] = []
    filled = size
    for request in requests:
        if filled + _effort(request) > size:
            groups.append([])
            filled = 0
        groups[-1].append(request)
        filled += _effort(request)
    return groups


def by_memory(tasks: list[Task], workers: int, memory_bytes: int) -> Iterator[tuple[list[Task], int]]:
    """The tasks that all workers can read at once, then those with a file too large for that and how many can."""

    fitting = [memory_bytes // (1 + HELD_PER_BYTE * max(one.file.size for one in task.requests)) for task in tasks]
    yield [task for task, count in zip(tasks, fitting, strict=True) if count >= workers], workers
    if large := [task for task, count in zip(tasks, fitting, strict=True) if count < workers]:
        yield large, max(1, min(fitting))


def run_tasks(tasks: list[Task], workers: int, scheduler: str | None) -> Iterator[Result]:
    """Results in the order of the tasks."""
    if scheduler and tasks:
        return read_on_cluster(tasks, scheduler)
    if workers == 1 or len(tasks) <= 1:
        return map(read_batch, tasks)
    # Large files are read in polars, which runs beside other threads. Small ones cost Python's time, which does not.
    is_many_files = sum(len(task.requests) for task in tasks) > WORTH_PROCESSES_FILES
    return (_in_processes if is_many_files else _in_threads)(tasks, min(workers, len(tasks)))


def _in_threads(tasks: list[Task], workers: int) -> Iterator[Result]:
    pool = ThreadPoolExecutor(workers)
    try:
        yield from pool.map(read_batch, tasks)
    finally:
        pool.shutdown(cancel_futures=True)


def _in_processes(tasks: list[Task], workers: int) -> Iterator[Result]:
    # loky, because multiprocessing would run the user's script again in each helper.
    from loky import BrokenProcessPool, ProcessPoolExecutor

    threads = str(max(1, _cores() // workers))
    environment = {"POLARS_MAX_THREADS": threads, "OPENBLAS_NUM_THREADS": "1"}
    pool = ProcessPoolExecutor(workers, initializer=end_with, initargs=(os.getpid(),), env=environment)
    try:
        yield from pool.map(read_batch, tasks)
    except BrokenProcessPool as error:
        raise TrainhouseError(
            "A reading process was killed, most likely for want of memory. Build again with --workers 1."
        ) from error
    finally:
        pool.shutdown(wait=True, kill_workers=True)
