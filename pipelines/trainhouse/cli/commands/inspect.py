from pathlib import Path
from typing import Annotated

import typer


def inspect(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="One log file.", readable=False)],
    shows_all: Annotated[bool, typer.Option("--all", help="Do not shorten long sections.")] = False,
    patterns: Annotated[bool, typer.Option("--patterns", help="Write a [[format]] entry from its lines.")] = False,
) -> None:
    """Show how a file is read, and settings that would change it.

    It needs no warehouse, and obeys every trainhouse.toml in the folders above the file.

    \b
    Example:
      trainhouse inspect raw/imagenet/imagenet_64_gpus.log
    """
    from trainhouse.cli.views.inspection import print_inspection
    from trainhouse.inspection.reading import inspect_file

    print_inspection(inspect_file(file), shows_all, patterns)
