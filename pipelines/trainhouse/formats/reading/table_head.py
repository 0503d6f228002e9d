"""Find a delimited table's separator and header in the first lines of a file, without reading the rest."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from trainhouse.formats.reading.logfile import LogFile

SEPARATORS = "\t;|,"  # on a tie the first wins: commas also occur inside cells
LINES_SEARCHED = 60
MOST_TITLE_LINES = 5
LONGEST_LINE = 32_000
FIGURE = re.compile(r"[-+−$€£(]*\s?[.,]?\d[\d.,:/\sT+-]*(?:[eE][-+]?\d+)?\s?[%$€£)]?|(?i:nan|-?inf)")
UNIT = re.compile(r"[(\[]?(?:[-%$#]|m?s|secs?|seconds|mins?|minutes|h|hours|[kmg]i?b|usd|utc)?[)\]]?", re.IGNORECASE)
PRINTED = re.compile(r"[:=] +-?\d+\.\d")
NO_NAME = re.compile(rf"[\t;|]|{PRINTED.pattern}")
SHELL_PROMPT = re.compile(r"\A\[[\w.-]+@[^\]\n]+\][$#] [^\r\n]*")  # above output that was copied from a terminal
COMMENT_MARKS = ("#", "//")
RULE = r"^[-=+:|,;\s]*$"  # also an empty row, with or without its separators

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class TableHead:
    separator: str
    line: int
    cells: tuple[str, ...]
    """The header as written, with an empty text for a column that has no name."""
    rows: tuple[tuple[str, ...], ...]
    """The first rows below it, to judge a table by."""

    @property
    def names(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    def column(self, name: str) -> list[str]:
        """The first cells of the column with this name, in any letter case."""
        index = [cell.lower() for cell in self.cells].index(name)
        return [row[index] for row in self.rows if index < len(row)]


def table_head(log: LogFile) -> TableHead | None:
    """None when the file does not begin like a table. Cheap enough for `recognises`."""
    return log.parsed(_find_head)


def is_plain_table(log: LogFile) -> bool:
    """A header, then row after row of bare figures: a file that is no console output, whatever its columns say."""
    head = table_head(log)
    if head is None or head.line > MOST_TITLE_LINES:
        return False
    *lines, rest = with_line_feeds(log.head_text).split("\n", LINES_SEARCHED)
    if PRINTED.search(rest) and any(PRINTED.search(line) and head.separator not in line for line in rest.split("\n")):
        return False  # such as a model's layers, above its training
    below = [*lines, rest][head.line : LINES_SEARCHED]
    whole = [row for row in head.rows if len(row) == len(head.cells) and any(map(FIGURE.fullmatch, row))]
    return len(whole) > 0.8 * sum(not re.match(RULE, line) for line in below)


def with_line_feeds(text: str) -> str:
    """CR CR LF is one line end, as `csv.writer` leaves it on Windows; a lone CR is one where there is no LF."""
    if "\r" not in text:
        return text
    return text.replace("\r", "" if "\n" in text else "\n")


def _find_head(log: LogFile) -> TableHead | None:
    text = SHELL_PROMPT.sub("", log.head_text)
    if text.lstrip()[:1] in ("{", "[", "<", ""):
        return None
    lines = with_line_feeds(text).split("\n", LINES_SEARCHED)[:LINES_SEARCHED]
    declared = re.fullmatch(r'"?sep=(.)"?[,;\s]*', lines[0], re.IGNORECASE)
    best, best_score = None, 0
    for separator in declared[1] if declared else SEPARATORS:
        may_have_names = separator in text and any(separator in line and not PRINTED.search(line) for line in lines)
        rows = _with_units_joined(_split(lines, separator)) if may_have_names else []
        header = _header(rows)
        if header is None:
            continue
        line, cells = header
        below = [tuple(row) for row_line, row in rows if row_line > line]
        score = (1 + sum(len(row) == len(cells) for row in below)) * len(cells)
        if score > best_score:
            best, best_score = TableHead(separator, line, (cells[0].lstrip("# "), *cells[1:]), tuple(below)), score
    return best


def _split(lines: list[str], separator: str) -> list[Row]:
    rows = []
    for number, line in enumerate(lines, start=1):
        if separator in line and len(line) < LONGEST_LINE and not re.match(RULE, line):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            rows.append((number, [cell.strip() for cell in cells]))
    return rows


def _with_units_joined(rows: list[Row]) -> list[Row]:
    """A row of units below the names becomes part of them: `time` over `min` is `time (min)`."""
    for index, ((_, names), (line, units)) in enumerate(pairwise(rows[: MOST_TITLE_LINES + 2])):
        is_units = len(units) == len(names) and all(UNIT.fullmatch(unit) for unit in units)
        if is_units and all(map(_may_be_name, names)):
            bare = (unit.strip("()[]-") for unit in units)
            joined = [
                f"{name} ({unit})" if unit and not name.endswith(")") else name
                for name, unit in zip(names, bare, strict=True)
            ]
            return [*rows[:index], (line, joined), *rows[index + 2 :]]
    return rows


def _header(rows: list[Row]) -> Row | None:
    """The first row of words with figures below it, else the fullest row of words that is as wide as most rows."""
    if not rows:
        return None
    usual_width = Counter(len(cells) for _, cells in reversed(rows)).most_common(1)[0][0]
    candidates = []
    for (line, cells), (_, below) in zip(rows, [*rows[1:], (0, [])], strict=True):
        if _filled(cells) < 2 or not all(map(_may_be_name, cells)):
            continue
        figures_below = sum(bool(FIGURE.fullmatch(cell)) for cell in below)
        if len(below) == len(cells) and figures_below > _filled(below) / 2:
            return line, cells
        if not cells[0].startswith(COMMENT_MARKS):
            candidates.append((line, cells))
    return max(candidates, key=lambda row: (len(row[1]) >= usual_width, _filled(row[1])), default=None)


def _may_be_name(cell: str) -> bool:
    """Not a figure, not several cells, and not a printed `loss: 0.25`."""
    return not NO_NAME.search(cell) and not FIGURE.fullmatch(cell)


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")
