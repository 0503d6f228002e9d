"""Each rule that joins files, beside the near case that must stay apart. One build holds all, a folder each."""

import json

import pytest

from logs import epoch_table, losses, megatron, trainer_state
from tracker_files import event_file


def history(seed, epochs=8):
    """Training loss, validation loss and validation accuracy."""
    curves = zip(losses(seed, epochs), losses(seed + 5000, epochs), strict=True)
    return [(epoch, train, val, round(1 - val / 8, 6)) for epoch, (train, val) in enumerate(curves, 1)]


def table(rows, columns=(1, 2, 3)):
    names = ["epoch", "train_loss", "val_loss", "val_acc"]
    return "".join(",".join(str(row[column]) for column in (0, *columns)) + "\n" for row in [names, *rows])


def console(rows, percent=False, day=None, head=""):
    return head + "".join(
        (f"2026-03-{day:02d} 10:{epoch:02d}:00 " if day else "")
        + f"Epoch {epoch} train_loss: {train:.3f} val_loss: {val:.3f} "
        + (f"val_acc: {100 * accuracy:.1f}%\n" if percent else f"val_acc: {accuracy:.3f}\n")
        for epoch, train, val, accuracy in rows
    )


def batches(seed, epochs=8):
    return "".join(
        f"Epoch [{1 + index // 4}/{epochs}] Step [{10 * (1 + index % 4)}/40] loss: {loss:.4f}\n"
        for index, loss in enumerate(losses(seed, 4 * epochs))
    )


def speedrun(seed, first):
    lines = enumerate(losses(seed, 4), 1)
    return "".join(
        f"step:{125 * n}/500 val_loss:{loss:.4f} train_time:{25000 * n}ms step_avg:200.00ms\n"
        for n, loss in lines
        if n >= first
    )


def parted(rows, seed, at):
    return rows[:at] + history(seed, len(rows))[at:]


def with_stray(rows):
    return [(epoch, train + 0.3 * (epoch == 2), *rest) for epoch, train, *rest in rows]


def same_run(**values):
    return "".join(f'[[run]]\nmatch = "{match}*"\nsame_run = "{value}"\n' for match, value in values.items())


def events(seed, count):
    return event_file(*((step, {"train/loss": loss}) for step, loss in enumerate(losses(seed, count), 1)))


def steps(seed, count, every):
    return "".join(
        f"step {n} train loss {loss:.4f}\n" for n, loss in enumerate(losses(seed, count), 1) if not n % every
    )


def trainer_lines(seed, first, last):
    return "".join(f"step {10 * n} train loss {losses(seed, n)[-1]:.4f}\n" for n in range(first, last + 1))


def scores(seed, epochs):
    return event_file(*((100 * n, {"val/loss": loss}) for n, loss in enumerate(losses(seed, epochs), 1)))


def resumed(seed, first, last, seconds):
    points = ((step, {"train/loss": loss}) for step, loss in enumerate(losses(seed, last), 1) if step >= first)
    return event_file(*points, since=1.7e9 + seconds)


def stamped(seed, count, minute):
    lines = enumerate(losses(seed, count), 1)
    return "".join(f"03/14 10:{minute:02d}:{n:02d} | Epoch 1 step {n}/100 train loss {loss:.4f}\n" for n, loss in lines)


def iterations(seed, count):
    return "iter\tLogloss\n" + "".join(f"{n}\t{loss}\n" for n, loss in enumerate(losses(seed, count)))


def launch(folder, seed, first, last, **settings):
    hparams = "".join(f"{name}: {value}\n" for name, value in ({"lr": 0.1, "num_layers": 2} | settings).items())
    return {f"{folder}/history.csv": epoch_table(seed, first, last), f"{folder}/hparams.yaml": hparams}


def tracked(run, seed):
    points = "".join(f"{1_700_000_000_000 + 9000 * n} {loss} {n}\n" for n, loss in enumerate(losses(seed, 30)))
    return {f"mlruns/1/{run}/metrics/batch_loss": points}


CASES = {
    "rounded": (1, {"slurm-101.out": console(history(1)), "csv/version_0/metrics.csv": table(history(1))}),
    "percent": (1, {"a.log": console(history(2), percent=True), "b.csv": table(history(2), [3])}),
    "every_other": (1, {"jobs/a.log": console(history(3, 12)[1::2]), "out/b.csv": table(history(3, 12))}),
    "every_hundredth": (1, {"jobs/a.log": steps(4, 1200, 100), "out/b/events.out.tfevents.1.h": events(4, 1200)}),
    "other_hundredth": (2, {"jobs/a.log": steps(5, 1200, 100), "out/b/events.out.tfevents.1.h": events(6, 1200)}),
    "stray_point": (1, {"a.log": console(with_stray(history(7)), day=2), "b.csv": table(history(7), [1])}),
    "untrained_and_cut": (1, {"jobs/a.log": console([(0, 9, 9, 0.1), *history(161)[:-1]]), "out/b.csv": table(history(161))}),
    "edited_copy": (1, {"a.csv": table(history(8)), "b.csv": table(with_stray(history(8)))}),
    "parts_later": (2, {"a.csv": table(history(9, 12)), "b.csv": table(parted(history(9, 12), 10, 8))}),
    "parts_at_the_end": (2, {"a.log": console(history(11, 12)), "b.csv": table(parted(history(11, 12), 12, 11))}),
    "other_axis": (1, {"a.csv": table(history(13)), "b.csv": table([(e - 1, *rest) for e, *rest in history(13)])}),
    "rounds_alike": (2, {"a.csv": "epoch,loss\n1,2.11\n2,1.11\n3,nan\n", "b.csv": "epoch,loss\n1,2.111\n2,1.111\n3,nan\n"}),
    "ends_alike": (1, {"a.log": console(history(65)[-1:]), "b.csv": table(history(65), [2])}),
    "ends_alike_in_a_crowd": (11, {
        "a.log": console(history(66)[-1:]), **{f"b{n}.csv": table(history(66 + n), [2]) for n in range(10)},
    }),
    "last_line": (1, {"stdout.txt": speedrun(14, 1), "final.txt": speedrun(14, 4)}),
    "other_last_line": (2, {"a/stdout.txt": speedrun(15, 1), "b/final.txt": speedrun(16, 4)}),
    "two_jobs": (2, {"slurm-201.out": console(history(17)), "slurm-202.out": console(history(17))}),
    "array": (2, {"slurm-301_1.out": console(history(18)), "slurm-301_2.out": console(history(18))}),
    "copied_job": (1, {"slurm-401.out": console(history(19)), "kept/slurm-401.out": console(history(19))}),
    "renamed_job": (1, {"slurm-501.out": console(history(20), day=2), "slurm-502.out": console(history(20), day=2)}),
    "two_versions": (2, {"version_0/metrics.csv": table(history(21)), "version_1/metrics.csv": table(history(21))}),
    "two_yolo_runs": (2, {"train/results.csv": table(history(22)), "train2/results.csv": table(history(22))}),
    "fixed_seed_twice": (2, {
        **{f"{name}/train.log": console(history(23), day=day) for name, day in (("a", 2), ("b", 3))},
        **{f"{name}/history.csv": table(history(23)) for name in "ab"},
    }),
    "fixed_seed_jobs": (5, {
        **{f"slurm-60{n}.out": console(history(24)) for n in range(5)},
        **{f"logs/version_{n}/metrics.csv": table(history(24)) for n in range(5)},
    }),
    "equal_checkpoints": (2, {
        **{f"{name}/checkpoint-50/trainer_state.json": trainer_state(25, 5) for name in "ab"},
        "a/trainer_state.json": trainer_state(25, 10, train_runtime=60.12),
        "b/trainer_state.json": trainer_state(25, 10, train_runtime=61.34),
    }),
    "resumed_history": (1, {
        "out/trainer_state.json": trainer_state(80, 12),
        "first.log": trainer_lines(80, 1, 7),
        "second.log": trainer_lines(80, 6, 12),
    }),
    "split_files": (2, {
        f"{name}_{split}.csv": table(history(seed), columns)
        for name, seed in (("resnet", 26), ("vit", 27))
        for split, columns in (("train", [1]), ("val", [2, 3]))
    }),
    "split_folders": (2, {
        f"fold{fold}/{split}/log.csv": table(history(28 + fold), columns)
        for fold in (0, 1)
        for split, columns in (("train", [1]), ("val", [2, 3]))
    }),
    "split_timers": (1, {
        f"{split}/stats.csv": "epoch,loss,lr,epoch_time\n" + "".join(f"{e},{loss},{lr},{seconds}\n" for e, loss, *_ in history(seed))
        for split, seed, lr, seconds in (("train", 81, 0.1, 60), ("val", 82, 0, 2), ("test", 83, 0, 3))
    }),
    "dated_launches": (2, {f"20260302_{hour}0000/history.csv": table(history(84)) for hour in (10, 11)}),
    "dated_summary": (1, {f"{name}0000/history.csv": table(history(85)) for name in ("20260302_10", "all/20260302_11")}),
    "trial_called_test": (2, {"train/log.csv": table(history(30)), "test/log.csv": table(history(31))}),
    "other_length": (2, {"train.csv": table(history(32, 20), [1]), "val.csv": table(history(33, 8), [2])}),
    "metric_files": (1, {"loss.csv": table(history(34), [1, 2]), "accuracy.csv": table(history(34), [3])}),
    "loss_and_more": (1, {"lr1_loss.csv": table(history(134), [1, 3]), "lr1_val_loss.csv": table(history(134), [2])}),
    "named_after_losses": (2, {"mse.csv": table(history(35)), "l1.csv": table(history(36))}),
    "batches_and_epochs": (1, {"train.log": batches(37), "history.csv": table(history(38))}),
    "named_apart": (2, {"resnet.log": batches(39), "vit.csv": table(history(40))}),
    "overwritten": (2, {"train.log": console(history(41)), "history.csv": table(history(42))}),
    "merged_ranks": (1, {**{f"rank{n}.log": megatron(43 + n, 1, 6) for n in (0, 1)}, "train.log": megatron(45, 1, 6)}),
    "rank_console": (1, {**{f"r/rank{n}.log": megatron(46 + n, 1, 6) for n in (0, 1)}, "a.log": megatron(47, 1, 6)}),
    "names_folder": (2, {
        "jobs/a.log": "Logging results to /home/me/proj/runs/wide\n" + batches(48),
        "runs/wide/history.csv": table(history(49)),
        "runs/deep/history.csv": table(history(50)),
    }),
    "names_reused_folder": (2, {
        "a.log": console(history(51), head="Logging results to runs/wide\n"),
        "runs/wide/history.csv": table(history(52)),
    }),
    "same_error": (2, {
        **{f"{name}.out": megatron(seed, 1, 5) for name, seed in (("a", 53), ("b", 54))},
        **dict.fromkeys(("a.err", "b.err"), "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB.\n"),
    }),
    "epochs_as_steps": (1, {
        "history.csv": table(history(64)),
        "events.out.tfevents.1.h": event_file(*((row[0], {"Loss/valid": row[2]}) for row in history(64))),
        "copy.csv": table(history(64), [2]).replace("val_loss", "dev_ce_loss"),
    }),
    "left_over": (2, {
        "test/events.out.tfevents": event_file(*((n, {"loss": loss}) for n, loss in enumerate(losses(65, 30)))),
        "train/events.out.tfevents": event_file(*((n, {"loss": loss}) for n, loss in enumerate(losses(66, 9))), since=1.7e9 + 9e4),
    }),
    "left_over_for_minutes": (2, {
        "test/events.out.tfevents": event_file(*((n, {"loss": loss}) for n, loss in enumerate(losses(140, 9)))),
        "learn/events.out.tfevents": event_file(*((n, {"loss": loss}) for n, loss in enumerate(losses(141, 9))), since=1.7e9 + 900),
    }),
    "one_fit": (1, {"learn_error.tsv": iterations(142, 20), "test_error.tsv": iterations(143, 20)}),
    "two_fits": (2, {"learn_error.tsv": iterations(144, 20), "test_error.tsv": iterations(145, 50)}),
    "artifact": (1, {**tracked("a" * 32, 146), f"mlruns/1/{'a' * 32}/artifacts/history.csv": table(history(147))}),
    "served_artifact": (1, {**tracked("b" * 32, 148), f"mlartifacts/1/{'b' * 32}/artifacts/logs/fit.log": console(history(149))}),
    "resumes_another_model": (2, launch("version_0", 150, 1, 10) | launch("version_1", 151, 11, 20, num_layers=4)),
    "resumes_more_slowly": (1, launch("version_0", 152, 1, 10) | launch("version_1", 153, 11, 20, lr=0.01)),
    "resumes_its_like": (2, launch("version_0", 154, 1, 10) | launch("version_1", 155, 1, 10, lr=0.5) | launch("version_2", 156, 11, 20, lr=0.5)),
    "arm_without_its_start": (2, {"lr0.1.csv": epoch_table(157, 1, 20), "lr0.01.csv": epoch_table(158, 9, 20)}),
    "other_fold": (2, {"fold1.csv": epoch_table(159, 1, 10), "fold2.csv": epoch_table(160, 11, 20)}),
    "two_streams": (1, {"stdout.log": console(history(162)), "stderr.log": console(history(163))}),
    "large_values": (1, {
        "a.log": "".join(f"Epoch {n} val loss {12345.678 * loss:.5f}\n" for n, loss in enumerate(losses(164, 6), 1)),
        "x/y/events.out.tfevents.1.h": event_file(*((n, {"val/loss": 12345.678 * loss}) for n, loss in enumerate(losses(164, 6)))),
    }),
    "tracker_below": (1, {"log.csv": table(history(165), [1]), "wide/events.out.tfevents.1.h": scores(166, 8)}),
    "longer_below": (2, {"log.csv": table(history(167), [1]), "wide/events.out.tfevents.1.h": scores(168, 12)}),
    "trackers_below": (3, {"log.csv": table(history(169), [1]), **{f"net{n}/events.out.tfevents.1.h": scores(170 + n, 8) for n in (0, 1)}}),
    "sacred_folder": (1, {
        "3/run.json": json.dumps({"artifacts": [], "command": "main"}),
        "3/cout.txt": console(history(172)),
        "3/info.json": json.dumps({"val_loss": losses(173, 8)}),
    }),
    "two_words": (1, {"log.csv": table(history(174)).replace("val_acc", "test_acc")}),
    "two_sets": (1, {"log.csv": table(history(175)).replace("val_acc", "test_acc").replace("train_loss", "test_loss")}),
    "metric_folders": (2, {
        f"{metric}/{name}.csv": table(history(seed), columns)
        for name, seed in (("resnet", 176), ("vit", 177))
        for metric, columns in (("loss", [1, 2]), ("accuracy", [3]))
    }),
    "two_networks": (1, {f"{part}_loss.txt": "\n".join(map(str, losses(seed, 9))) for part, seed in (("g", 178), ("d", 179))}),
    "two_tables": (1, {f"{part}_loss.csv": table(history(seed), [1]).replace("train_", "") for part, seed in (("actor", 180), ("critic", 181))}),
    "one_name_dated": (1, {"logs/vit_20260302_101500.log": batches(182), "results/vit.csv": table(history(183))}),
    "dated_seconds_apart": (1, {"vit_20260302_101500.log": batches(184), "vit_20260302_101504.csv": table(history(185))}),
    "dated_hours_apart": (2, {"vit_20260302_101500.log": batches(186), "vit_20260302_151500.csv": table(history(187))}),
    "only_evaluated": (0, {
        "trainer_state.json": json.dumps({"global_step": 0, "log_history": [{"eval_loss": 1.25, "eval_runtime": 8.5, "step": 0}]}),
        "runs/a/events.out.tfevents.1.h": event_file((0, {"eval/loss": 1.25, "eval/runtime": 8.5})),
    }),
    "checkpoint_notes": (0, {"save/state.yaml": "# written on saving\nacc: 0.4137\nepoch: 1\n"}),
    "empty_start": (1, {"events.out.tfevents.1.h": event_file((0, {"lr": 0.1})), "events.out.tfevents.2.h": events(188, 9)}),
    "mean_of_seeds": (1, {
        "1/stats.csv": table(history(189)), "agg/stats.csv": table(history(190)).replace("val_acc", "val_loss_std"),
    }),
    "short_launch": (2, {
        "train.log": stamped(191, 1, 0) + stamped(192, 9, 5),
        **{f"tb/events.out.tfevents.{minute}.h": resumed(seed, 1, last, 60 * minute) for seed, last, minute in ((191, 2, 0), (192, 9, 5))},
    }),
    "early_resume": (1, {"events.out.tfevents.1.h": resumed(193, 1, 8, 0), "events.out.tfevents.2.h": resumed(194, 7, 900, 60)}),
    "scores_by_epoch": (1, {
        "events.out.tfevents.1.h": resumed(195, 1, 90, 0),
        "events.out.tfevents.2.h": event_file(*((n, {"train/loss": x}) for n, x in enumerate(losses(196, 40), 81)), (3, {"val/loss": 2.0}), (4, {"val/loss": 1.0}), since=1.7e9 + 500),
    }),
    "shorter_plan": (2, {"a.log": megatron(197, 1, 40), "b.log": megatron(198, 11, 20, planned=20)}),
    "next_job": (1, {"job_7001/logs/a.csv": epoch_table(199, 1, 6), "job_7009/logs/a.csv": epoch_table(200, 7, 12)}),
    "named_after_it": (1, {"vit/a.csv": epoch_table(901, 1, 6), "vit_resumed/a.csv": epoch_table(902, 7, 12)}),
    "named_before_it": (2, {"vit_resumed/a.csv": epoch_table(903, 1, 6), "vit/a.csv": epoch_table(904, 7, 12)}),
    "alone_together": (1, {"log.csv": table(history(201), [1]), "events.out.tfevents.1.h": events(202, 50)}),
    "alone_twice": (2, {
        "log.txt": console(history(203)) + console(history(204)),
        **{f"events.out.tfevents.{n}.h": resumed(205 + n, 1, 50, 900 * n) for n in (0, 1)},
    }),
    "plain_beside_named": (1, {"train.log": batches(207), "vit.csv": table(history(208))}),
    "loads_a_sibling": (1, {
        "first/a.log": console(history(209)),
        "second/a.log": console(history(209, 14)[8:], head="Namespace(lr=0.1, epochs=14, batch_size=8, seed=1, resume='out/first/last.pt')\n"),
    }),
    "epoch_with_every_series": (2, {
        f"version_{n}/events.out.tfevents.1.h": event_file(*(
            (step, {name: loss, "epoch": k}) for k, loss in enumerate(losses(210 + n, 9)) for step, name in ((50 * k + 49, "loss"), (51 * k + 50, "val_loss"))
        ), since=1.7e9 + 900 * n)
        for n in (0, 1)
    }),
    "equal_arms": (2, {"net_adam.csv": table(history(212)), "net_sgd.csv": table(history(212))}),
    "bars_on_one_stream": (1, {"job.out": console(history(213, 4)), "job.err": "".join(steps(214 + n, 6, 1) for n in range(4))}),
    "other_tasks": (2, {
        "speech/log.csv": table(history(220), [1, 3]).replace("val_acc", "val_wer"),
        "masks/log.csv": table(history(220), [1, 2]).replace("val_loss", "val_dice"),
    }),
    "model_catalogue": (0, {"zoo.yml": "".join(f"- Name: net{n}\n  Epochs: 80\n  Top 1 Accuracy: {70.25 + n}\n" for n in range(8))}),
    "one_point": (3, {
        "a.log": "".join(f"Epoch {n} loss {loss}\n" for n, loss in enumerate(losses(67, 12), 1)),
        "b.log": "".join(f"Epoch {n}0 loss 1.{n}{place}\n" for place, n in enumerate((1, 2, 3, 1))),
    }),
    "joined": (1, {"a/x.csv": epoch_table(55, 1, 4), "b/y.csv": epoch_table(56, 5, 8), "trainhouse.toml": same_run(a=1, b=1)}),
    "joined_alongside": (1, {"a.csv": epoch_table(57, 1, 4), "b.log": batches(58, 4), "trainhouse.toml": same_run(a=2, b=2)}),
    "parted": (2, {"a.csv": epoch_table(59, 1, 4), "b.csv": epoch_table(59, 1, 4), "trainhouse.toml": same_run(b=3)}),
    "parted_both": (2, {
        **{f"{name}/history.csv": table(history(60)) for name in "ab"},
        "b/history.json": json.dumps({"val_loss": [row[2] for row in history(60)]}),
        "trainhouse.toml": same_run(**{"a/history.c": 4, "b/history.c": 5}),
    }),
    "joined_by_name": (2, {
        "train.log": megatron(61, 1, 5) + megatron(62, 1, 5) + megatron(63, 1, 5),
        "trainhouse.toml": '[[run]]\nname = "joined_by_name#[12]"\nsame_run = "first"\n',
    }),
}  # fmt: skip
FILES = {f"{case}/{name}": content for case, (_, files) in CASES.items() for name, content in files.items()}


@pytest.mark.parametrize("case", CASES)
def test_each_training_is_one_run(ask, case):
    assert ask(case, "count(*)") == [(CASES[case][0],)]


def test_a_test_curve_validates_unless_both_splits_measure_one_thing(ask):
    assert ask("two_words", "metric", "dim_series") == [("train_loss",), ("val_accuracy",), ("val_loss",)]
    assert ask("two_sets", "metric", "dim_series") == [("test_accuracy",), ("test_loss",), ("val_loss",)]


def test_an_artifact_is_no_attempt(ask):
    assert ask("artifact", "attempt_count, last_epoch") == [(1, 8)]


def test_a_repeated_last_line_is_no_attempt(ask):
    assert ask("last_line", "attempt_count, wall_seconds") == [(1, 100)]


@pytest.mark.parametrize(
    ("case", "files"),
    [
        ("fixed_seed_twice", [["a/history.csv", "a/train.log"], ["b/history.csv", "b/train.log"]]),
        ("split_files", [["resnet_train.csv", "resnet_val.csv"], ["vit_train.csv", "vit_val.csv"]]),
        ("names_folder", [["jobs/a.log", "runs/wide/history.csv"], ["runs/deep/history.csv"]]),
        (
            "resumes_its_like",
            [[f"version_{n}/{name}" for n in own for name in ("history.csv", "hparams.yaml")] for own in ([0], [1, 2])],
        ),
        ("parted_both", [["a/history.csv"], ["b/history.csv", "b/history.json"]]),
    ],
)
def test_each_run_keeps_its_own_files(ask, case, files):
    paths = f"list(path[{len(case) + 2}:] order by path)"
    found = ask(case, paths, "bridge_run_source join dim_source using (source_id)", "true group by run_id")

    assert [row[0] for row in found] == files


def test_runs_joined_by_hand_are_attempts_unless_they_ran_alongside(ask):
    assert ask("joined", "attempt_count, last_epoch, wall_seconds") == [(2, 8, 480)]
    assert ask("joined_alongside", "attempt_count, wall_seconds") == [(1, 240)]


def test_a_curve_that_several_files_hold_is_stored_once(ask):
    counted = "metric, grain, count(*)", "fact_metric"

    assert ask("epochs_as_steps", *counted, "true group by all") == [
        ("train_loss", "epoch", 8),
        ("val_accuracy", "epoch", 8),
        ("val_loss", "epoch", 8),
    ]
    assert ask("last_line", *counted, "metric = 'val_loss' group by all") == [("val_loss", "step", 4)]


def test_a_saved_history_does_not_lengthen_the_first_attempt(ask):
    assert ask("resumed_history", "attempt, last_step", "fact_attempt") == [(1, 70), (2, 120)]


def test_the_training_file_gives_the_learning_rate_and_the_clock(ask):
    assert ask("split_timers", "max(value)", "fact_metric", "metric = 'learning_rate'") == [(0.1,)]
    assert ask("split_timers", "wall_seconds") == [(480,)]
