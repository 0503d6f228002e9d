"""The command line. Each module in `commands` is one command, and imports what is heavy only when it runs."""

import gc
import importlib
import io
import os
import pkgutil
import sys
from typing import Annotated

import typer

from trainhouse.cli import commands
from trainhouse.cli.terminal import escape_output
from trainhouse.errors import TrainhouseError

FIRST_IN_HELP = (
    "build", "runs", "show", "explain", "compare", "effects", "cost",
    "spend", "gaps", "report", "sql", "export", "inspect",
)  # fmt: skip


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"trainhouse {version('trainhouse')}")
        raise typer.Exit


def _overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Turn a folder of training logs into a DuckDB warehouse: what each run did, how fast, and what it cost.

    \b
    Examples:
      trainhouse build ~/logs
      trainhouse cost val_accuracy 93%
      trainhouse sql "select run_name, cost_usd from dim_run"
    """


def create_app() -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        # While Typer can still answer a closed pipe quietly.
        result_callback=lambda *_, **__: sys.stdout.flush(),
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_overview)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in sorted(names, key=lambda name: (*FIRST_IN_HELP, name).index(name)):
        app.command(name)(getattr(importlib.import_module(f"{commands.__name__}.{name}"), name))
    return app


def main() -> None:
    # Imports and matching make many objects that all stay alive; collecting as often as usual only costs time.
    gc.set_threshold(500_000, 4, 100)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing here multiplies matrices, and its threads spin
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    escape_output()
    try:
        create_app()(prog_name="trainhouse")
    except TrainhouseError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
    except Exception as error:
        # By name, since importing DuckDB here would slow `--help`. A note marks an error of a build's own SQL.
        if type(error).__name__ not in ("CatalogException", "BinderException") or hasattr(error, "__notes__"):
            raise
        print(str(error).partition("\n")[0], file=sys.stderr)
        print("Another release made this warehouse. Run `trainhouse build` first.", file=sys.stderr)
        sys.exit(1)
    finally:
        gc.freeze()  # or Python would search all of them for garbage once more, only to exit
