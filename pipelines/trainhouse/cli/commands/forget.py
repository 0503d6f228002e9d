import sys
from typing import Annotated

import typer

from trainhouse.cli.options import Warehouse


def forget(
    runs: Annotated[list[str], typer.Argument(metavar="RUN...", help="Any unique part of a run's name or id.")],
    warehouse: Warehouse = "warehouse",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only name the runs.")] = False,
) -> None:
    """Remove runs for good, from the warehouse and the lake. The log files are not touched.

    \b
    Example:
      trainhouse forget smoke_test
    """
    from trainhouse.api import forget_runs
    from trainhouse.warehouse.connection import connect
    from trainhouse.warehouse.run_lookup import find_run

    with connect(warehouse) as connection:
        run_ids = [find_run(connection, run) for run in runs]
        named = connection.execute("select run_id, run_name from dim_run where run_id in ?", [run_ids]).fetchall()
    if not dry_run:
        forget_runs(run_ids, warehouse)
    for run_id, name in named:
        print(f"{'Would forget' if dry_run else 'Forgot'} {name} ({run_id}).", file=sys.stderr)
