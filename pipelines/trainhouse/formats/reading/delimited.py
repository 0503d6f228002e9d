"""A delimited table as cells of text, every row with its physical line.

Ask `table_head(log)` first, which reads only the first lines; `read_table(log)` reads the whole file, once.
"""

from dataclasses import dataclass, replace

import polars as pl

from trainhouse.errors import RejectedFile
from trainhouse.formats.reading.cells import DecimalMark, decimal_mark, is_stated, parse_dates, parse_numbers
from trainhouse.formats.reading.curves import LINE
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.table_head import FIGURE, TableHead, table_head, with_line_feeds
from trainhouse.formats.reading.table_rows import FILLED_WIDTH, WIDTH, split_rows
from trainhouse.records import Reading

ROWS_COMPARED_WITH_THE_LAST = 50
FEW_REMARKS = 5


@dataclass(frozen=True)
class Table:
    head: TableHead
    cells: pl.DataFrame
    """`LINE`, then each named column as stripped text; an empty cell is null."""
    header_lines: list[int]
    """Where the header is printed again."""
    faults: list[tuple[int, str]]
    """The line and the cause for each row that was left out."""
    remarks: int = 0
    """How many lines hold text with no separator."""
    open_line: int | None = None
    """The last line, when no line end follows it."""

    @property
    def is_mostly_text(self) -> bool:
        """True for console output that merely begins with something like a table."""
        return self.remarks > max(len(self.cells), FEW_REMARKS)

    @property
    def names(self) -> list[str]:
        return self.cells.columns[1:]

    @property
    def decimal_mark(self) -> DecimalMark | None:
        mark = decimal_mark(cell for row in self.head.rows for cell in row)
        return mark or ("." if self.head.separator == "," else None)

    def numbers(self, name: str) -> pl.Series:
        """Floats. A cell that holds something else rejects the file."""
        return self.checked(parse_numbers(self.cells[name], self.cells[LINE], self.decimal_mark), "number")

    def dates(self, name: str) -> pl.Series:
        """Datetimes. A cell that holds something else, or a date such as 01/02/2024, rejects the file."""
        neighbours = (cell for row in self.head.rows for cell in row)
        return self.checked(parse_dates(self.cells[name], self.cells[LINE], neighbours), "date")

    def checked(self, values: pl.Series, kind: str) -> pl.Series:
        """The values read from a column, unless a cell that states something gave none."""
        cells = self.cells[values.name]
        if values.null_count() > cells.null_count() and len(bad := (values.is_null() & is_stated(cells)).arg_true()):
            raise RejectedFile(
                f"{cells[bad[0]]!r} in column {cells.name!r} is no {kind}. Correct the cell or leave it empty.",
                self.cells[LINE][bad[0]],
            )
        return values

    def report_faults(self, reading: Reading) -> Reading:
        """Mark a reading of this table as partial if rows were left out; reject the file if nothing else is left."""
        if not self.faults:
            return reading
        line, cause = min(self.faults)
        if not reading:
            raise RejectedFile(cause, line)
        count = f" In all, {len(self.faults)} rows were left out." if len(self.faults) > 1 else ""
        return replace(reading, partial=True, message=f"line {line}: {cause}{count}")


def read_table(log: LogFile, *, short_rows: bool = False) -> Table:
    """The table whose head `table_head` found. With `short_rows`, a row may leave out its last cells."""
    head = table_head(log)
    if head is None:
        raise RejectedFile("no header was found. Name the columns in the first row, separated by commas or tabs.")
    rows, open_line = log.parsed(_rows)
    names = _column_names(head)
    width = max(names) + 1
    faults, remarks = [], 0
    header_lines, changed_line = _later_headers(rows, head)
    if changed_line:
        cause = f"the header differs from that on line {head.line}, so the rows from here on were not read."
        faults.append((changed_line, f"{cause} Move them, with their header, to a file of their own."))
        rows = rows.filter(pl.col(LINE) < changed_line)
    if header_lines:
        rows = rows.filter(~pl.col(LINE).is_in(header_lines))
    if len(rows) and rows[LINE][-1] == open_line and not short_rows and _is_cut(rows, width):
        faults.append((rows[LINE][-1], "the file ends inside this row. It is read once it is whole."))
        rows = rows.head(-1)
    least_width = 0 if short_rows else width
    ragged = (rows[FILLED_WIDTH].to_numpy() > len(head.cells)) | (rows[WIDTH].to_numpy() < least_width)
    if ragged.any():
        left_out = rows.filter(ragged).filter(pl.col(FILLED_WIDTH) > 1).select(LINE, WIDTH)
        faults += [(line, _ragged_message(count, head)) for line, count in left_out.iter_rows()]
        remarks = int(ragged.sum()) - len(left_out)
        rows = rows.filter(~ragged)
    cells = pl.DataFrame([rows[LINE], *(rows[str(index)].alias(name) for index, name in names.items())])
    return Table(head, cells, header_lines, faults, remarks, open_line)


def _later_headers(rows: pl.DataFrame, head: TableHead) -> tuple[list[int], int | None]:
    """The lines that repeat the header, and the first that names other columns."""
    names = [cell.lower() for cell in head.cells]
    first = rows[str(names.index(head.names[0].lower()))]
    repeats: list[int] = []
    if first.cast(pl.Float64, strict=False).null_count() == first.null_count():
        return repeats, None
    candidates = first.str.contains_any(head.names[:20], ascii_case_insensitive=True)
    for line, _, filled_width, *row in rows.filter(candidates).iter_rows() if candidates.any() else ():
        cells = [(cell or "").lstrip("# \ufeff").lower() for cell in row]
        if cells == names and filled_width <= len(names):
            repeats.append(line)
        elif len(set(cells) & set(names) - {""}) > 1 and not any(map(FIGURE.fullmatch, cells)):
            return repeats, line
    return repeats, None


def _ragged_message(count: int, head: TableHead) -> str:
    return (
        f"this row has {count} values, but the header on line {head.line} names {len(head.names)} columns. "
        "Correct it, or move rows with other columns to a file with its own header."
    )


def _column_names(head: TableHead) -> dict[int, str]:
    """By position. Columns with no name, such as a data frame's index, are left out; a second `loss` is `loss.1`."""
    names: dict[int, str] = {}
    taken = {LINE, "*"}  # polars takes `*` and `^...$` for patterns
    for index, cell in enumerate(head.cells):
        cell = cell.removeprefix("^")
        name, copies = cell, 0
        while name in taken:
            copies += 1
            name = f"{cell}.{copies}"
        if name:
            names[index] = name
            taken.add(name)
    return names


def _rows(log: LogFile) -> tuple[pl.DataFrame, int | None]:
    """The rows below the header, with columns by position, and the last line if no line end follows it."""
    head = table_head(log)
    assert head is not None
    text = log.text()
    is_open = not text.endswith(("\n", "\r"))
    text = with_line_feeds(text)
    return split_rows(text, head), text.count("\n") + 1 if is_open else None


def _is_cut(rows: pl.DataFrame, width: int) -> bool:
    """Whether a last row with no line end lacks cells, or digits that every row before it has."""
    if rows[WIDTH][-1] != width:
        return bool(rows[WIDTH][-1] < width)
    *earlier, last = rows[str(width - 1)].tail(ROWS_COMPARED_WITH_THE_LAST).to_list()
    if len(earlier) < 2 or not all(cell and FIGURE.fullmatch(cell) for cell in earlier):
        return False
    if not last or last[-1] in "eE-+.":
        return True
    if all("e" in cell.lower() for cell in earlier[-2:]) and "e" not in last.lower():
        return last.strip("0.") != "" and not last.startswith("0")
    decimals, last_decimals = {len(cell.partition(".")[2]) for cell in earlier}, len(last.partition(".")[2])
    # Floats printed in full differ in length by a few digits; those printed to a fixed precision do not.
    return "e" not in last.lower() and last_decimals < min(decimals) - (0 if len(decimals) == 1 else 4)
