"""A home-made CSV or TSV log: a header, then one row for each epoch or step."""

import polars as pl

from trainhouse.formats.inferred.chart_export import tensorboard_tag, with_wandb_runs_in_rows
from trainhouse.formats.inferred.columns import read_records
from trainhouse.formats.inferred.file_labels import labels_by_file
from trainhouse.formats.json_files.record_columns import Records
from trainhouse.formats.json_files.trainer_records import trainer_segments
from trainhouse.formats.reading.annotate import annotate
from trainhouse.formats.reading.cells import parse_numbers
from trainhouse.formats.reading.curves import LINE
from trainhouse.formats.reading.delimited import Table, read_table
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.table_head import table_head
from trainhouse.interpret.splits import split_of_path
from trainhouse.interpret.statements import Context
from trainhouse.interpret.tables import may_be_a_history
from trainhouse.records import Reading, Segment

TRAINER_COLUMNS = {"loss", "step", "epoch"}
TRAINER_TIMERS = {"eval_runtime", "train_runtime"}

TITLE_LINES = 4  # a title, an empty line, the header and a rule


def recognises(log: LogFile) -> bool:
    head = table_head(log)
    if head is None or not head.rows:
        return False
    return may_be_a_history([*head.names, *_labels(head.names, log).values()])


def _labels(names: list[str], log: LogFile) -> dict[str, str]:
    """For the columns that only the file's name explains."""
    tag = tensorboard_tag(names, log.name)
    return {names[-1]: tag} if tag else labels_by_file(names, log.location)


def read(log: LogFile) -> Reading:
    table = read_table(log)
    segments = [] if table.is_mostly_text else _segments(table, log)
    reading = table.report_faults(Reading(segments)) if segments else Reading()
    if segments and table.cells[LINE][0] > TITLE_LINES:  # a console, which says more than its table
        annotate(log.console, reading)
    return reading


def _segments(table: Table, log: LogFile) -> list[Segment]:
    cells, mark = table.cells, table.decimal_mark
    if TRAINER_COLUMNS.issubset(table.names) and TRAINER_TIMERS.intersection(table.names):
        # Hugging Face's `log_history`, saved through a data frame.
        numbers = (parse_numbers(cells[name], cells[LINE], mark) for name in table.names)
        return trainer_segments(Records.from_frame(pl.DataFrame([cells[LINE], *numbers])))
    cells = cells.rename(_labels(table.names, log))
    return read_records(with_wandb_runs_in_rows(cells), Context(split=split_of_path(log.location)), mark)


FORMAT = Format("inferred_table", Tier.INFERRED, recognises, read)
