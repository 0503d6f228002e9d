import os

import pytest
from hypothesis import settings

from building import REPOSITORY, build

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def example_warehouse(tmp_path_factory):
    """The warehouse of raw/. Tests only read it."""
    warehouse = tmp_path_factory.mktemp("example") / "warehouse"
    build(REPOSITORY / "raw", warehouse)
    return warehouse


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """CI installs every server and browser, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report
