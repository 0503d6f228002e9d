"""A home-made CSV or TSV log: a header, then one row for each epoch or step."""

from trainhouse.formats.inferred.records import may_be_training_log, read_records
from trainhouse.formats.reading.delimited import read_table
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.table_head import table_head
from trainhouse.records import Reading


def recognises(log: LogFile) -> bool:
    head = table_head(log)
    return head is not None and bool(head.rows) and may_be_training_log(head.names)


def read(log: LogFile) -> Reading:
    table = read_table(log)
    tellings = read_records(table.cells, decimal_mark=table.decimal_mark)
    return table.report_faults(Reading(tellings)) if tellings else Reading()


FORMAT = Format("inferred_table", Tier.INFERRED, recognises, read)
