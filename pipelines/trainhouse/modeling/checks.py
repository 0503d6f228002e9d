"""Checks that run before publishing. Each is a query for bad rows: from a model's YAML, or a file in sql/checks."""

from dataclasses import dataclass
from functools import cache, cached_property

from trainhouse.fingerprint import SQL_FOLDER
from trainhouse.modeling.models import Model, load_models, names_read


@dataclass(frozen=True)
class Check:
    model: str
    name: str
    description: str
    sql: str

    @cached_property
    def models_read(self) -> set[str]:
        return {self.model, *names_read(self.sql)} & load_models().keys()


@cache
def load_checks() -> list[Check]:
    models = load_models()
    declared = [_declared(model, models) for model in models.values() if model.is_public and not model.parameters]
    written = []
    for path in sorted((SQL_FOLDER / "checks").glob("*.sql")):
        # Named <model>__<check>.sql; the first comment says what must hold.
        model, name = path.stem.split("__")
        sql = path.read_text("utf-8")
        written.append(Check(models[model].name, name, sql.partition("\n")[0].removeprefix("-- "), sql))
    return [*filter(None, declared), *written]


def _declared(model: Model, models: dict[str, Model]) -> Check | None:
    queries = {}
    if model.key:
        key = ", ".join(model.key)
        queries[f"({key}) is unique"] = f"select {key} from {model.name} group by all having count(*) > 1"
    for column, table in model.references.items():
        (target,) = models[table].key
        # Within a batch the run's own rows are all there is, and dim_run is not made yet.
        parent = "run_segments" if model.scope == "run" and models[table].scope != "run" else table
        queries[f"{column} is in {table}"] = (
            f"select {column} from (select distinct {column} from {model.name}) "
            f"where {column} is not null and {column} not in (select {target} from {parent})"
        )
    for rule in model.rules:
        queries[rule] = f"select * from {model.name} where not ({rule})"
    parts = [
        f"select {quoted(claim)} as claim, bad::varchar as bad_row from ({query}) as bad"
        for claim, query in queries.items()
    ]
    return (
        Check(model.name, "keys_references_ranges", "; ".join(queries), "\nunion all\n".join(parts)) if parts else None
    )


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
