import json

from logs import epoch_table
from tracker_files import wandb_file, wandb_rows, wandb_run

RESULTS = {"epoch": 3.0, "train_loss": 0.41732219, "train_runtime": 812.4471, "train_samples_per_second": 18.463}
EVALUATION = {"epoch": 3.0, "eval_loss": 0.52210837, "eval_runtime": 3.11, "eval_samples_per_second": 160.7}
FOLDER = "wandb/run-20260304_101500-k3v9x2aa/files"
MLFLOW = """Start Time,Duration,Run ID,Name,Source Type,Source Name,User,Status,lr,train_loss,val_accuracy
2026-03-04 10:15:00,1.5h,0a1b,brisk-owl-1,LOCAL,train.py,ml,FINISHED,0.01,0.3412,0.912
2026-03-05 09:00:00,1.5d,2c3d,calm-elk-2,LOCAL,train.py,ml,KILLED,0.1,0.8823,0.702
2026-03-05 08:59:00,15ms,4e5f,dim-fox-3,LOCAL,train.py,ml,FAILED,0.1,,
"""


def results(seconds, loss):
    return json.dumps(RESULTS | {"train_runtime": seconds, "train_loss": loss})


def summary(**figures):
    return json.dumps({"_runtime": 95.5, "_timestamp": 1772619395.5, "_step": 80, **figures})


FILES = {
    "trainer/bert/train_results.json": json.dumps(RESULTS),
    "trainer/bert/all_results.json": json.dumps(RESULTS | EVALUATION),
    "trainer/bert/test_results.json": json.dumps(EVALUATION | {"eval_loss": 0.61937211}),
    "trainer/copy/train_results.json": json.dumps(RESULTS),
    "evaluated/eval_results.json": json.dumps(EVALUATION | {"eval_loss": 0.3318274}),
    "beside/train_results.json": results(99.123, 0.9182736),
    "beside/logs/history.csv": epoch_table(1, 1, 4),
    "elsewhere/out/train_results.json": results(61.5012, 0.7712345),
    "elsewhere/jobs/fit.out": (
        "{'loss': 0.91, 'learning_rate': 2e-05, 'epoch': 1.0}\n{'loss': 0.63, 'learning_rate': 1e-05, 'epoch': 2.0}\n"
        "{'train_runtime': 61.5012, 'train_samples_per_second': 18.463, 'train_loss': 0.7712345, 'epoch': 2.0}\n"
    ),
    f"summary/{FOLDER}/wandb-summary.json": summary(train_loss=1.2871625, **{"trainer/global_step": 799}),
    f"scored/{FOLDER}/wandb-summary.json": summary(test_accuracy=0.8812),
    f"printed/{FOLDER}/wandb-summary.json": summary(train_loss=0.28461337),
    "printed/jobs/fit.out": "epoch 1 loss 0.9120\nepoch 2 loss 0.5531\nepoch 3 loss 0.2846\n",
    f"cut/{FOLDER}/wandb-summary.json": summary(loss=0.11928374, _runtime=2400.0, _timestamp=1_700_002_400),
    f"cut/{FOLDER[:-6]}/run-k3v9x2aa.wandb": wandb_file(
        wandb_run(), *wandb_rows(*({"loss": n / 7} for n in (9, 8, 6)))
    ),
    "export/runs.csv": MLFLOW,
}


def test_the_trainers_results_alone_are_one_run_however_often_they_are_saved(ask):
    assert ask("trainer", "run_name, status, last_epoch, wall_seconds") == [("bert", "finished", 3, 812.4471)]
    assert ask("trainer", "metric, last_value", "metric_summary") == [
        ("test_loss", 0.61937211),
        ("train_loss", 0.41732219),
        ("val_loss", 0.52210837),
    ]


def test_a_summary_without_its_history_is_a_run(ask):
    assert ask("summary", "last_step, wall_seconds") == [(799, 95.5)]


def test_an_evaluation_alone_is_no_run(ask):
    assert ask("evaluated", "run_id") == ask("scored", "run_id") == []


def test_results_beside_a_log_neither_are_a_run_nor_time_it(ask):
    assert ask("beside", "last_epoch, status, wall_seconds") == [(4, "unknown", 240)]


def test_results_that_a_log_elsewhere_ends_on_are_not_counted_again(ask):
    assert ask("elsewhere", "last_epoch, wall_seconds") == [(2, 61.5012)]
    assert ask("printed", "last_epoch") == [(3,)]


def test_each_row_of_mlflows_table_with_figures_is_a_run(ask):
    assert ask("export", "run_name, status, wall_seconds, started_at::varchar") == [
        ("brisk-owl-1", "finished", 5400, "2026-03-04 10:15:00"),
        ("calm-elk-2", "cancelled", 129600, "2026-03-05 09:00:00"),
    ]


def test_a_history_that_breaks_off_is_timed_by_its_later_summary_and_has_no_rate(ask):
    assert ask("cut", "wall_seconds") == [(2400,)]
    assert ask("cut", "steps_per_second", "throughput", "steps_per_second is not null") == []
