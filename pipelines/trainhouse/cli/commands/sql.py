from typing import Annotated

import typer

from trainhouse.cli.options import Format, OutputFormat, Warehouse
from trainhouse.cli.output import print_rows
from trainhouse.errors import TrainhouseError


def sql(
    query: Annotated[str, typer.Argument(help="One DuckDB query.")],
    warehouse: Warehouse = "warehouse",
    output_format: Format = OutputFormat.table,
) -> None:
    """Query the warehouse, read-only.

    \b
    Example:
      trainhouse sql "from cost_to_target('val_accuracy', 0.75)"
    """
    import duckdb

    from trainhouse.warehouse.connection import connect

    with connect(warehouse) as connection:
        try:
            result = connection.execute(query)
            print_rows([column[0] for column in result.description], result.fetchall(), output_format)
        except duckdb.Error as error:
            raise TrainhouseError(str(error)) from error
