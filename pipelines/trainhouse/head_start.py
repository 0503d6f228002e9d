"""Dagster takes as long to load as a small warehouse to model, so the two go on side by side."""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from trainhouse.modeling.checks import load_checks
from trainhouse.modeling.models import load_models
from trainhouse.pipeline import Build

SWITCH_SECONDS = 0.0001  # at Python's 5 ms, each of several hundred statements would wait that long for the imports


def work_while_dagster_loads(build: Build) -> None:
    """The assets then find these stages stored, as they would after an earlier build. Only they publish."""
    build.ingest()  # these two are Python's own work, which a second thread would only hold up
    build.match()
    per_run = [name for name, model in load_models().items() if model.scope == "run"]
    with _switching_often(), ThreadPoolExecutor(1) as pool:
        loading = pool.submit(_load_dagster)
        build.make(per_run)
        build.modelled.require_passed()
        if not loading.done():
            build.make(load_models().keys() - per_run)
        if not loading.done():
            build.check([check for check in load_checks() if check.model not in per_run])
        loading.result()


def _load_dagster() -> None:
    from trainhouse.definitions.one_shot import new_instance

    new_instance().dispose()  # the first one imports as much again as Dagster itself


@contextmanager
def _switching_often() -> Iterator[None]:
    usual = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_SECONDS)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)
