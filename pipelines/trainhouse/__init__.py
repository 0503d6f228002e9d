"""A DuckDB warehouse of ML training logs.

>>> trainhouse.build(["logs"], warehouse="warehouse")
>>> trainhouse.connect("warehouse").sql("select run_name, cost_usd from dim_run")
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trainhouse.api import BuildResult, build
    from trainhouse.errors import TrainhouseError
    from trainhouse.warehouse.connection import connect

__all__ = ["BuildResult", "TrainhouseError", "build", "connect"]
_HOMES = {"BuildResult": "api", "build": "api", "TrainhouseError": "errors", "connect": "warehouse.connection"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a query does not wait for polars and Dagster."""
    if name not in _HOMES:
        raise AttributeError(f"module 'trainhouse' has no attribute {name!r}")
    return getattr(importlib.import_module(f"trainhouse.{_HOMES[name]}"), name)
