from typing import Annotated

import typer

from trainhouse.cli.options import Format, OutputFormat, Warehouse


def show(
    run: Annotated[str, typer.Argument(metavar="RUN", help="Any unique part of a run's name or id.")],
    shows_all: Annotated[bool, typer.Option("--all", help="Do not shorten long sections.")] = False,
    warehouse: Warehouse = "warehouse",
    output_format: Format = OutputFormat.table,
) -> None:
    """Show one run: hardware, cost, findings, metrics, time and files.

    \b
    Example:
      trainhouse show imagenet
    """
    from trainhouse.cli.views.run_detail import SECTIONS, fetch_run, fetch_section, print_detail_as
    from trainhouse.cli.views.run_page import print_run
    from trainhouse.warehouse.connection import connect
    from trainhouse.warehouse.run_lookup import find_run

    with connect(warehouse) as connection:
        run_id = find_run(connection, run)
        facts = fetch_run(connection, run_id)
        sections = {section: fetch_section(connection, run_id, section) for section in SECTIONS}
    if output_format is OutputFormat.table:
        print_run(facts, sections, shows_all)
    else:
        print_detail_as(facts, sections, output_format)
