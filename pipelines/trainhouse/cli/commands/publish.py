import sys
from typing import Annotated

import typer

from trainhouse.cli.options import Warehouse
from trainhouse.errors import UsageError
from trainhouse.warehouse.postgres import DEFAULT_LOCK_TIMEOUT_SECONDS, DEFAULT_SCHEMA, URL_VARIABLE, require_driver


def publish(
    url: Annotated[
        str | None,
        typer.Argument(metavar="[URL]", envvar=URL_VARIABLE, help="postgresql://USER:PASSWORD@HOST:5432/DATABASE"),
    ] = None,
    warehouse: Warehouse = "warehouse",
    schema: Annotated[str, typer.Option(metavar="NAME", help="The schema to load.")] = DEFAULT_SCHEMA,
    lock_timeout: Annotated[
        float, typer.Option(min=0, max=86_400, metavar="SECONDS", help="Give up after waiting so long for a lock.")
    ] = DEFAULT_LOCK_TIMEOUT_SECONDS,
    full: Annotated[bool, typer.Option("--full", help="Send every row, not only the runs that changed.")] = False,
) -> None:
    """Load the public tables into PostgreSQL, in one transaction.

    Other users of the machine can see a command's arguments, so keep a password in the environment or in ~/.pgpass.

    \b
    Example:
      trainhouse publish postgresql://trainhouse@localhost/analytics
    """
    if not url:
        raise UsageError(f"Say where to publish: give a postgresql:// URL, or set {URL_VARIABLE}.")
    require_driver()
    from trainhouse.modeling.models import load_models
    from trainhouse.warehouse.connection import connect
    from trainhouse.warehouse.postgres.loading import publish_to_postgres

    with connect(warehouse) as connection:
        loaded = publish_to_postgres(connection, load_models(), url, schema, lock_timeout, full)
    if sys.stderr.isatty():
        print(
            f"Schema {schema} holds {loaded.rows:,} rows in {loaded.tables} tables; {loaded.rows_sent:,} were sent.",
            file=sys.stderr,
        )
