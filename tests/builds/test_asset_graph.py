import dagster as dg
import duckdb

from trainhouse.definitions.assets import ASSETS
from trainhouse.modeling.checks import load_checks
from trainhouse.modeling.models import load_models, tables_in

SPECS = {spec.key.to_user_string(): spec for asset in ASSETS for spec in asset.specs}


def parents(name):
    return {dependency.asset_key.to_user_string() for dependency in SPECS[name].deps}


def test_each_model_is_a_described_asset_with_the_lineage_of_its_sql():
    assert set(SPECS) == {"lake", "matched_runs", "warehouse", *load_models()}
    assert [name for name, spec in SPECS.items() if not spec.description] == []
    assert parents("int_points") == {"lake", "int_curve_pieces", "int_clock_lookup"}
    assert parents("dim_series") == {"stg_series"}


def test_the_lineage_is_what_duckdb_finds_in_each_model():
    with duckdb.connect() as connection:
        parsed = {name: tables_in(model.sql, connection) for name, model in load_models().items()}

    assert {name: model.depends_on for name, model in load_models().items()} == parsed


def test_a_check_waits_for_every_model_that_duckdb_finds_in_it():
    with duckdb.connect() as connection:
        parsed = {check: {check.model, *tables_in(check.sql, connection)} for check in load_checks()}

    assert [check for check, names in parsed.items() if check.models_read != names & load_models().keys()] == []


def test_every_check_blocks_the_warehouse():
    checks = [check for asset in ASSETS for check in asset.check_specs]

    assert dg.AssetCheckKey(dg.AssetKey("fact_timing"), "total_is_wall_time") in {check.key for check in checks}
    assert [
        check.key
        for check in checks
        if not check.blocking or check.asset_key.to_user_string() not in parents("warehouse")
    ] == []
