"""Run the assets once, with no server."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dagster as dg

from trainhouse.definitions.assets import ASSETS, log_files
from trainhouse.pipeline import Build


class Unrecorded(dg.DagsterInstance):
    """No UI reads a single build's events, and storing them takes longer than building a small warehouse.

    A Dagster that no longer asks these methods is only slower.
    """

    def should_store_event(self, *_: Any, **__: Any) -> bool:
        return False

    def get_asset_records(self, *_: Any, **__: Any) -> list[Any]:
        return []

    def fetch_observations(self, *_: Any, **__: Any) -> dg.EventRecordsResult:
        return dg.EventRecordsResult([], "", False)


def materialize(build: Build) -> None:
    build.is_described = False
    # One event for each model, rather than for each of its partitions.
    assets = dg.map_asset_specs(lambda spec: spec.replace_attributes(partitions_def=None), ASSETS)
    quiet = dg.LoggerDefinition(lambda context: _silent_logger())
    job = dg.Definitions(
        assets=[log_files, *assets],
        resources={"build": dg.ResourceDefinition.hardcoded_resource(build), "io_manager": dg.mem_io_manager},
        loggers={"silent": quiet},
    ).resolve_implicit_global_asset_job_def()
    with _without_warnings(), dg.DagsterInstance.ephemeral(settings={"telemetry": {"enabled": False}}) as instance:
        instance.__class__ = Unrecorded  # `ephemeral` makes no subclass
        try:
            job.execute_in_process({"loggers": {"silent": {}}}, instance=instance)
        except dg.DagsterError:
            build.modelled.require_passed()
            raise


@contextmanager
def _without_warnings() -> Iterator[None]:
    """Dagster warns of each check that had no changed run to look at, and not through the run's logger."""
    logger, handler = logging.getLogger("dagster"), logging.NullHandler()
    propagate, logger.propagate = logger.propagate, False
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.propagate = propagate


def _silent_logger() -> logging.Logger:
    """Errors reach the caller as exceptions; Dagster's account of each step is not for the terminal."""
    logger = logging.Logger("trainhouse.dagster")
    logger.addHandler(logging.NullHandler())
    return logger
