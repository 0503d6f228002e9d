"""The asset graph: log files -> Parquet lake -> matched runs -> one asset per SQL model -> published warehouse."""

from collections.abc import Collection, Iterator
from dataclasses import asdict

import dagster as dg

from trainhouse.fingerprint import PACKAGE, fingerprint
from trainhouse.ingest.reader_version import reader_fingerprint
from trainhouse.lake.sources import short_id
from trainhouse.modeling.checks import load_checks
from trainhouse.modeling.inputs import POINTS
from trainhouse.modeling.models import Model, load_models
from trainhouse.options import PARTITIONS
from trainhouse.pipeline import Build

CurrentBuild = dg.ResourceParam[Build]
ModelResults = Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]
RUN_PARTITIONS = dg.StaticPartitionsDefinition(PARTITIONS)
PER_RUN = [model for model in load_models().values() if model.scope == "run"]
WHOLE = [model for model in load_models().values() if model.scope != "run"]

log_files = dg.AssetSpec("log_files", group_name="ingest", description="The files below the given paths.")


@dg.asset(
    group_name="ingest",
    deps=[log_files],
    kinds={"polars", "parquet"},
    code_version=reader_fingerprint(),
    description="All that was ever read, as Parquet. Only new and changed files are read. One row per point.",
)
def lake(build: CurrentBuild) -> dg.MaterializeResult[None]:
    changes = asdict(build.ingest())
    points = sum(file.rows for shard in build.lake.shards for file in shard.points)
    return dg.MaterializeResult(
        metadata={"dagster/row_count": points, **changes}, data_version=dg.DataVersion(build.lake_version)
    )


@dg.asset(
    group_name="ingest",
    deps=[lake],
    kinds={"duckdb"},
    code_version=fingerprint([PACKAGE / "matching"]),
    description="The lake's segments joined into runs and attempts, with the settings and prices. One row per run.",
)
def matched_runs(build: CurrentBuild) -> dg.MaterializeResult[None]:
    build.match()
    runs = len(build.runner.connection.table("stage.main.run_names"))
    return dg.MaterializeResult(metadata={"dagster/row_count": runs}, data_version=dg.DataVersion(build.lake_version))


def _spec(model: Model) -> dg.AssetSpec:
    upstream = {
        name if name in load_models() else "lake" if name == POINTS else "matched_runs" for name in model.depends_on
    }
    return dg.AssetSpec(
        model.name,
        deps=sorted(upstream),
        description=f"{model.description.strip()} {model.grain}",
        group_name=model.layer,
        kinds={"duckdb"},
        code_version=short_id(model.sql),
        partitions_def=RUN_PARTITIONS if model.scope == "run" else None,
        skippable=True,
    )


def _check_specs(models: list[Model]) -> list[dg.AssetCheckSpec]:
    names = {model.name for model in models}
    return [
        dg.AssetCheckSpec(check.name, asset=check.model, description=check.description, blocking=True)
        for check in load_checks()
        if check.model in names
    ]


@dg.multi_asset(
    specs=[_spec(model) for model in PER_RUN],
    check_specs=_check_specs(PER_RUN),
    can_subset=True,
    backfill_policy=dg.BackfillPolicy.single_run(),
)
def per_run_models(context: dg.AssetExecutionContext, build: CurrentBuild) -> ModelResults:
    """One step, since a batch of runs goes through all of them while its points are in memory."""
    is_partitioned = context.selected_asset_keys and (context.has_partition_key or context.has_partition_key_range)
    yield from _make_selected(context, build, context.partition_keys if is_partitioned else PARTITIONS)


@dg.multi_asset(specs=[_spec(model) for model in WHOLE], check_specs=_check_specs(WHOLE), can_subset=True)
def whole_models(context: dg.AssetExecutionContext, build: CurrentBuild) -> ModelResults:
    """One step, since most take less time than Dagster needs to start one."""
    yield from _make_selected(context, build, PARTITIONS)


def _make_selected(context: dg.AssetExecutionContext, build: Build, partitions: Collection[str]) -> ModelResults:
    """A check that had nothing to run on has no result."""
    selected = {key.to_user_string() for key in context.selected_asset_keys}
    models = [model for name, model in load_models().items() if name in selected]
    build.make(selected, partitions)
    columns = {}
    if build.is_described:
        build.runner.count_rows(selected)
        columns = build.runner.column_types()
    for model in models:
        yield _materialization(build, model, columns.get(model.name, {}))
    keys = {(key.asset_key.to_user_string(), key.name) for key in context.selected_asset_check_keys}
    checks = [check for check in load_checks() if (check.model, check.name) in keys]
    checked_in_batches = {model.name for model in models if model.scope == "run"}
    build.check([check for check in checks if check.model not in checked_in_batches])
    for check in checks:
        if (bad_rows := build.modelled.bad_rows.get(check)) is not None:
            metadata = {"bad_rows": "\n".join(bad_rows)} if bad_rows else {}
            yield dg.AssetCheckResult(
                asset_key=check.model, check_name=check.name, passed=not bad_rows, metadata=metadata
            )


def _materialization(build: Build, model: Model, types: dict[str, str]) -> dg.MaterializeResult[None]:
    columns = [dg.TableColumn(name, kind, model.columns.get(name)) for name, kind in types.items()]
    metadata = {
        "seconds": round(build.modelled.seconds[model.name], 3),
        "dagster/row_count": build.modelled.row_counts.get(model.name),
        "rows_made": build.modelled.rows_made.get(model.name),
        "dagster/column_schema": dg.TableSchema(columns) if columns else None,
    }
    return dg.MaterializeResult(
        asset_key=model.name,
        metadata={name: value for name, value in metadata.items() if value is not None},
        data_version=dg.DataVersion(build.runner.versions.if_made_now(model)),
    )


@dg.asset(
    group_name="publish",
    deps=[name for name, model in load_models().items() if model.is_public],
    kinds={"duckdb"},
    code_version=fingerprint([PACKAGE / "warehouse"]),
    description="warehouse.duckdb, replaced in one step once every check has passed. Counted in runs.",
)
def warehouse(build: CurrentBuild) -> dg.MaterializeResult[None]:
    build.publish()
    runs = build.modelled.row_counts["dim_run"]
    return dg.MaterializeResult(metadata={"dagster/row_count": runs, "path": str(build.folder.database)})


ASSETS = [lake, matched_runs, per_run_models, whole_models, warehouse]
