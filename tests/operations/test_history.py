import dagster as dg

from trainhouse.definitions.history import own_history, prune
from trainhouse.warehouse.folder import WarehouseFolder


def test_pruning_keeps_the_latest_runs_and_frees_the_files_of_the_others(tmp_path):
    with own_history(WarehouseFolder(tmp_path)) as instance:
        for run_id in ("oldest", "older", "latest"):
            instance.report_run_failed(instance.add_run(dg.DagsterRun(job_name="build_warehouse", run_id=run_id)))

        prune(instance, kept=2)

        assert [run.run_id for run in instance.get_runs()] == ["latest", "older"]
    assert {file.stem for file in tmp_path.glob(".trainhouse/dagster/history/runs/*.db")} == {
        "index",
        "latest",
        "older",
    }
