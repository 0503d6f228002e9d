"""Write a table's column names into its rows, so that they read like any labelled line."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from trainhouse.formats.reading.durations import SLOT
from trainhouse.formats.text.templates import Template
from trainhouse.vocabulary import counter_of, is_only_a_split, kinds, split_of, understand, words

PIPE = r"[|│┃║]"
HEADER_SEPARATORS = (PIPE, r"\t+", r"\s{2,}|\t", r"[,;]", r"\s+", r"\s*[|│┃║]\s*|\s+")
ROW_SEPARATORS = (PIPE, r"[,;]", r"[\s|│┃║]+")
BARE_BAR = re.compile(rf"[^{SLOT[1:-1]}]*{SLOT}%\|")
RULE = re.compile(r"[-=*#]{5}")  # around a title
TUPLE = re.compile(r"\([^\W\d]\w+, ?\w+[,)]")
TITLE_REACH_ROWS = 3


def with_column_names(templates: list[Template]) -> Iterator[Template]:
    """Each row takes the nearest header above it that has as many columns."""
    headers = [template for template in templates if _is_header(template)]
    labels = [t for t in templates if not t.numbers and len(kinds(t.shape, "quantity")) == 1 and len(t.shape) < 50]
    for template in templates:
        is_row = _is_row(template.shape)
        named = [
            (header, shape)
            for header in (headers if is_row or "|" in template.shape else ())
            if not _is_older_message(template, header)
            and (shape := _by_split(template, header) or (is_row and _named_shape(template, header, templates)))
        ]
        if not named:
            yield from _under_labels(template, labels)
            continue
        rows = template.columns["row"]
        above = np.array([_last_before(header.columns["row"], rows) for header, _ in named])
        nearest = np.where(above.max(axis=0) >= -1, above.argmax(axis=0), -1)
        for index in np.unique(nearest):
            part = template.take(nearest == index)
            yield replace(part, shape=named[index][1]) if index >= 0 else part


def _under_labels(template: Template, labels: list[Template]) -> Iterator[Template]:
    """A number alone on its line, or a column of them, takes the label on the line above."""
    if not labels or not re.fullmatch(rf"(?:tensor)?[(\[]*{SLOT}%?[)\]]*", template.shape):
        yield template
        return
    rows = template.columns["row"]
    column_tops = np.maximum.accumulate(np.where(np.diff(rows, prepend=-2) > 1, rows, 0))
    is_left = np.ones(len(rows), bool)
    for label in labels:
        if (is_under := np.isin(column_tops - 1, label.columns["row"])).any():
            yield replace(template.take(is_under), shape=f"{label.shape.strip(':=% ')}: {template.shape}")
            is_left &= ~is_under
    if is_left.any():
        yield template.take(is_left)


def _last_before(header_rows: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.append(header_rows, -2)[np.searchsorted(header_rows, rows) - 1]


def _is_header(template: Template) -> bool:
    # A setting has `=`, a message has a path, and the print of a model has `(loss): CrossEntropyLoss()`.
    if re.search(rf"(?:^|[\s:=|\[]){SLOT}|=|\(\)|^\(\w+\):|\s[.~]*/\w+/", template.shape) or len(template.shape) > 400:
        return False
    named = [word.group for word in words(template.shape) if word.group in ("quantity", "synonym", "counter", "split")]
    return len(named) >= 2


def _is_older_message(template: Template, header: Template) -> bool:
    """A line with words of its own that was printed before there was any table."""
    return template.columns["row"][0] < header.columns["row"][0] and bool(re.search(r"[^\W\d]{3}:", template.shape))


def _is_row(shape: str) -> bool:
    numbers = 0 if BARE_BAR.match(shape) or RULE.match(shape) else len(re.findall(SLOT, shape))
    return numbers >= 2 and len(re.findall(r"[^\W\d_]{3,}", shape)) <= numbers // 3 and not kinds(shape, "quantity")


def _named_shape(row: Template, header: Template, templates: list[Template]) -> str | None:
    shape = re.sub(rf"(?<={SLOT}) (?=%|m?s\b|\(|min\b|sec\b)| ?(±|\+/?-) ?", r"\1", row.shape)
    if TUPLE.search(header.example):  # epoch (val_ndcg, val_hr) (test_ndcg, test_hr)
        shape, header = re.sub(r"[(),]", " ", shape), replace(header, example=re.sub(r"[(),]", " ", header.example))
    for row_separator in ROW_SEPARATORS:
        cells = _cells(shape, row_separator)
        for names in (*_column_names(header.example), _by_alignment(row, header) or []):
            if len(names) == len(cells) > 1 and all(len(name.split()) <= 4 for name in names):
                pairs = zip(_under_title(names, header, templates), cells, strict=True)
                return " | ".join(f"{name}: {cell}" if re.search(SLOT, cell) else cell for name, cell in pairs)
    return None


def _by_split(row: Template, header: Template) -> str | None:
    """Of a table with a row for each metric and a column for each split."""
    metric, *cells = _cells(row.shape, PIPE)
    splits = _cells(header.example, PIPE)[-len(cells) :]  # the corner may be blank
    are_figures = all(re.fullmatch(f"{SLOT}%?|N/A|-", cell) for cell in cells) and re.search(SLOT, "".join(cells))
    if (
        len(cells) == len(splits) > 1
        and are_figures
        and all(map(is_only_a_split, splits))
        and re.match(r"[^\W\d]", metric)
    ):
        pairs = zip(splits, cells, strict=True)
        return " | ".join(f"{split} {metric}: {cell}" for split, cell in pairs if re.match(SLOT, cell))
    return None


def _by_alignment(row: Template, header: Template) -> list[str] | None:
    """The names above the cells of a row that leaves some blank. The first column may be set left or right."""
    names = list(re.finditer(r"\S+(?: \S+)*", header.example))
    cells = list(re.finditer(r"\S+", row.example))
    for shift in (names[0].end() - cells[0].end(), 0):
        above = [
            [n[0] for n in names if n.start() < cell.end() + shift and cell.start() + shift < n.end()] for cell in cells
        ]
        if all(len(found) == 1 for found in above) and len({found[0] for found in above}) == len(cells):
            return [found[0] for found in above]
    return None


def _column_names(header: str) -> Iterator[list[str]]:
    header = header.lstrip("# ")
    for separator in HEADER_SEPARATORS:
        yield _cells(header, separator)
    # With single spaces between columns, a split's name belongs to the word after it.
    names: list[str] = []
    for word in header.replace("|", " ").split():
        is_open = names and all(part.group == "split" for part in words(names[-1]))
        names.append(f"{names.pop()} {word}" if is_open or (names and word[0] in "([") else word)
    yield names


def _cells(text: str, separator: str) -> list[str]:
    return [cell.strip() for cell in re.split(separator, re.sub(f"^{PIPE}|{PIPE}$", "", text).strip())]


def _under_title(names: list[str], header: Template, templates: list[Template]) -> list[str]:
    """Columns named `Train` and `Test` take their quantity from the line above, and two named `Loss` their split."""
    top = header.columns["row"][0]
    for title in (t.shape for t in templates if 0 < top - t.columns["row"][0] <= TITLE_REACH_ROWS and not t.numbers):
        splits = [word.text for word in words(title) if word.group == "split"]
        if len(splits) > 1 and any(names.count(name) == len(splits) for name in names):
            return [
                f"{splits[names[:index].count(name)]} {name}" if names.count(name) == len(splits) else name
                for index, name in enumerate(names)
            ]
        if len(kinds(title, "quantity")) == 1 and not any(understand(name).quantity for name in names):
            quantity = title.strip(":=-#* ")
            return [f"{name} {quantity}" if split_of(name) and not counter_of(name) else name for name in names]
    return names
