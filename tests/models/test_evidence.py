"""Each figure from candidates that agree, disagree or fall short. All the runs go through the models together."""

from collections import defaultdict
from datetime import timedelta

import pytest

from attempts import START, START_SECONDS, attempt
from sql_rows import run_model
from trainhouse.modeling.models import load_models

EPOCHS = list(range(1, 11))
LOSSES = [10 / epoch for epoch in EPOCHS]
COLUMN_OF_TYPE = {str: "text", int: "number", float: "number"}


def says(figure, value, basis="banner", is_inferred=False, line=1):
    column = COLUMN_OF_TYPE.get(type(value), "moment")
    return {"figure": figure, column: value, "basis": basis, "is_inferred": is_inferred, "line": line}


def total(seconds, is_inferred=True, line=1):
    return says("wall_seconds", seconds, "closing total", is_inferred, line)


def log(*evidence, stamps=None, timer=None, phase="total", settings=(), job=None, curves=None, **facts):
    """Ten epochs. `stamps` and `timer` are seconds per epoch, or `stamps` lists each epoch's offset."""
    offsets = [stamps * epoch for epoch in EPOCHS] if isinstance(stamps, int | float) else stamps
    timers = {"time": (phase, "interval", [timer] * 10)} if timer else {}
    tables = attempt(
        EPOCHS,
        (curves or {"train_loss": LOSSES}) | timers,
        timestamps=offsets and [START_SECONDS + offset for offset in offsets],
        **({"started_at": START} if stamps else {}) | facts,
    )
    for row in tables["run_segments"] + tables["run_curves"] if offsets else ():
        row |= {"first_timestamp": START_SECONDS + min(offsets), "last_timestamp": START_SECONDS + max(offsets)}
    return tables | {
        "run_candidates": [row | {"run_id": "a", "segment_id": facts.get("number", 1)} for row in evidence],
        "run_settings": [{"run_id": "a", "is_default": False} | row for row in settings],
        "int_run_jobs": [{"run_id": "a", "is_alone": True, "covers_run": True, "status": "finished"} | job]
        if job
        else [],
    }


def inferred(tables):
    tables["run_segments"][0]["is_inferred"] = True
    return tables


def with_stray(index, offset):
    return log(stamps=[offset if at == index else 100 * epoch for at, epoch in enumerate(EPOCHS)])


def with_short_timer():
    tables = log(timer=100)
    tables["run_curves"][-1]["last_epoch"] = 4
    return tables


def stamped_at_the_end():
    tables = inferred(log(timer=100, stamps=2, started_at=None))
    tables["run_curves"][0]["first_epoch"], tables["run_curves"][1]["first_timestamp"] = 9, None
    return tables


def resumed(first, second):
    second["run_series"] = []
    return {name: first[name] + second[name] for name in first}


def stepped(*evidence):
    """A thousand steps, of which every hundredth says that it took a second."""
    tables = attempt([100 * n for n in EPOCHS], {"time": ("total", "sampled_step", [1] * 10)}, "step")
    return tables | {"run_candidates": [row | {"run_id": "a", "segment_id": 1} for row in evidence]}


A100, EIGHT_LISTED = says("accelerator", "A100"), says("devices_listed", 8, "listing")
ONE_PER_PROCESS = says("devices_seen", 1, "hyperparameters", is_inferred=True)
DEFAULT = {"is_default": True}
CONFLICT, UNCOUNTED, STRAY = "conflicting_evidence", "accelerator_count_unknown", "stray_timestamp"
# Each case: its rows, the value of the figure, and the finding.
CASES = {
    "wall_seconds": {
        "a total with start-up": (log(total(1550), stamps=100), 1550, None),
        "a history printed at once": (inferred(log(stamps=[300] * 9 + [300.5], timer=2)), 300.5, CONFLICT),
        "a total beyond the timestamps": (log(total(1570), stamps=100), 1000, CONFLICT),
        "a defined total with a long start-up": (log(total(5000, is_inferred=False), stamps=100), 5000, None),
        "a defined total of a run left open": (log(total(5200, is_inferred=False), stamps=100), 1000, CONFLICT),
        "a total below its parts": (log(total(120), timer=100), 1000, CONFLICT),
        "a total near twice the timer": (log(total(2050), timer=100), 2050, None),
        "a total past twice the timer": (log(total(2070), timer=100), 1000, CONFLICT),
        "a total near three trainings": (log(total(3050), timer=100, phase="train"), 3050, None),
        "a total past three trainings": (log(total(3070), timer=100, phase="train"), 1000, CONFLICT),
        "two inferred clocks that disagree": (inferred(log(total(172800), timer=100)), None, CONFLICT),
        "two totals that disagree": (log(total(100), total(172800, line=2)), None, CONFLICT),
        "a total printed as it grows": (log(*(total(120 * n, line=n) for n in EPOCHS)), 1200, None),
        "a timer a little below the timestamps": (log(timer=82, stamps=100), 820, None),
        "a timer that leaves out evaluation": (log(timer=81, stamps=100), 1000, None),
        "a timer of a fifth": (log(timer=17, stamps=100), 1000, None),
        "a timer of far less": (log(timer=16, stamps=100), 1000, CONFLICT),
        "a training timer of far less": (log(timer=1, phase="train", stamps=100), 1000, None),
        "a timer beyond the timestamps": (log(timer=6000, stamps=100), 1000, CONFLICT),
        "timestamps of a history written afterwards": (log(timer=100, stamps=0.9), 1000, CONFLICT),
        "timestamps too slow for that": (log(timer=100, stamps=1.1), 11, CONFLICT),
        "two that agree against timestamps": (log(total(6000), timer=600, stamps=100), 6000, CONFLICT),
        "the first epoch from the timer": (log(timer=50, stamps=100, started_at=None), 950, None),
        "a total within ten of the step time": (stepped(total(10000)), 10000, None),
        "a total far from the step time": (stepped(total(10100)), None, CONFLICT),
        "a step time alone": (stepped(), None, None),
        "a total under a year": (log(total(365 * 86400)), 365 * 86400, None),
        "a total over a year": (log(total(367 * 86400)), None, CONFLICT),
        "a point dated 1970": (with_stray(4, -START_SECONDS), 1000, STRAY),
        "a last point days later": (with_stray(9, 17500), 900, STRAY),
        "a last point hours later": (with_stray(9, 17300), 17300, None),
        "a start hours before": (log(stamps=100, started_at=START - timedelta(hours=4)), 15400, None),
        "a start days before": (log(stamps=100, started_at=START - timedelta(hours=4.1)), 900, None),
        "a total that goes on after a resume": (
            resumed(log(total(1000), timer=100), log(total(2000), timer=100, number=2)), 2000, None
        ),
        "an inferred clock within its job": (inferred(log(timer=115, job={"held_seconds": 1000})), 1150, None),
        "an inferred clock beyond its job": (inferred(log(timer=117, job={"held_seconds": 1000})), 1000, CONFLICT),
        "a defined clock beyond its job": (log(timer=200, job={"held_seconds": 1000}), 2000, CONFLICT),
        "timestamps of the last epoch alone": (stamped_at_the_end(), 1000, None),
        "a set duration": (log(total(120), timer=100, settings=[{"wall_seconds": 7}]), 7, None),
    },
    "time_coverage": {
        "a defined clock shows more": (log(total(1000), timer=100, stamps=9000), "partial", CONFLICT),
        "a timer that breaks off early": (with_short_timer(), "partial", None),
        "an inferred clock shows more": (log(total(90000), timer=100), "whole", CONFLICT),
    },
    "started_at": {
        "the log before its job": (log(stamps=100, job={"started_at": START - timedelta(hours=35)}), START, None),
        "a job days apart": (
            log(says("started_at", START), job={"started_at": START - timedelta(hours=37)}),
            START - timedelta(hours=37),
            CONFLICT,
        ),
        "a date after the last point": (
            log(says("dated_at", START, line=11), timer=360, last_line=10), START - timedelta(hours=1), None
        ),
        "the end of an untimed run": (log(says("dated_at", START, line=11), last_line=10), None, None),
        "a start in 1970": (log(says("started_at", START.replace(year=1970))), None, None),
    },
    "accelerator": {
        "the fuller name": (log(A100, says("accelerator", "A100-PCIe-40GB", "listing")), "A100-PCIe-40GB", None),
        "two boards of one model": (
            log(says("accelerator", "A100-SXM4-80GB"), says("accelerator", "A100-PCIe-40GB")), "A100", None
        ),
        "two models": (log(A100, says("accelerator", "H100")), None, CONFLICT),
        "a defined model": (log(A100, says("accelerator", "H100", "title", is_inferred=True)), "A100", CONFLICT),
        "a default model": (log(A100, settings=[DEFAULT | {"accelerator": "H100"}]), "A100", None),
    },
    "accelerator_count": {
        "nothing shows more": (log(A100), 1, None),
        "several listed": (log(A100, EIGHT_LISTED), None, UNCOUNTED),
        "several machines": (log(A100, node_count=2), None, UNCOUNTED),
        "one of several visible": (log(A100, EIGHT_LISTED, says("devices_listed", 1, "visible")), 1, None),
        "some of several used": (log(A100, EIGHT_LISTED, says("world_size", 2)), 2, None),
        "a world size of 1 among the arguments": (
            log(A100, EIGHT_LISTED, says("world_size", 1, is_inferred=True)), None, UNCOUNTED
        ),
        "several listed and a default": (log(A100, EIGHT_LISTED, settings=[DEFAULT | {"accelerator_count": 4}]), 4, None),
        "one GPU per process and a default": (
            log(A100, ONE_PER_PROCESS, settings=[DEFAULT | {"accelerator_count": 4}]), 4, None
        ),
        "one machine's ranks": (log(says("devices_seen", 8, "ranks"), says("world_size", 16)), 16, None),
        "one process on several": (log(A100, says("world_size", 1), says("accelerator_count", 4, "words")), 4, None),
        "two counts": (log(A100, says("world_size", 8), says("accelerator_count", 4, "words")), None, CONFLICT),
        "two against one": (
            log(says("world_size", 8), *(says("accelerator_count", 4, basis, True) for basis in "ab")), 4, CONFLICT
        ),
        "the batch sizes": (log(ONE_PER_PROCESS, says("batch_size", 64), says("device_batch_size", 16)), 4, None),
    },
    "precision": {
        "amp and its type": (log(says("precision", "amp"), says("precision", "bf16", "words", True)), "bf16", None),
        "fp8 on top of bf16": (log(says("precision", "bf16"), says("precision", "fp8", "words", True)), "fp8", None),
        "fp32 weights": (log(says("precision", "fp32", "type of the weights"), says("precision", "amp")), "amp", None),
        "two types": (log(says("precision", "fp16"), says("precision", "bf16")), None, CONFLICT),
    },
    "batch_size": {
        "per device": (log(says("device_batch_size", 16), says("world_size", 4)), 64, None),
        "per device of how many": (log(ONE_PER_PROCESS, says("device_batch_size", 16)), None, None),
        "from rounded rates": (log(says("batch_size", 15.99), says("batch_size", 16.002, "rate")), 16, None),
        "two sizes": (log(says("batch_size", 32), says("batch_size", 64)), None, CONFLICT),
    },
}  # fmt: skip
CURVES = {
    "an accuracy of 130%": ({"val_accuracy": [50, 130, *[60] * 8]}, 0.6, "impossible_value"),
    "an accuracy of 100%": ({"val_accuracy": [50, 100, *[60] * 8]}, 1, None),
    "a loss that drops to 0": ({"train_loss": [3, 0.06, *[0] * 8]}, 0.06, "diverged"),
    "a loss that fades to 0": ({"train_loss": [3, 0.04, *[0] * 8]}, 0, None),
    "one loss of 0": ({"train_loss": [3, *[2] * 8, 0]}, 2, "impossible_value"),
}


def upstream(name, given):
    parents = [parent for parent in load_models()[name].depends_on if parent in load_models() and parent not in given]
    return {*parents, *(model for parent in parents for model in upstream(parent, given))}


def together(runs):
    """The runs' rows under ids of their own."""
    tables = defaultdict(list)
    for number, (name, run) in enumerate(runs.items()):
        tables["run_names"].append({"run_id": name})
        for table, rows in run.items():
            for row in rows:
                own = {key: row[key] + 1000 * number for key in ("segment_id", "curve_id") if key in row}
                own |= {
                    key: value
                    for key, value in (("run_id", name), ("series_id", f"{name} {row.get('series_id')}"))
                    if key in row
                }
                tables[table].append(row | own)
    names = ("A100", "A100-PCIe-40GB", "A100-SXM4-80GB", "H100")
    tables["accelerator_names"] = [{"spelling": name, "accelerator": name, "family": name[:4]} for name in names]
    return tables


def by_run(model, select, tables):
    return {row["run_id"]: row for row in run_model(model, select, through=upstream(model, tables), **tables)}


@pytest.fixture(scope="module")
def profiles():
    tables = together({name: rows for cases in CASES.values() for name, (rows, _, _) in cases.items()})
    models = {"int_evidence_findings", *upstream("int_evidence_findings", tables)}
    select = """*,
        (select string_agg(kind) from int_evidence_findings as found where found.run_id = run_id_) as finding,
        (select min(message) from int_evidence_findings as found where found.run_id = run_id_) as message,
        (select sum(value::double) from run_evidence as used
            where used.run_id = run_id_ and is_used and figure = 'wall_seconds') as explained_seconds"""
    rows = run_model("int_run_profiles", f"run_id as run_id_, {select}", through=models, **tables)
    return {row["run_id"]: row for row in rows}


@pytest.mark.parametrize(("figure", "name"), [(figure, name) for figure, cases in CASES.items() for name in cases])
def test_a_figure_is_the_corroborated_value_or_unknown(profiles, figure, name):
    _, value, finding = CASES[figure][name]

    assert (profiles[name][figure], profiles[name]["finding"]) == (value, finding)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("an inferred clock beyond its job", "Set aside: 20 min (timer per stretch `time`). Used: 17 min (job)."),
        ("two models", "Set aside: A100 (banner), H100 (banner). Nothing is used."),
    ],
)
def test_a_finding_names_both_sides(profiles, name, words):
    assert profiles[name]["message"].endswith(f"disagrees. {words}")


def test_the_clocks_used_add_up_to_the_duration(profiles):
    assert [name for name, run in profiles.items() if run["explained_seconds"] != run["wall_seconds"]] == []


def test_an_impossible_value_is_never_the_best():
    tables = together({name: log(curves=curves) for name, (curves, _, _) in CURVES.items()})
    best = by_run("metric_summary", "run_id, best_value", tables)
    findings = by_run("int_curve_findings", "run_id, kind", tables)

    assert {name: (best[name]["best_value"], findings.get(name, {}).get("kind")) for name in CURVES} == {
        name: (value, kind) for name, (_, value, kind) in CURVES.items()
    }
