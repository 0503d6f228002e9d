"""Files whose figures only their names explain."""

import json

import pytest

from samples import read_text, role

FALLING = [1.9, 1.2, 0.9, 0.7, 0.6, 0.55]
POINTS = list(enumerate(FALLING, 1))


def table(header, *lead):
    return header + "".join(",".join(map(str, (*lead, *point))) + "\n" for point in POINTS)


def curves(text, name):
    _, reading = read_text(text, f"/logs/{name}")
    return reading and {role(c): c.values.tolist() for segment in reading.segments for c in segment.curves}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("losses.csv", table("epoch,valid\n")),
        ("val_loss.csv", table("epoch,value\n")),
        ("net_val_loss.csv", table("Wall time,Step,Value\n", 1.7e9)),
        ("val_loss.csv", "0\n" + "\n".join(map(str, FALLING))),
        ("loss/val.txt", "\n".join(map(str, FALLING))),
        ("lr0.01_fold2_val_loss.txt", "\n".join(map(str, FALLING))),
        ("val_loss.json", json.dumps(POINTS, indent=1)),
        ("val_loss.json", json.dumps([(1.7e9 + 60 * step, step, value) for step, value in POINTS])),
        ("val_loss.json", json.dumps(dict(POINTS))),
        ("losses.json", json.dumps({"val": FALLING})),
    ],
)
def test_the_name_says_what_the_figures_are(name, text):
    assert curves(text, name) == {"val_loss": FALLING}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("sizes.json", json.dumps({"val": FALLING})),
        ("loss_of_folds.json", json.dumps({"val": FALLING})),
        ("loss_study/val.txt", "\n".join(map(str, FALLING))),
        ("accuracy.csv", table("neighbours,test\n")),
        ("results.csv", "loss,0.51,0.48,0.55,0.47,0.52\nacc,0.81,0.84,0.8,0.85,0.82\n"),
    ],
)
def test_other_lists_are_no_curves(name, text):
    assert not curves(text, name)


@pytest.mark.parametrize(("best", "expected"), [("0.550", {"val_loss": FALLING}), ("0.412", None)])
def test_a_closing_line_names_the_column_whose_best_it_gives(best, expected):
    assert curves(f"{table('').replace(',', '  ')}Best val loss: {best}\n[[3 1]\n [0 4]]\n", "log.txt") == expected
