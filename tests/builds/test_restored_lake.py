"""A lake that is put back from a back-up gives its ids out again, to other points than the warehouse holds."""

import shutil

import pytest

from building import build, built, query, write_files
from logs import epoch_table
from trainhouse.errors import TrainhouseError


def history(middle):
    return {"b.csv": f"epoch,my_score,loss\n1,1,0.9\n2,{middle},0.8\n3,9,0.7\n"}


def test_points_that_no_summary_tells_apart_are_modelled_again(tmp_path):
    warehouse = built(tmp_path, {"a.csv": epoch_table(1, 1, 5)})
    shutil.copytree(warehouse / "lake", tmp_path / "copy")
    build(write_files(tmp_path / "logs", history(4)), warehouse)
    shutil.rmtree(warehouse / "lake")
    shutil.copytree(tmp_path / "copy", warehouse / "lake")

    build(write_files(tmp_path / "logs", history(5)), warehouse)

    assert query(warehouse, "select value from fact_metric where metric = 'my_score' and epoch = 2") == [(5,)]


def test_a_missing_lake_is_not_started_anew_while_its_warehouse_stands(tmp_path):
    warehouse = built(tmp_path, {"a.csv": epoch_table(1, 1, 5), "b.csv": epoch_table(2, 1, 5)})
    (tmp_path / "logs" / "b.csv").unlink()
    shutil.rmtree(warehouse / "lake")

    with pytest.raises(TrainhouseError, match="no lake here"):
        build(tmp_path / "logs", warehouse)
    assert query(warehouse, "select count(*) from dim_run") == [(2,)]

    (warehouse / "warehouse.duckdb").unlink()
    build(tmp_path / "logs", warehouse)
    assert query(warehouse, "select count(*) from dim_run") == [(1,)]
