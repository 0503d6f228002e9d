"""A history printed whole when training is over: `train_loss: [0.9, 0.7, 0.5]`."""

import re
from collections import defaultdict

import numpy as np

from trainhouse.formats.reading.durations import SLOT
from trainhouse.formats.text.labels import label_before
from trainhouse.formats.text.shapes import NUMPY_SCALAR, tidied
from trainhouse.formats.text.templates import Template
from trainhouse.formats.text.values import values_in
from trainhouse.interpret.fields import measures_of
from trainhouse.interpret.motion import is_whole
from trainhouse.interpret.segments import interpret
from trainhouse.interpret.statements import Context, Field, Mark, Statement
from trainhouse.records import Segment
from trainhouse.vocabulary import kinds, understand

FEWEST_EPOCHS = 4
OPEN_LIST = re.compile(rf"\[{SLOT}(?:[, ]+{SLOT}){{{FEWEST_EPOCHS - 1}}}")


def listed_history(templates: list[Template]) -> list[Segment]:
    """The nth list under each label belongs to the nth run. A run needs a loss, and none that is listed by fold."""
    by_label: dict[str, list[Statement]] = defaultdict(list)
    for template in (tidy for found in templates if _has_a_list(found) for tidy in tidied(found)):
        for value in values_in(template):
            label = label_before(value.before)[1]
            is_of_folds = "run" in kinds(value.before, "counter") or re.search(r"(?i)\bcv\b|cross.val", value.before)
            if (
                value.form == "list"
                and len(value.parts) >= FEWEST_EPOCHS
                and understand(label).quantity
                and not is_of_folds
            ):
                for line, values in zip(template.columns["line"], np.column_stack(value.parts), strict=True):
                    epochs = np.arange(1.0, len(values) + 1)
                    columns = {"row": epochs, "epoch": epochs, "line": np.full(len(values), line)}
                    marks = Mark.KEYED | Mark.UNPRINTED_EPOCH
                    by_label[label].append(Statement(columns, measures_of([Field(label, values)]), marks=marks))
    runs: dict[int, list[Statement]] = defaultdict(list)
    for listed in by_label.values():
        for number, statement in enumerate(sorted(listed, key=lambda statement: statement["line"][0])):
            runs[number].append(statement)
    trained = (
        run
        for run in runs.values()
        if any(m.quantity == "loss" and not is_whole(v) for s in run for m, v in s.measures.items())
    )
    return [segment for run in trained for segment in interpret(run, Context(is_training=True))]


def _has_a_list(template: Template) -> bool:
    return OPEN_LIST.search(NUMPY_SCALAR.sub(r"\1", template.shape)) is not None
