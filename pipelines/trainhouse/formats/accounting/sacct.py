"""Slurm's `sacct` output as text: `-P`, `-p`, or the default columns of fixed width. Any fields, in any order."""

import re
from dataclasses import replace

import polars as pl

from trainhouse.formats.accounting.allocations import Allocation, forget_counts_if_untracked, from_gres, from_tres
from trainhouse.formats.accounting.job_cells import JobCells, Row, state_word, times
from trainhouse.formats.accounting.job_table import is_job_table
from trainhouse.formats.reading.curves import LINE
from trainhouse.formats.reading.delimited import Table, read_table
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.table_head import TableHead, table_head, with_line_feeds
from trainhouse.records import Job, Reading

IDS = {"jobid", "jobidraw"}
FIELDS = IDS | {
    *("jobname", "user", "cluster", "state", "submit", "start", "end", "elapsed", "elapsedraw"),
    *("nnodes", "allocnodes", "nodelist", "alloctres", "allocgres", "reqtres", "workdir"),
}
ONLY_SLURM_HAS = {"alloctres", "allocgres", "reqtres", "elapsedraw", "jobidraw", "nnodes", "alloccpus", "exitcode"}
JOB_ID = re.compile(r"\d+(?:[_+]\d+)?")  # also an array task, and a component of a heterogeneous job
STEP_OR_WAITING_TASKS = r"^\d+(?:[_+]\d+)?\.|^\d+_\["
ID_HEADER = re.compile(r"job[ _]?id", re.IGNORECASE)
NEVER_RAN = ("PENDING", "REVOKED")
FIXED_HEADER = re.compile(r"\A(?:.*\n){0,3}?(?P<names>.*\bJobID(?:Raw)?\b.*)\n(?P<rule>-+(?: -+)+) *\n")
TRES_REMEDY = "Export again with `sacct --parsable2`, which cuts nothing short."


def recognises(log: LogFile) -> bool:
    if not ID_HEADER.search(log.head_text, 0, 4096):
        return False
    head = table_head(log)
    return _fixed_header(log.head_text[:4096]) is not None or (head is not None and _is_sacct_header(head))


def _is_sacct_header(head: TableHead) -> bool:
    names = set(map(_field, head.names))
    is_spelled_so = "JobID" in head.names and (head.separator == "|" or len(names & FIELDS) > 2)
    is_slurm = is_spelled_so or bool(names & ONLY_SLURM_HAS) or {"elapsed", "state"} <= names
    return bool(names & IDS) and is_slurm and not is_job_table(head.names)


def _field(name: str) -> str:
    return re.sub("[ _]", "", name.lower())


def _fixed_header(text: str) -> re.Match[str] | None:
    return FIXED_HEADER.match(with_line_feeds(text))


def read(log: LogFile) -> Reading:
    table = _fixed_width_table(log) if _fixed_header(log.head_text[:4096]) else read_table(log)
    if table.is_mostly_text:
        return Reading()
    columns = {_field(name): name for name in table.names if _field(name) in FIELDS}
    is_no_job = pl.any_horizontal(
        table.cells[columns[name]].str.contains(STEP_OR_WAITING_TASKS) for name in IDS & {*columns}
    )
    cells = JobCells(replace(table, cells=table.cells.filter(~is_no_job.fill_null(False))), columns)
    cells.dates("submit", "start", "end")
    cells.durations("elapsed")
    cells.numbers("elapsedraw")
    jobs = list(cells.jobs(lambda row: _job(row, is_open=row[LINE] == table.open_line, last_field=table.names[-1])))
    note = forget_counts_if_untracked(jobs)
    if not note and not {"alloctres", "allocgres"} & {*columns}:
        note = "GPU counts are those requested, which a job can exceed. Export AllocTRES for those allocated."
    return cells.reading(jobs, note)


def _job(row: Row, *, is_open: bool, last_field: str) -> Job | None:
    job_id = row.get("jobid") or row.get("jobidraw") or ""
    if not JOB_ID.fullmatch(job_id):
        raise ValueError(f"{job_id!r} is no Slurm job id. {TRES_REMEDY}")
    elapsed = row["elapsedraw"] if row.get("elapsedraw") is not None else row.get("elapsed")
    state = state_word(row.get("state"))
    if not _has_started(row, state, elapsed):
        return None
    allocation = _allocation(row)
    if is_open and last_field.lower().endswith("tres") and allocation.node_count is None:
        raise ValueError("the file ends inside this row. It is read once it is whole.")
    return Job(
        line=row[LINE],
        job_id=job_id,
        raw_job_id=_whole(row.get("jobidraw")),
        job_name=_whole(row.get("jobname")),
        cluster=_whole(row.get("cluster")),
        owner=_whole(row.get("user")),
        work_dir=_whole(row.get("workdir")),
        state=state,
        submitted_at=row.get("submit"),
        **times(row.get("start"), row.get("end"), elapsed),
        node_count=allocation.node_count or _node_count(row.get("nnodes") or row.get("allocnodes")),
        accelerator=allocation.accelerator,
        accelerator_count=allocation.accelerator_count,
    )


def _has_started(row: Row, state: str | None, elapsed: float | None) -> bool:
    if state in NEVER_RAN or (row.get("nodelist") or "").startswith("None"):
        return False
    if "start" in row and row["start"] is None:
        return bool(elapsed)
    # Older versions give a job that was cancelled while it waited the time of that as both start and end.
    took_no_time = elapsed == 0 or (elapsed is None and "start" in row and row["start"] == row.get("end"))
    return not (state == "CANCELLED" and took_no_time and not row.get("alloctres"))


def _allocation(row: Row) -> Allocation:
    field = "alloctres" if {"alloctres", "allocgres"} & row.keys() else "reqtres"
    try:
        allocation = from_tres(row[field]) if row.get(field) else Allocation()
    except ValueError as error:
        raise ValueError(f"the resources {row[field]!r} are cut short or malformed: {error}. {TRES_REMEDY}") from error
    if "allocgres" in row and not allocation.accelerator_count:
        if (row["allocgres"] or "").endswith("+"):
            raise ValueError(f"the resources {row['allocgres']!r} are cut short. {TRES_REMEDY}")
        return replace(from_gres(row["allocgres"] or ""), node_count=allocation.node_count)
    return allocation


def _node_count(text: str | None) -> int | None:
    return int(text) if text and text.isdecimal() else None


def _whole(text: str | None) -> str | None:
    """A narrow column ends what it cuts short with `+`."""
    return None if text is None or (text.endswith("+") and not text.endswith("++")) else text


def _fixed_width_table(log: LogFile) -> Table:
    """The dashes below the header give each column's place."""
    text = with_line_feeds(log.text())
    header = FIXED_HEADER.match(text)
    assert header is not None
    header_line = text.count("\n", 0, header.start("names")) + 1
    spans = {
        header["names"][slice(*dashes.span())].strip(): dashes.span() for dashes in re.finditer("-+", header["rule"])
    }
    row = pl.col("text")
    rows = (
        pl.DataFrame({"text": text[header.end() :].split("\n")})
        .with_row_index(LINE, header_line + 2)
        .filter(~row.str.contains(r"^[-\s]*$"), row.str.strip_chars() != header["names"].strip())
    )
    is_aligned = pl.all_horizontal(row.str.slice(end, 1).is_in(["", " "]) for _, end in spans.values())
    cells = {
        name: row.str.slice(start, end - start).str.strip_chars().replace("", None)
        for name, (start, end) in spans.items()
        if name
    }
    strays = rows.filter(~is_aligned)[LINE].to_list()
    faults = [
        (line, f"this row does not line up with the header on line {header_line}. {TRES_REMEDY}") for line in strays
    ]
    head = TableHead(" ", header_line, tuple(spans), ())
    open_line = None if text.endswith("\n") else text.count("\n") + 1
    return Table(head, rows.filter(is_aligned).select(LINE, **cells), [], faults, len(strays), open_line)


FORMAT = Format("sacct", Tier.STRUCTURED, recognises, read)
