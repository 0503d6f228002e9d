from typing import Annotated

import typer

from trainhouse.cli.options import Format, OutputFormat, Warehouse
from trainhouse.errors import UsageError


def compare(
    runs: Annotated[list[str], typer.Argument(metavar="RUN...", help="Any unique part of each run's name or id.")],
    shows_all: Annotated[bool, typer.Option("--all", help="Do not shorten long sections.")] = False,
    warehouse: Warehouse = "warehouse",
    output_format: Format = OutputFormat.table,
) -> None:
    """Put runs side by side, with the hyperparameters in which they differ.

    \b
    Example:
      trainhouse compare fp32 fp64
    """
    from trainhouse.cli.views.comparison import comparison_records, fetch_comparison, print_comparison
    from trainhouse.warehouse.connection import connect
    from trainhouse.warehouse.run_lookup import find_run

    with connect(warehouse) as connection:
        run_ids = list(dict.fromkeys(find_run(connection, run) for run in runs))
        if len(run_ids) < 2:
            raise UsageError("Name at least two different runs. For one, use `trainhouse show`.")
        comparison = fetch_comparison(connection, run_ids)
    if output_format is OutputFormat.table:
        print_comparison(comparison, shows_all)
    else:
        comparison_records(comparison).print_as(output_format)
