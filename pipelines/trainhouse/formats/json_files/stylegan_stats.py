"""StyleGAN2-ADA, StyleGAN3 and EDM: `stats.jsonl` by tick, and `metric-*.jsonl` by snapshot."""

import re
from typing import Any

import polars as pl

from trainhouse.formats.json_files.record_columns import as_number
from trainhouse.formats.reading.curves import LINE, STEP, TIMESTAMP, curves_from_frame
from trainhouse.formats.reading.json_document import JsonDocument, json_format, with_keys
from trainhouse.formats.reading.launches import split_launches
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.records import NO_ROLE, Reading, Timer

THOUSAND_IMAGES, CLOCK = "Progress/kimg", "Timing/total_sec"
SNAPSHOT = re.compile(r"network-snapshot-(\d+)\.pkl")
IS_STATS, IS_METRIC = with_keys(THOUSAND_IMAGES, "mean"), with_keys("results", "snapshot_pkl")


def read(document: JsonDocument, log: LogFile) -> Reading:
    rows = [
        figures | {LINE: float(line), TIMESTAMP: as_number(record.get("timestamp"))}
        for record, line in zip(document.objects, document.lines_of_records, strict=True)
        if (figures := _tick(record) if IS_STATS(log) else _snapshot(record)).get(STEP) is not None
    ]
    if not rows:
        return Reading()
    records = pl.DataFrame(rows, dict.fromkeys((key for row in rows for key in row), pl.Float64))
    # No loss of a GAN is the training's; EDM has one.
    traits: dict[str, dict[str, Any]] = {label: {"role": NO_ROLE} for label in records.columns if label != "Loss/loss"}
    traits[CLOCK] = {"timer": Timer("total", "cumulative")}
    segments = split_launches(curves_from_frame(records, "step", None if IS_STATS(log) else "validation", traits))
    for segment in segments:
        segment.is_part = True
    return Reading(segments)


def _tick(record: dict[str, Any]) -> dict[str, float | None]:
    """The step is the thousands of images, cut as the console's is."""
    means = {key: as_number(value.get("mean")) for key, value in record.items() if isinstance(value, dict)}
    kept = {key: mean for key, mean in means.items() if key == CLOCK or not key.startswith(("Timing/", "Progress/"))}
    seen = means.get(THOUSAND_IMAGES)
    return kept | {STEP: None if seen is None else seen // 1}


def _snapshot(record: dict[str, Any]) -> dict[str, float | None]:
    results, snapshot = record.get("results"), SNAPSHOT.search(str(record.get("snapshot_pkl")))
    if not snapshot or not isinstance(results, dict):
        return {}
    return {key: as_number(value) for key, value in results.items()} | {STEP: float(snapshot[1])}


FORMAT = json_format("stylegan_stats", lambda log: IS_STATS(log) or IS_METRIC(log), read)
