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
    from trainhouse.pipeline import runs_in_lake

    names = runs_in_lake(warehouse, runs)
    if not dry_run:
        forget_runs(names, warehouse)
    for run_id, name in names.items():
        print(f"{'Would forget' if dry_run else 'Forgot'} {name} ({run_id}).", file=sys.stderr)
