"""Names and experiments from paths, and what a tracker's parent run is left with."""

import pytest

from logs import epoch_table, megatron, trainer_state
from tracker_files import field, wandb_file, wandb_rows


def wandb(run_id, name, loss):
    run = field(17, field(1, run_id) + field(8, name) + field(17, field(1, 1_700_000_000)))
    return wandb_file(run, *wandb_rows({"loss": loss}, {"loss": loss / 2}))


def mlflow(digit, start, end, name="", parent=None):
    folder = f"mlruns/1/{digit * 32}"
    meta = f"artifact_uri: x\nlifecycle_stage: active\nrun_id: {digit * 32}\nrun_name: '{name}'\n"
    return {
        f"{folder}/meta.yaml": meta + f"start_time: {1.7e12 + 1000 * start:.0f}\nend_time: {1.7e12 + 1000 * end:.0f}\n",
        f"{folder}/metrics/val_loss": f"{1.7e12 + 1000 * end:.0f} 0.{end} 0\n",
        **({f"{folder}/tags/mlflow.parentRunId": parent * 32} if parent else {}),
    }


UUIDS = (
    "eb5659d0-fb6a-49e5-a311-f1f89412f726",
    "8bfe4e35-c3fc-4b70-a984-3be937b71ff3",
    "22d24867-eb5a-4fcc-ae2c-263d0277dfd1",
)
# Each file with the name and the experiment of its run.
TABLES = {
    "yolo/runs/detect/train/results.csv": ("train", "detect"),
    "yolo/runs/detect/train12/results.csv": ("train12", "detect"),
    f"speedrun/muon/{UUIDS[0]}.csv": ("muon/eb5659d0", "muon"),
    f"speedrun/muon/{UUIDS[1]}.csv": ("muon/8bfe4e35", "muon"),
    f"speedrun/soap/{UUIDS[2]}.csv": ("soap", "soap"),
    "mnist/lightning_logs/version_0/metrics.csv": ("mnist/version_0", "mnist"),
    "mnist/lightning_logs/version_1/metrics.csv": ("mnist/version_1", "mnist"),
    "ablation/outputs/dropout/progress.csv": ("dropout", "ablation"),
    "ablation/outputs/mixup/progress.csv": ("mixup", "ablation"),
    "tagger/baseline/history.csv": ("baseline", "tagger"),
    "study/bert-fp32/seed0/log.csv": ("bert-fp32/seed0", "study"),
    "study/bert-fp32/seed1/log.csv": ("bert-fp32/seed1", "study"),
    "study/bert-bf16/seed0/log.csv": ("bert-bf16", "study"),
}
FILES = {
    **{path: epoch_table(seed, 1, 4) for seed, path in enumerate(TABLES)},
    "namesakes/train.log": "".join(
        f"iter {n}: loss {9 / n:.4f}, time 52.57ms, mfu 7.09%\n"
        + f"step {n}: train loss {8 / n:.4f}, val loss {8.5 / n:.4f}\n" * (n % 5 == 0)
        for n in range(1, 21)
    ),
    "launches/sweep.log": "".join(
        f"Namespace(model='{model}', lr={lr}, epochs=3, batch_size=8)\n"
        + "".join(f"Epoch {n} train loss {(lr + len(model)) / n:.4f}\n" for n in (1, 2, 3))
        for model, lr in (("ViT", 0.1), ("ResNet", 0.1), ("ResNet", 0.5))
    ),
    "team/pretrain/train.log": megatron(20, 1, 5),
    "team/sentiment/trainer_state.json": trainer_state(21, 5),
    "sweep/wandb/run-20260302_090000-abc123xy/run-abc123xy.wandb": wandb("abc123xy", "wide", 3.0),
    "sweep/wandb/run-20260302_100000-def456xy/run-def456xy.wandb": wandb("def456xy", "wide", 4.0),
    "sweep/wandb/run-20260302_110000-ghi789xy/run-ghi789xy.wandb": wandb("ghi789xy", "", 5.0),
    **{
        f"search/{path}": content
        for run in (("a", 0, 100, "parent"), ("b", 10, 40, "", "a"), ("c", 40, 90, "", "a"))
        for path, content in mlflow(*run).items()
    },
    "trainhouse.toml": '[[run]]\nname = "mixup/progress"\nowner = "a"\n[[run]]\nname = "progress"\nowner = "b"\n',
}


@pytest.mark.parametrize("path", TABLES)
def test_a_run_is_named_after_what_its_owner_chose(ask, path):
    table = "dim_run join bridge_run_source using (run_id) join dim_source using (source_id)"

    assert ask(path.partition("/")[0], "run_name, experiment", table, f"path = '{path}'") == [TABLES[path]]


def test_the_launches_of_one_file_are_named_by_the_settings_that_part_them(ask):
    assert ask("launches", "run_name") == [("sweep/ResNet/lr=0.1",), ("sweep/ResNet/lr=0.5",), ("sweep/ViT",)]


def test_siblings_that_have_nothing_in_common_are_no_experiment(ask):
    assert ask("team", "experiment") == [("pretrain",), ("sentiment",)]


def test_sibling_folders_give_a_precision_comparison(ask):
    assert ask("study", "baseline_precision, precision", "precision_comparison") == [("fp32", "bf16")]


def test_tracked_runs_without_a_name_of_their_own_add_a_short_id(ask):
    assert ask("sweep", "run_name") == [("sweep",), ("wide/abc123xy",), ("wide/def456xy",)]


def test_a_parent_run_has_only_the_time_that_its_children_do_not(ask):
    assert ask("search", "run_name, wall_seconds") == [("parent", 20), ("search/bbbbbbbb", 30), ("search/cccccccc", 50)]


def test_a_name_in_the_settings_may_be_a_path_that_fits_one_run(ask):
    assert ask("ablation", "run_name, owner") == [("dropout", None), ("mixup", "a")]


def test_namesake_series_are_told_apart_by_what_differs(ask):
    assert ask("namesakes", "metric", "dim_series", "role = 'train_loss'") == [("train_loss",), ("train_loss_at_eval",)]
