"""Which runs a per-run model has to make again: those whose inputs are not what its stored rows were made from."""

from collections.abc import Collection

import duckdb

from trainhouse.modeling.checks import quoted
from trainhouse.modeling.inputs import RUN_INPUTS
from trainhouse.modeling.models import Model
from trainhouse.modeling.stored import stored_models, stored_name
from trainhouse.options import PARTITIONS

PARTITION = f"(run_key(run_id) % {len(PARTITIONS)})::varchar"


class RunState:
    """Of each run, a hash of its inputs (null once it is gone) and, a bit each, the models that follow from those."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, models: list[Model], partitions: Collection[str]) -> None:
        self._connection, self._execute = connection, connection.execute
        per_run = [name for name, model in stored_models().items() if model.scope == "run"]
        self._all = 2 ** len(per_run) - 1
        self._bits = {model.name: 2 ** per_run.index(model.name) for model in models}
        self._chosen = sum(self._bits.values())
        is_all = set(PARTITIONS) <= set(partitions)  # which spares each statement a hash of every run's id
        self._in_partitions = "true" if is_all else f"{PARTITION} in ({', '.join(map(quoted, partitions))})"
        self._is_due = f"made & {self._chosen} <> {self._chosen} and {self._in_partitions}"
        hashes = " union all ".join(f"select run_id, hash(input) as part from {name} as input" for name in RUN_INPUTS)
        self._execute(f"""
            create table if not exists draft.internal.run_state (run_id varchar, state hugeint, made hugeint);
            create or replace table memory.main.state_now as
            select
                run_id, now.state, if(now.state is not distinct from run_state.state, made, 0) as made,
                made is not null as has_rows
            from (select run_id, sum(part) as state from ({hashes}) group by all) as now
            full join run_state using (run_id)
        """)

    def all_runs(self) -> list[str]:
        return self._runs(f"state is not null and {self._in_partitions}")

    def drop_changed(self, models: list[Model]) -> list[str]:
        """Delete the rows of the runs that changed or are gone, and name the runs to model."""
        if self._runs(f"has_rows and {self._is_due}"):
            for table in (stored_name(model) for model in models if model.stored == "table"):
                has_id = "run_id" in self._connection.table(table)
                column, value = ("run_id", "run_id") if has_id else ("run_key", "run_key(run_id)")
                self._execute(
                    f"delete from {table} where {column} in (select {value} from state_now where {self._is_due})"
                )
        return self._runs(f"state is not null and {self._is_due}")

    def note_modelled(self) -> list[str]:
        """Names the models that still have runs to make, in other partitions."""
        ((made,),) = self._execute(f"""
            delete from run_state where run_id in (select run_id from state_now where {self._is_due});
            insert into run_state
            select run_id, state, made | {self._chosen} from state_now
            where {self._is_due} and (state is not null or made | {self._chosen} <> {self._all});
            select coalesce(bit_and(made), {self._all}) from state_now where not {self._in_partitions}
        """).fetchall()
        return [name for name, bit in self._bits.items() if not made & bit]

    def _runs(self, condition: str) -> list[str]:
        return [run_id for (run_id,) in self._execute(f"select run_id from state_now where {condition}").fetchall()]
