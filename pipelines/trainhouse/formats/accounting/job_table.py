"""A plain table of jobs: a cloud bill, or the export of another scheduler."""

import re
from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from trainhouse.errors import RejectedFile
from trainhouse.formats.accounting.allocations import Allocation, from_tres
from trainhouse.formats.accounting.job_cells import JobCells, Row, state_word, times
from trainhouse.formats.reading.curves import LINE
from trainhouse.formats.reading.delimited import Table, read_table
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.table_head import table_head
from trainhouse.records import Job, Reading

ELAPSED = r"(?:elapsed|duration|runtime|walltime|wall|billed|billable)(?:time)?(?:in)?"
CURRENCY = r"(?:in)?(?:usd|dollars|eur|gbp|jpy|cny|chf|cad|aud|inr)"
# Header spellings in lower case, with `$` as usd and without other punctuation. For each field, the best first.
SPELLINGS = {
    "job_id": (r"(?:slurm|training)?job(?:id|number|no)?", r"(?:lineitem)?(?:resource|instance|pod)id"),
    "job_name": (r"(?:training)?jobname", r"(?:resource|instance|pod)?name"),
    "cost": (
        rf"(?:amount)?billed(?:cost|amount)?(?:{CURRENCY})?",
        rf"(?:lineitem)?(?:total|net|unblended|pretax)?(?:cost|charge|spend)s?(?:{CURRENCY}|inbillingcurrency)?",
        rf"(?:amount|total)?{CURRENCY}|amount|price{CURRENCY}",
    ),
    "currency": (r"(?:lineitem|billing)?currency(?:code)?",),
    "owner": (r"owner|user(?:name|id)?|submittedby|createdby",),
    "cluster": (r"cluster(?:name)?", r"provider(?:name)?|cloud"),
    "experiment": (r"experiment(?:name)?", r"project(?:name)?"),
    "state": (r"(?:job)?(?:state|status)",),
    "start": (
        r"(?:lineitem)?(?:usage|job|chargeperiod)?(?:start|started|begin)(?:at|time|date)?(?:utc)?",
        r"(?:usage)?date|day",
    ),
    "end": (
        r"(?:lineitem)?(?:usage|job|chargeperiod)?(?:end|ended|finish|finished|stop|stopped)(?:at|time|date)?(?:utc)?",
    ),
    "seconds": (rf"{ELAPSED}(?:s|secs?|seconds|raw)|seconds",),
    "minutes": (rf"{ELAPSED}(?:mins?|minutes)|minutes",),
    "hours": (rf"{ELAPSED}(?:h|hrs?|hours)|hours",),
    "duration": (r"elapsed|duration|runtime|walltime",),
    "accelerator": (r"(?:gpu|accelerator)(?:type|model|name)", r"gpu|accelerator"),
    "accelerator_count": (r"(?:n|num|numberof|total)?(?:gpus|accelerators)|(?:gpu|accelerator)count|n(?:um)?gpu",),
    "node_count": (r"(?:n|num)?nodes|(?:node|instance)count",),
    "instance_type": (r"(?:product)?(?:instance|machine)type|vmsize|instance",),
    "tres": (r"alloctres",),
}
PATTERNS = {field: [re.compile(spelling) for spelling in spellings] for field, spellings in SPELLINGS.items()}
UNIT_SECONDS = {"seconds": 1, "duration": 1, "minutes": 60, "hours": 3600}
OTHER_CURRENCY = r"(?i)[€£¥₹]|(?:^|[^a-z])(?:eur|gbp|jpy|cny|chf|cad|aud|inr)(?:$|[^a-z])"
SUM_ROW = re.compile(r"(?:grand |sub)?totals?:?|sum", re.IGNORECASE)
TEXT_FIELDS = ("job_id", "job_name", "owner", "cluster", "experiment", "instance_type")
WAITING = ("PENDING", "QUEUED", "SUBMITTED")


def _columns(names: Iterable[str]) -> dict[str, str]:
    plain = {re.sub(r"[^a-z0-9]", "", name.lower().replace("$", "usd")): name for name in names}
    columns = {}
    for field, patterns in PATTERNS.items():
        if found := next((plain[name] for pattern in patterns for name in plain if pattern.fullmatch(name)), None):
            columns[field] = found
    if "job_id" not in columns and "job" in columns.get("job_name", "").lower():
        columns["job_id"] = columns["job_name"]
    return columns


def is_job_table(names: list[str]) -> bool:
    """It names jobs, and their cost or else their GPUs and time."""
    if not re.search("job|resource|instance|pod", " ".join(names).lower()):
        return False
    columns = _columns(names)
    if "job_id" not in columns or (columns["job_id"].lower() == "job" and not {"start", "accelerator"} & {*columns}):
        return False  # in a data set, `job` is an occupation
    states_use = "accelerator_count" in columns and "start" in columns and bool({"end", *UNIT_SECONDS} & {*columns})
    return "cost" in columns or states_use


def recognises(log: LogFile) -> bool:
    head = table_head(log)
    return head is not None and is_job_table(head.names)


def read(log: LogFile) -> Reading:
    table = read_table(log)
    columns = _columns(table.names)
    _require_dollars(table, columns)
    if "accelerator" in columns and table.cells[columns["accelerator"]].str.contains(r"^\d\d?$").all():
        columns.setdefault("accelerator_count", columns.pop("accelerator"))
    job_id = table.cells[columns["job_id"]]
    is_step = job_id.str.contains(r"^[\d_+]+\.(?:batch|extern)$" + (r"|^[\d_+]+\.\d" if "tres" in columns else ""))
    table = replace(table, cells=table.cells.filter(~is_step.fill_null(False)))
    distinct = table.cells.unique(table.names, maintain_order=True)
    copies = len(table.cells) - len(distinct)
    cells = JobCells(replace(table, cells=distinct), columns)
    cells.dates("start", "end")
    cells.numbers("cost", "seconds", "minutes", "hours", "accelerator_count", "node_count")
    if (
        {"start", "end"} <= {*columns}
        and "duration" in columns
        and not _holds_clock_times(distinct[columns["duration"]])
    ):
        cells.values = cells.values.drop("duration")  # its unit is not stated, and start and end say the same
    else:
        cells.durations("duration")
    note = f"{copies} row(s) repeat another in every cell and were counted once." if copies else None
    return cells.reading(_with_line_items_summed(cells.jobs(_job)), note)


def _holds_clock_times(cells: pl.Series) -> bool:
    return bool(cells.str.contains(r":\d\d:").all())


def _require_dollars(table: Table, columns: dict[str, str]) -> None:
    if "cost" not in columns:
        return
    remedy = "Costs are kept in US dollars: convert them, and head the column cost_usd."
    if pl.Series([columns["cost"]]).str.contains(OTHER_CURRENCY).any():
        raise RejectedFile(f"column {columns['cost']!r} is in another currency. {remedy}", table.head.line)
    stated = table.cells[columns["cost"]]
    is_foreign = stated.str.contains(OTHER_CURRENCY)
    if "currency" in columns and "usd" not in columns["cost"].lower() and not is_foreign.any():
        stated = table.cells[columns["currency"]]
        is_foreign = ~stated.str.contains(r"(?i)^(?:usd|(?:us)?\$)$")
    if len(rows := is_foreign.arg_true()):
        raise RejectedFile(f"{stated[rows[0]]!r} is another currency. {remedy}", table.cells[LINE][rows[0]])


def _job(row: Row) -> Job | None:
    state = state_word(row.get("state"))
    if any(isinstance(cell, str) and SUM_ROW.fullmatch(cell) for cell in (row["job_id"], row.get("job_name"))):
        return None
    if state in WAITING and not row.get("cost"):
        return None
    if row["job_id"] is None:
        raise ValueError("this row has no job id. Give it one, or delete it if it is a sum of other rows.")
    elapsed = next((row[unit] * seconds for unit, seconds in UNIT_SECONDS.items() if row.get(unit) is not None), None)
    allocation = from_tres(row["tres"]) if row.get("tres") else Allocation()
    stated: Row = {field: row.get(field) for field in TEXT_FIELDS}
    return Job(
        **stated,
        line=row[LINE],
        state=state,
        billed_usd=row.get("cost"),
        **times(row.get("start"), row.get("end"), elapsed),
        accelerator=row.get("accelerator", allocation.accelerator),
        accelerator_count=row.get("accelerator_count", allocation.accelerator_count),
        node_count=row.get("node_count", allocation.node_count),
    )


def _with_line_items_summed(items: Iterable[Job]) -> list[Job]:
    """A bill has several rows for one job and time: compute, disk, a credit. Its hours count once, its dollars add."""
    jobs: dict[tuple[object, ...], Job] = {}
    for item in items:
        job = jobs.setdefault((item.job_id, item.cluster, item.started_at), item)
        if job is not item:
            if job.billed_usd is not None and item.billed_usd is not None:
                job.billed_usd += item.billed_usd
            for field, value in item:
                if getattr(job, field) is None:
                    setattr(job, field, value)
    return list(jobs.values())


FORMAT = Format("job_table", Tier.STRUCTURED, recognises, read)
