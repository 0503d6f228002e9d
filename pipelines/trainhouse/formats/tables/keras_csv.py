"""The file of Keras's CSVLogger: `epoch` from 0, then the metrics in alphabetical order."""

from trainhouse.formats.reading.delimited import read_table
from trainhouse.formats.reading.epoch_table import epoch_tellings, first_logged_epoch, numeric_records
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.table_head import table_head
from trainhouse.formats.reading.time_columns import mark_timers
from trainhouse.records import Reading
from trainhouse.vocabulary import counter_of, understand


def recognises(log: LogFile) -> bool:
    head = table_head(log)
    if head is None or head.cells[0].lower() != "epoch":
        return False
    # A table that counts from 1 is someone's own.
    return _are_keras_metrics(head.names[1:]) and first_logged_epoch(head) not in (None, 1)


def _are_keras_metrics(names: list[str]) -> bool:
    training = [name for name in names if not name.lower().startswith("val_")]
    lower = [name.lower() for name in names]
    return (
        "loss" in lower
        and training in (sorted(training), sorted(training, key=str.lower))
        and all(name.removeprefix("val_") in lower for name in lower)
        and not any(understand(name).split or counter_of(name) for name in training)
    )


def read(log: LogFile) -> Reading:
    table = read_table(log)
    if table.is_mostly_text:
        return Reading()
    tellings = epoch_tellings(numeric_records(table), first_epoch=0)
    for telling in tellings:
        mark_timers(telling.curves)
    return table.report_faults(Reading(tellings))


FORMAT = Format("keras_csv", Tier.STRUCTURED, recognises, read)
