"""A delimited table as cells of text, every row with its physical line.

Ask `table_head(log)` first, which reads only the first lines; `read_table(log)` reads the whole file, once.
"""

import csv
import io
from dataclasses import dataclass, replace

import polars as pl

from trainhouse.errors import RejectedFile
from trainhouse.formats.reading.cells import DecimalMark, decimal_mark, is_stated, parse_dates, parse_numbers
from trainhouse.formats.reading.curves import LINE
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.table_head import COMMENT_MARKS, FIGURE, RULE, TableHead, table_head, with_line_feeds
from trainhouse.records import Reading

WIDTH, FILLED_WIDTH = "_width", "_filled_width"  # of a row: all its cells, and those up to the last that is not empty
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
    faults, header_lines, remarks = [], [], 0
    first = min(names)
    is_header = rows[str(first)].str.strip_chars_start("# \ufeff").eq_missing(head.cells[first])
    if is_header.any():
        is_header &= rows[str(width - 1)].eq_missing(head.cells[width - 1]) & (rows[FILLED_WIDTH] == width)
        header_lines = rows[LINE].filter(is_header).to_list()
        rows = rows.filter(~is_header)
    if len(rows) and rows[LINE][-1] == open_line and not short_rows and _is_cut(rows, width):
        faults.append((open_line, "the file ends inside this row. It is read once it is whole."))
        rows = rows.head(-1)
    ragged = (rows[FILLED_WIDTH] > len(head.cells)) | (rows[WIDTH] < (0 if short_rows else width))
    if ragged.any():
        left_out = rows.filter(ragged, pl.col(FILLED_WIDTH) > 1).select(LINE, WIDTH)
        faults += [(line, _ragged_message(count, head)) for line, count in left_out.iter_rows()]
        remarks = int(ragged.sum()) - len(left_out)
        rows = rows.filter(~ragged)
    cells = pl.DataFrame([rows[LINE], *(rows[str(index)].alias(name) for index, name in names.items())])
    return Table(head, cells, header_lines, faults, remarks, open_line)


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
    body = "".join(with_line_feeds(text).split("\n", head.line)[head.line :])
    del text
    rows = _split_quoted(body, head) if '"' in body else _split_plain(body, head)
    return rows, head.line + 1 + body.count("\n") if is_open else None


def _split_plain(body: str, head: TableHead) -> pl.DataFrame:
    text, separator, width = pl.col("text"), head.separator, len(head.cells)
    cells = [pl.col("cells").struct[index].alias(str(index)) for index in range(width)]
    if any(padding in body for padding in " \t\xa0" if padding != separator):
        cells = [cell.str.strip_chars() for cell in cells]
    is_comment = text.str.contains(f"^(?:{'|'.join(COMMENT_MARKS)})")
    return (
        pl.LazyFrame({"text": pl.Series([body]).str.split("\n").explode()})
        .with_row_index(LINE, head.line + 1)
        .filter(~text.str.contains(RULE), ~is_comment)
        .with_columns(cells=text.str.split_exact(separator, width - 1))
        .select(
            pl.col(LINE).cast(pl.Int64),
            (text.str.count_matches(separator, literal=True) + 1).alias(WIDTH),
            (text.str.strip_chars_end(f"{separator} ").str.count_matches(separator, literal=True) + 1).alias(
                FILLED_WIDTH
            ),
            *(pl.when(cell != "").then(cell) for cell in cells),
        )
        .collect()
    )


def _split_quoted(body: str, head: TableHead) -> pl.DataFrame:
    """The standard library reads these, since it alone tells on which line a row with a line break in it began."""
    reader = csv.reader(io.StringIO(body), delimiter=head.separator, skipinitialspace=True)
    width, rows, line = len(head.cells), [], head.line + 1
    try:
        for row in reader:
            cells = [cell.strip() or None for cell in row]
            if any(cells) and not row[0].startswith(COMMENT_MARKS):
                filled_width = max(index for index, cell in enumerate(cells, start=1) if cell)
                rows.append([line, len(cells), filled_width, *cells[:width], *[None] * (width - len(cells))])
            line = head.line + 1 + reader.line_num
    except csv.Error as error:
        raise RejectedFile(f"this row cannot be split into cells ({error}). Close its quotation mark.", line) from error
    counts = dict.fromkeys((LINE, WIDTH, FILLED_WIDTH), pl.Int64)
    return pl.DataFrame(rows, schema=counts | dict.fromkeys(map(str, range(width)), pl.String), orient="row")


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
