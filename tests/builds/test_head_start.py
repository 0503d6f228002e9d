"""What a build does while Dagster loads, its assets neither repeat nor take on trust."""

from concurrent.futures import Future
from dataclasses import replace

import pytest

from building import build, public_rows, query, write_files
from logs import epoch_table
from trainhouse.definitions.one_shot import materialize
from trainhouse.errors import TrainhouseError
from trainhouse.head_start import work_while_dagster_loads
from trainhouse.modeling.checks import load_checks
from trainhouse.options import BuildOptions
from trainhouse.pipeline import open_build


@pytest.fixture
def options(tmp_path):
    logs = write_files(tmp_path / "logs", {"a.csv": epoch_table(1, 1, 5), "b.csv": epoch_table(2, 1, 5)})
    return BuildOptions((str(logs),), str(tmp_path / "warehouse"))


@pytest.mark.parametrize("loads_at_once", [True, False])
def test_the_warehouse_is_the_same_however_far_the_work_got(options, tmp_path, monkeypatch, loads_at_once):
    monkeypatch.setattr(Future, "done", lambda future: loads_at_once)

    with open_build(options) as current:
        work_while_dagster_loads(current)
        assert ("dim_run" in current.runner.versions.stored, current.is_published) == (not loads_at_once, False)
        materialize(current)

    build(list(options.paths), tmp_path / "plain")
    assert public_rows(options.warehouse) == public_rows(tmp_path / "plain")
    assert query(options.warehouse, "select files_read, runs_modelled from fact_build") == [(2, 2)]
    assert set(current.modelled.bad_rows) == set(load_checks())


@pytest.mark.parametrize("model", ["dim_series", "dim_run"])
def test_a_check_that_failed_before_dagster_started_stops_publishing(options, monkeypatch, model):
    real = next(check for check in load_checks() if check.model == model)
    checks = [replace(check, sql="select 'intruder'") if check is real else check for check in load_checks()]
    for module in ("pipeline", "head_start", "modeling.batch", "definitions.assets"):
        monkeypatch.setattr(f"trainhouse.{module}.load_checks", lambda: checks)
    monkeypatch.setattr(Future, "done", lambda future: False)

    with pytest.raises(TrainhouseError, match=f"{model}: .*intruder"), open_build(options) as current:
        work_while_dagster_loads(current)
        materialize(current)

    assert not current.folder.database.exists()
