"""Options that several commands share."""

from enum import StrEnum
from typing import Annotated

import typer


class OutputFormat(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


Warehouse = Annotated[str, typer.Option("--warehouse", "-w", metavar="DIR", help="The warehouse folder.")]
Format = Annotated[OutputFormat, typer.Option("--format", "-f", case_sensitive=False, help="How to print the result.")]
