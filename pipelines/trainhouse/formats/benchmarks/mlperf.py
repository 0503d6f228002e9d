"""MLPerf Training and HPC result logs. A run's time is from `run_start` to `run_stop`, as the benchmark's rules say."""

import math
import re
from dataclasses import replace

import numpy as np

from trainhouse.formats.benchmarks.mlperf_curves import is_measure, measured_run
from trainhouse.formats.benchmarks.mlperf_records import RECORD_START, Record, read_records
from trainhouse.formats.reading.curves import known, moment
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.parameters import flatten_parameters
from trainhouse.hardware import describe_machines
from trainhouse.records import Reading, RunFacts, Segment, Status

SUBMISSION = re.compile(
    r"(?:.*/(?P<round>[^/]+))?/(?P<submitter>[^/]+)/results/(?P<system>[^/]+)/(?:strong/|weak/)?(?P<benchmark>[^/]+)"
)
OPENING_KEYS = {"init_start", "cache_clear", "run_clear_caches", "submission_benchmark", "run_start"}
PROGRESS_KEYS = {"run_stop", "epoch_stop", "block_stop", "eval_accuracy"}
NOT_A_SETTING = re.compile(r".*_(?:start|stop)|weights_initialization|cache_clear|status|train_epoch")
SAMPLES_IN_BATCHES = {"ssd", "retinanet"}  # their `train_samples` is the length of a data loader


def recognises(log: LogFile) -> bool:
    return bool(RECORD_START.search(log.head_text) or RECORD_START.search(log.console.sample))


def read(log: LogFile) -> Reading:
    records, broken = read_records(log.console)
    place = found.groupdict() if (found := SUBMISSION.fullmatch(log.folder)) else {}
    segments = [segment for run in _runs(records) if (segment := _segment(run, place))]
    message = f"{len(broken)} record(s) are cut short or garbled, the first on line {broken[0]}" if broken else None
    return Reading(segments, partial=bool(broken), message=message)


def _runs(records: list[Record]) -> list[list[Record]]:
    """Every rank may log the opening records, so only those after some progress, and before a start, open a run."""
    runs: list[list[Record]] = [[]]
    opening: int | None = None
    has_started = has_progressed = False
    for record in records:
        if has_progressed and opening is None and record.key in OPENING_KEYS:
            opening = len(runs[-1])
        if opening is not None and record.key == "run_start":
            runs[-1:] = runs[-1][:opening], runs[-1][opening:]
            opening, has_progressed = None, False
        runs[-1].append(record)
        has_started |= record.key == "run_start"
        if record.key in PROGRESS_KEYS:
            opening, has_progressed = None, has_started
    return runs


def _segment(records: list[Record], place: dict[str, str | None]) -> Segment | None:
    first = {record.key: record for record in reversed(records)}
    start, stop = first.get("run_start"), first.get("run_stop")
    if not start and "eval_accuracy" not in first:
        return None
    settings = {key: record.value for key, record in reversed(first.items()) if _is_setting(record)}
    parameters = flatten_parameters(settings)
    benchmark = parameters.get("submission_benchmark") or records[0].benchmark or place.get("benchmark") or ""
    system = place.get("system") or parameters.get("submission_platform")
    converged = stop is not None and str(stop.metadata.get("status", "success")).lower() == "success"
    identity = {
        "round": place.get("round"),
        "submitter": place.get("submitter") or parameters.get("submission_org"),
        "system": system,
        "benchmark": benchmark,
        "converged": str(converged and start is not None).lower(),  # with no start there is no time to score
    }
    facts = RunFacts()
    status: Status = "finished" if converged else "failed" if stop else "incomplete"
    facts.offer(
        experiment=f"{system}/{benchmark}" if system and benchmark else None,
        model=benchmark,
        status=status,
        resumed=False,
        seed=parameters.get("seed"),
        batch_size=settings.get("global_batch_size"),
        train_samples=None if benchmark in SAMPLES_IN_BATCHES else settings.get("train_samples"),
        started_at=start and moment(start.seconds),
        wall_seconds=round(stop.seconds - start.seconds, 6) if start and stop else None,
    )
    if system and not place.get("system"):  # in a submission, the system's own file says it better
        facts.offer(**describe_machines(system).model_dump())
    segment = measured_run(records, benchmark, facts.batch_size)
    if start:
        _keep_clock_within(segment, start.seconds, stop.seconds if stop else math.inf)
    parameters |= {f"mlperf.{name}": value for name, value in identity.items() if value}
    return replace(segment, facts=facts, parameters=parameters, first_line=records[0].line, last_line=records[-1].line)


def _keep_clock_within(segment: Segment, start: float, stop: float) -> None:
    """Start-up before the run, and evaluation of its checkpoints after it, are off the benchmark's clock."""
    for curve in segment.curves:
        if (times := curve.at.timestamps) is not None:
            curve.at = replace(curve.at, timestamps=known(np.where((start <= times) & (times <= stop), times, np.nan)))


def _is_setting(record: Record) -> bool:
    return record.value is not None and not is_measure(record) and not NOT_A_SETTING.fullmatch(record.key)


FORMAT = Format("mlperf", Tier.CONSOLE, recognises, read)
