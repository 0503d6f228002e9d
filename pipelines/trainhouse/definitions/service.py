"""The assets as a Dagster server runs them."""

from collections.abc import Iterator

import dagster as dg

from trainhouse.definitions.assets import ASSETS
from trainhouse.options import BuildOptions
from trainhouse.pipeline import Build, open_build


class BuildResource(dg.ConfigurableResource[Build]):
    """The options of `trainhouse build`."""

    paths: list[str] = ["raw"]  # noqa: RUF012 - pydantic copies defaults
    warehouse: str = "warehouse"
    lake: str | None = None
    scheduler: str | None = None

    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Build]:  # type: ignore[override]
        with open_build(BuildOptions(tuple(self.paths), self.warehouse, self.lake, scheduler=self.scheduler)) as build:
            yield build


def service_definitions() -> dg.Definitions:
    return dg.Definitions(assets=ASSETS, resources={"build": BuildResource()}, executor=dg.in_process_executor)
