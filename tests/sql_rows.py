"""Run one SQL model on rows written in the test."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from trainhouse.lake.catalog import Lake
from trainhouse.modeling.matched import StagedInputs
from trainhouse.modeling.models import load_models
from trainhouse.modeling.session import expose_points, open_session
from trainhouse.modeling.stored import definition


@cache
def empty_warehouse():
    """Every input and model as an empty table, but for the shipped prices and peaks."""
    with TemporaryDirectory() as scratch:
        lake = Lake(scratch)
        connection = open_session(None, Path(scratch), 2**30)
        inputs = StagedInputs(connection, lake, "any code")
        inputs.match(lake.catalog("sources"), 1, 2**30, lambda done, total: None)
        inputs.share(lake.catalog("sources"))
    expose_points(connection, {})
    for model in load_models().values():
        connection.execute(definition(model))
    return connection


def run_model(name, select="*", arguments="", through=(), **tables):
    """The model's rows as dicts, sorted by the selected columns.

    Each keyword replaces a table with the given rows; columns left out are null. `through` names models between
    those tables and this one, which are run first. `arguments` are those of a macro, as SQL.
    """
    connection, models = empty_warehouse(), load_models()
    connection.execute("begin")
    try:
        for table, rows in tables.items():
            connection.execute(f"create temp table {table} as from {table} limit 0")
            for row in rows:
                columns = ", ".join(f'"{column}"' for column in row)
                connection.execute(
                    f"insert into {table} ({columns}) values ({', '.join('?' * len(row))})", [*row.values()]
                )
        for model in (model for model in models.values() if model.name in through):
            connection.execute(f"create temp table {model.name} as {model.sql}")
        source = f"{name}({arguments})" if arguments else f"({models[name].sql}\n)"
        result = connection.execute(f"select {select} from {source} order by all")
        return [dict(zip([column[0] for column in result.description], row, strict=True)) for row in result.fetchall()]
    finally:
        connection.execute("rollback")


def model_rows(name, select="*", arguments="", through=(), **tables):
    """As `run_model`, but as tuples whose floats compare approximately."""
    rows = run_model(name, select, arguments, through, **tables)
    return [
        tuple(pytest.approx(value) if isinstance(value, float) else value for value in row.values()) for row in rows
    ]
