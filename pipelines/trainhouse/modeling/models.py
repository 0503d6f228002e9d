"""The SQL models: one SELECT a file, described by the YAML beside it, with dependencies read from the SQL itself."""

import json
import re
from collections.abc import Iterable
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Literal

import duckdb
import yaml
from pydantic import BaseModel, ConfigDict

from trainhouse.fingerprint import SQL_FOLDER
from trainhouse.modeling.inputs import POINTS, RUN_INPUTS, SHARED_INPUTS

PUBLIC_LAYERS = ("marts", "metrics")
LAYERS = ("staging", "intermediate", *PUBLIC_LAYERS)


class Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    layer: str
    sql: str
    depends_on: tuple[str, ...]
    # From the YAML file:
    description: str
    grain: str
    key: tuple[str, ...] = ()
    columns: dict[str, str] = {}
    references: dict[str, str] = {}
    """Column -> the table whose key it names."""
    rules: tuple[str, ...] = ()
    """SQL conditions that no row may fail."""
    scope: Literal["run", "warehouse"] = "warehouse"
    """`run`: a run's rows depend on that run alone, so they are made in batches, and only when it changes."""
    materialized: Literal["table", "view"] = "table"
    """How other models see it while they run."""
    stored: Literal["table", "view"] = "table"
    """`view`: only the query is kept and published, with the rows of the models that it reads. For per-run models."""
    parameters: tuple[str, ...] = ()
    """Makes it a table macro."""

    @property
    def is_public(self) -> bool:
        return self.layer in PUBLIC_LAYERS


@cache
def load_models() -> dict[str, Model]:
    """Each model after all that it depends on."""
    found = {path.stem: _load(path) for layer in LAYERS for path in sorted((SQL_FOLDER / layer).glob("*.sql"))}
    order = TopologicalSorter({name: model.depends_on for name, model in found.items()}).static_order()
    models = {name: found[name] for name in order if name in found}
    per_run = {POINTS, *RUN_INPUTS, *(name for name, model in models.items() if model.scope == "run")}
    for model in models.values():
        allowed = per_run if model.scope == "run" else {*models, *RUN_INPUTS, *SHARED_INPUTS}
        if unknown := set(model.depends_on) - allowed:
            raise ValueError(f"model {model.name} (scope {model.scope}) cannot depend on {sorted(unknown)}")
    return models


def with_upstream(names: Iterable[str]) -> list[Model]:
    """These models and all that they read, in order."""
    models, wanted = load_models(), set(names)
    for name in reversed(models):
        if name in wanted:
            wanted |= set(models[name].depends_on)
    return [model for name, model in models.items() if name in wanted]


def _load(path: Path) -> Model:
    sql = path.read_text("utf-8").strip()
    described = yaml.load(path.with_suffix(".yaml").read_text("utf-8"), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return Model(name=path.stem, layer=path.parent.name, sql=sql, depends_on=names_read(sql), **described)


def names_read(sql: str) -> tuple[str, ...]:
    """As `tables_in`, for the shipped models and checks, which that would take a tenth of a small build to parse."""
    code = re.sub(r"--.*|'[^']*'|distinct from", "", sql)
    read = re.findall(r"\b(?:from|join)\s+(\w+)\b(?!\s*[(.])", code)
    ctes = re.findall(r"\s(\w++)(?:\([\w, ]+\))? as (?:not )?(?:materialized )?\(", code)
    return tuple(sorted(set(read) - set(ctes)))


def tables_in(sql: str, connection: duckdb.DuckDBPyConnection) -> tuple[str, ...]:
    """The names in DuckDB's own parse of the query, less those of its CTEs."""
    ((tree,),) = connection.execute("select json_serialize_sql(?, skip_null := true)", [sql]).fetchall()
    if tree.startswith('{"error":true'):
        raise ValueError(f"{json.loads(tree)['error_message']} in:\n{sql}")
    return tuple(sorted(set(re.findall(r'"table_name":"(\w+)"', tree)) - set(re.findall(r'"key":"(\w+)"', tree))))


def macro_definitions() -> str:
    """Small scalar macros that the models share. They are not published."""
    return (SQL_FOLDER / "macros.sql").read_text("utf-8")
