import json

from logs import epoch_table, losses
from tracker_files import event_file

SCORES = json.dumps({"test_f1": 0.8871, "target_accuracy": 0.99, "training_time_minutes": 7.5})
HISTORY = "epoch,train_loss\n" + "".join(f"{n},{{}}\n" for n in range(1, 5))
WANDB = "wandb/run-20260304_101500-k3v9x2aa"


def console(seed, label, epochs):
    return "".join(
        f"Epoch {n} {label} {loss} val loss {loss + 1}\n" for n, loss in zip(epochs, losses(seed, 9), strict=False)
    )


FILES = {
    "scores/history.csv": HISTORY.format(*losses(1, 4)),
    "scores/final_metrics.json": SCORES,
    "rival/history.csv": HISTORY.format(*losses(2, 4)),
    "rival/svm_results.json": SCORES.replace("8871", "7162"),
    "alone/metrics.json": SCORES.replace("8871", "6053"),
    "bare/train_loss.txt": "\n".join(map(str, losses(3, 6))),
    "bare/val_loss.txt": "\n".join(map(str, losses(4, 6))),
    **{f"jobs/{job}.log": console(seed, "loss", range(1, last)) for job, seed, last in ((481516, 20, 4), (481517, 21, 6))},
    "jobs/fit.sh.o481517": "2026-03-01 10:00:00 Using GPU: Tesla T4\n2026-03-01 10:00:05 Ready\n",
    "tested/events.out.tfevents.1": event_file((0, {"test_loss": 0.3719})),
    "scripts/vae.log": console(5, "recon loss", range(1, 9)),
    "scripts/flow.log": console(6, "flow loss", range(7, 15)),
    "monitor/0.monitor.csv": '#{"t_start": 1700000000.0}\nr,l,t\n' + "".join(f"{n}.5,10,{n}\n" for n in range(1, 13)),
    "monitor/PPO_1/events.out.tfevents.2": event_file(*((n, {"train/loss": v}) for n, v in enumerate(losses(7, 12), 1))),
    f"debug/{WANDB}/files/output.log": epoch_table(8, 1, 4),
    f"debug/{WANDB}/logs/debug.log": "2026-03-04 10:15:00,1 INFO loss\nTraceback (most recent call last):\nKeyboardInterrupt\n",
}  # fmt: skip


def test_a_scripts_own_scores_and_time_go_to_the_run_beside_them(ask):
    assert ask("scores", "metric, last_value", "metric_summary", "grain = 'run'") == [("test_f1", 0.8871)]
    assert ask("scores", "wall_seconds") == [(450,)]


def test_scores_of_another_model_or_of_no_log_go_nowhere(ask):
    assert ask("rival", "wall_seconds") == [(None,)]
    assert ask("alone", "run_id") == []


def test_files_of_bare_numbers_are_one_run_without_epochs(ask):
    assert ask("bare", "metric, point_count", "metric_summary") == [("train_loss", 6), ("val_loss", 6)]
    assert ask("bare", "last_epoch") == [(None,)]


def test_a_jobs_other_output_goes_to_the_log_with_its_id(ask):
    assert ask("jobs", "last_epoch, accelerator") == [(3, None), (5, "T4")]


def test_a_test_alone_in_an_event_file_is_no_run(ask):
    assert ask("tested", "run_id") == []


def test_a_resume_does_not_continue_the_log_of_another_script(ask):
    assert ask("scripts", "last_epoch") == [(8,), (14,)]


def test_a_monitor_and_the_trackers_own_log_make_no_second_run(ask):
    assert ask("monitor", "count(*)") == ask("debug", "count(*)") == [(1,)]
