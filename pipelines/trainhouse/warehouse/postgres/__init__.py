"""A copy of the public tables in PostgreSQL, for BI tools that have no DuckDB driver.

This module imports without the driver, which is optional; those beside it need the driver.
"""

from importlib.util import find_spec

from trainhouse.errors import TrainhouseError

URL_VARIABLE = "TRAINHOUSE_POSTGRES_URL"
DEFAULT_SCHEMA = "trainhouse"
DEFAULT_LOCK_TIMEOUT_SECONDS = 30.0


def require_driver() -> None:
    if find_spec("psycopg") is None:
        raise TrainhouseError(
            "Publishing to PostgreSQL needs its driver. In trainhouse's folder, run: pip install '.[postgres]'"
        )
