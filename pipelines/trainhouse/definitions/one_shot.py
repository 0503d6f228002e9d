"""Run the assets once, with no server."""

import logging

import dagster as dg

from trainhouse.definitions.assets import ASSETS
from trainhouse.definitions.unrecorded import unrecorded_instance
from trainhouse.pipeline import Build


def materialize(build: Build) -> None:
    quiet = dg.LoggerDefinition(lambda context: _silent_logger())
    job = dg.Definitions(
        assets=ASSETS,
        resources={"build": dg.ResourceDefinition.hardcoded_resource(build), "io_manager": dg.mem_io_manager},
        loggers={"silent": quiet},
    ).resolve_implicit_global_asset_job_def()
    with unrecorded_instance() as instance:
        try:
            job.execute_in_process({"loggers": {"silent": {}}}, instance=instance)
        except dg.DagsterError:
            if "modelled" in vars(build):
                build.modelled.require_passed()
            raise


def _silent_logger() -> logging.Logger:
    """Errors reach the caller as exceptions; Dagster's account of each step is not for the terminal."""
    logger = logging.Logger("trainhouse.dagster")
    logger.addHandler(logging.NullHandler())
    return logger
