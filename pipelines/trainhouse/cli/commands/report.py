import sys
from pathlib import Path
from typing import Annotated

import typer

from trainhouse.cli.options import Warehouse


def report(
    warehouse: Warehouse = "warehouse",
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Where to write it. [default: DIR/report.html]"),
    ] = None,
    prefer: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Put first the runs with this in their name or experiment."),
    ] = None,
) -> None:
    """Write one HTML page with spend, findings, runs and curves. It works offline.

    \b
    Example:
      trainhouse report --output report.html
    """
    from trainhouse.report import write_report

    written = write_report(Path(warehouse), output, prefer)
    if written.omissions:
        print(
            f"To keep the page small, it leaves out {'; '.join(written.omissions)}.\n"
            "Pass --prefer TEXT to choose the runs that stay.",
            file=sys.stderr,
        )
    print(written.path)
