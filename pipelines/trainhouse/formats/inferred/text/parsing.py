"""Read one template from left to right, and decide what each of its values is."""

import re
from dataclasses import replace

import numpy as np

from trainhouse.formats.inferred.text import labels
from trainhouse.formats.inferred.text.shapes import BAR_TIME, is_constant, is_whole
from trainhouse.formats.inferred.text.statements import Measure, Statement
from trainhouse.formats.inferred.text.templates import SLOT, Template
from trainhouse.formats.inferred.text.values import Value, values_in
from trainhouse.formats.reading.counters import stride
from trainhouse.records import Floats, Split
from trainhouse.vocabulary import kinds, split_of, understand, understand_time, words

LINE_MARKS = frozenset({"best", "echo", "final"})
COUNTER_AFTER = re.compile(r"(?:-?(?:st|nd|rd|th))?[ -]?(?:training |train )?([^\W\d]+)(?:\(s\))?")
SPLIT_AFTER = re.compile(r" ?[(\[]([^\W\d]+)[)\]]| on (?:the )?([^\W\d]+)")
UNLABELLED = "value"
UNIX_TIME_FROM = 1e9


def parse(template: Template) -> Statement:
    return _LineReader(template).read()


class _LineReader:
    def __init__(self, template: Template) -> None:
        self.template = template
        self.statement = Statement(dict(template.columns))
        self.unnamed: list[Value] = []  # whole numbers with no label, which may be counters
        self.opening = ""  # all text up to the first measure, its label included
        self.pending = ""  # a label that a counter interrupted: `Loss after epoch 3: 0.5`
        self.split: Split | None = None
        self.split_is_from_label = False
        self.consumed = 0  # of the next value's leading text, by this value's trailing label
        self.previous: tuple[Value, Measure | None] | None = None

    def read(self) -> Statement:
        values = values_in(self.template)
        for value in values:
            before, self.consumed = value.before[self.consumed :], 0
            count = len(self.statement.measures)
            self._read_value(replace(value, before=before), is_last=value is values[-1])
            added = list(self.statement.measures)[count:]
            self.previous = value, added[0] if added else None
        self._name_unnamed_counters()
        shape, statement = self.template.shape, self.statement
        opening = self.opening if statement.measures else shape
        statement.split = self.split if statement.measures else split_of(shape)
        statement.marks |= LINE_MARKS.intersection(kinds(opening, "mark")) | ({"bar"} if BAR_TIME in shape else set())
        is_counted_first = kinds(re.split(SLOT, shape)[0], "counter") and "best" not in kinds(
            re.split(SLOT, shape)[0], "mark"
        )
        if is_counted_first and len(statement.measures) > 1 and kinds(opening, "mark").count("best") == 1:
            first, *others = statement.measures
            if understand(first.label).is_best and any(measure.is_result for measure in others):
                statement.marks -= {"best"}  # one column of the epoch's line, not the news of a record
        statement.leads = [re.split(SLOT, shape)[0].strip(labels.EDGE + "[(")]
        return statement

    def _read_value(self, value: Value, is_last: bool) -> None:
        context, label = labels.label_before(value.before)
        if not self.statement.measures:
            self.opening += f" {value.before}"
        if split := split_of(context):
            self.split, self.split_is_from_label = split, False
        if value.form in ("moment", "time_of_day"):
            if value.form == "moment" and "remaining" not in kinds(label, "time"):
                self.statement.columns["timestamp"] = value.parts[0]
        elif self._read_counter(value, label, context, is_last):
            return
        elif label := self._full_label(value, label, context, is_last):
            self._read_measures(value, label)
        elif self._read_remark(value):
            return
        elif all(map(is_whole, value.parts)):
            self.unnamed += [value] if value.form != "percent" else []
        elif not self.statement.measures and value.form != "ratio":
            self._read_measures(value, UNLABELLED)

    def _read_counter(self, value: Value, label: str, context: str, is_last: bool) -> bool:
        telling = [word for word in words(label) if word.kind != "filler"]
        word = telling[-1] if telling else None
        rest = label[: label.lower().rfind(word.text[:2])] if word else ""
        if (
            (word is None or word.group != "counter")
            and (found := COUNTER_AFTER.match(value.after))
            and words(found[1])
        ):
            word, rest = words(found[1])[0], label
            leads_to_value = not is_last and not value.after[found.end() :].strip(" =[(")
            is_own_label = is_last or leads_to_value or understand(label).quantity or value.before.endswith((":", "="))
            if word.group != "counter" or (is_own_label and "第" not in label) or self.statement.measures:
                return False
            if not is_last and re.fullmatch(" ?[:=] ?", value.after[found.end() :]) and not label and self.previous:
                return False
            self.consumed = found.end() if word.text.isascii() else value.after.find(word.text) + len(word.text)
        if word is None or word.group != "counter" or value.form not in ("number", "ratio", "list"):
            return False
        is_quantity = bool(understand(rest).quantity or understand_time(rest))
        is_fractional_epoch = word.kind == "epoch" and not is_quantity and np.isfinite(value.parts[0]).all()
        if not (is_whole(value.parts[0]) or is_fractional_epoch) or (is_quantity and value.after[:1] not in " :=,)]"):
            return False
        if is_quantity and (is_last or "/" in label or " per " in label):
            return False
        if self.statement.measures and {"best", "echo"} & set(kinds(context + label, "mark")):
            return True
        if (
            self.statement.measures
            and self.previous
            and self.previous[1]
            and understand(self.previous[1].label).is_best
        ):
            return True  # the epoch at which that best was reached
        self.pending = labels.without_filler(rest.strip()) if is_quantity else self.pending
        if not is_quantity and (split := split_of(label)):
            self.split, self.split_is_from_label = split, False
        self._set_counter(word.kind or "", value, word.text)
        return True

    def _set_counter(self, name: str, value: Value, word: str = "") -> None:
        columns = self.statement.columns
        if name == "epoch" and name in columns and "step" not in columns and not self.statement.measures:
            name = "step"  # local epochs inside a round
        if name in columns and (name != "step" or columns[name].max() >= value.parts[0].max()):
            return
        if name == "epoch" and word.startswith("round"):
            self.statement.marks |= {"round"}
        if name == "epoch" and word.endswith("s"):
            self.statement.marks |= {"plural"}
        if name == "run":
            self.statement.run_word = word
        columns[name] = value.parts[0]
        columns.pop(f"{name}_total", None)
        if value.form == "list" and name == "epoch":
            self.unnamed.append(replace(value, form="number", parts=value.parts[1:2]))
        elif len(value.parts) == 2 and name != "run":
            columns[f"{name}_total"] = value.parts[1]
        # `[12800/45000 (28%)]` counts samples.
        if name == "step" and not word and re.fullmatch(r" ?\(", value.after):
            self.statement.marks |= {"samples"}

    def _full_label(self, value: Value, label: str, context: str, is_last: bool) -> str:
        label = labels.without_filler(label)
        if all(word.kind == "filler" for word in words(label)) and label.lower() not in ("rate", "value"):
            label = ""
        unit = labels.unit_after(value.after)
        if unit and (is_last or value.after[len(unit) + 1 :].strip() or not label or understand_time(label)):
            self.consumed = value.after.find(unit) + len(unit)
            return label if understand(label).quantity else f"{label} {unit}".strip()
        if (suffix := SPLIT_AFTER.match(value.after)) and labels.is_only_a_split(named := suffix[1] or suffix[2]):
            label, self.consumed = f"{label} {named}".strip(), suffix.end()
        if self.pending and not understand(label).quantity and (not label or labels.is_only_a_split(label)):
            label, self.pending = f"{self.pending} {label}".strip(), ""
        elif labels.is_only_a_split(label) and not all(map(is_whole, value.parts)):
            earlier = [context, *(m.label for m in list(self.statement.measures)[-1:] if split_of(m.label))]
            label = f"{label} {next(filter(None, map(labels.quantity_words, earlier)), '')}".strip()
        elif labels.is_only_a_split(label) and value.form != "duration":
            self.split, self.split_is_from_label, label = split_of(label), False, ""
        elif label and context.rstrip().endswith(":") and not understand(label).quantity and not value.unit_seconds:
            label = f"{labels.quantity_words(labels.label_before(context)[1])} {label}".strip()
        if not label and value.form == "duration":
            return "eta" if "<" in value.before else labels.label_after(value.after, is_last) or "time"
        if not label and (label := labels.label_after(value.after, is_last)):
            self.consumed = value.after.find(label) + len(label)
        return label

    def _read_measures(self, value: Value, label: str) -> None:
        parts = value.parts
        if len(parts) == 1:
            self._add(label, parts[0], value)
        elif names := labels.distributed(label, len(parts)):
            for name, part in zip(names, parts, strict=True):
                self._add(name, part, value)
        elif value.form == "ratio" and len(parts) == 2 and all(map(is_whole, parts)):
            if understand(label).quantity or "correct" in label.lower():
                self._add(label, parts[0] / np.where(parts[1] > 0, parts[1], np.nan), value)
            elif not self.statement.measures and not understand_time(label):
                self.unnamed.append(value)
        elif value.form == "list" and all(map(is_whole, parts)):
            self.unnamed.append(value)
        else:
            for index, part in enumerate(parts[:8], start=1):
                self._add(label if index == 1 else f"{label} ({index})", part, value)

    def _add(self, label: str, values: Floats, value: Value) -> None:
        meaning, time = understand(label), understand_time(label)
        if (time or "moment" in kinds(label, "time")) and values.min() > UNIX_TIME_FROM:
            self.statement.columns["timestamp"] = values
            return
        if meaning.split and not time:
            self.split, self.split_is_from_label = meaning.split, meaning.quantity is not None
        is_plain_number = not (meaning.quantity or time or value.unit_seconds)
        if [word.kind for word in words(label)][-1:] == ["rank"] and is_whole(values) and values.min() == 0:
            self.statement.columns["rank"] = values
            return
        if is_plain_number and is_whole(values) and not self.statement.measures and len(values) > 1:
            if is_constant(values):
                return  # a process number, or a setting
            if value.form == "number" and len(values) > 3 and not kinds(label, "mark") and _may_count(value):
                self.unnamed.append(value)
                return
        takes_split = meaning.quantity not in ("learning_rate", "grad_norm") and not time and not value.unit_seconds
        measure = Measure(
            label,
            meaning.split or (self.split if takes_split else None),
            is_percent=value.form == "percent" or "%" in label,
            unit_seconds=None if meaning.quantity else value.unit_seconds or (time and time.unit_seconds),
            split_is_borrowed=takes_split and not meaning.split and self.split_is_from_label,
        )
        while any((known.label, known.split) == (measure.label, measure.split) for known in self.statement.measures):
            if np.array_equal(self.statement.measures.get(measure, ()), values):
                return
            measure = replace(measure, label=f"{measure.label} again")
        self.statement.measures[measure] = values

    def _read_remark(self, value: Value) -> bool:
        """A value in brackets after a measure: the percentage of `45/50 (90%)`, the mean of `0.31 (0.35)`."""
        if not self.previous or not (measure := self.previous[1]) or value.before.strip(" ,") not in ("(", "[", "="):
            return False
        measures = self.statement.measures
        if self.previous[0].form == "ratio" and len(value.parts) == 1:
            del measures[measure]
            measures[replace(measure, is_percent=value.form == "percent")] = value.parts[0]
        elif value.form == self.previous[0].form and value.after.startswith((")", "]")):
            measures[replace(measure, has_running_mean=True)] = measures.pop(measure)
            measures[replace(measure, label=f"{measure.label} (avg)", has_running_mean=True)] = value.parts[0]
        return True

    def _name_unnamed_counters(self) -> None:
        """`[3, 200]` and `[3/10][200/500]` are an epoch and a step; a lone rising number is a step."""
        counters = []
        for value in self.unnamed:
            is_pair = value.form == "list" and len(value.parts) == 2
            counters += [replace(value, form="number", parts=[part]) for part in value.parts] if is_pair else [value]
        counters = [value for value in counters if value.form != "list" and _may_count(value)]
        statement = self.statement
        if counters and "epoch" not in statement and ("step" in statement or len(counters) > 1):
            inner = statement["step"] if "step" in statement else counters[1].parts[0]
            if _is_outer(counters[0].parts[0], inner):
                self._set_counter("epoch", counters.pop(0))
        counters = [value for value in counters if value.form == "ratio" or not is_constant(value.parts[0])]
        if counters and "step" not in statement:
            self._set_counter("step", counters[0])
            statement.marks |= {"unnamed_step"}


def _may_count(value: Value) -> bool:
    if len(value.parts) > 1:
        return bool((value.parts[0] <= value.parts[1]).all())
    changes = np.diff(value.parts[0])
    return bool((changes == stride(value.parts[0])).sum() >= 0.5 * np.count_nonzero(changes))


def _is_outer(outer: Floats, inner: Floats) -> bool:
    """The outer counter stands still while the inner one rises, and then goes up by one."""
    changes = np.diff(outer)
    return (
        bool((changes <= 1).all() and (changes == 0).mean() >= 0.4 and (np.diff(inner)[changes == 0] > 0).mean() > 0.5)
        if len(changes)
        else False
    )
