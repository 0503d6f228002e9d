"""The stream of a job that has no metrics and no incidents: facts for the run in its other stream."""

from datetime import timedelta

from trainhouse.formats.reading.annotate import annotate
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.records import Reading, Segment, Sidecar
from trainhouse.vocabulary.file_names import STREAM_SUFFIX

OF_THE_END = r"(?i)(?:usage|(?:finish|complet|\bend)ed) (?:at|on)"


def read(log: LogFile) -> Reading:
    """Its few timestamps date the job, but need not span the training."""
    stream = Segment(first_line=1)
    annotate(log.console, Reading([stream]))
    facts = stream.facts.without("started_at", "ended_at", "status", "resumed", "log_folder")
    facts.offer(dated_at=stream.facts.started_at)
    dated = {candidate.line for candidate in facts.evidence if candidate.figure == "dated_at"}
    if (end := facts.dated_at) and dated & set(log.console.matching(OF_THE_END)["line"]):
        facts = facts.without("dated_at")
        start = end - timedelta(seconds=facts.wall_seconds) if facts.wall_seconds else None
        facts.note("end of the job, less its time", min(filter(None, dated)), dated_at=start)
    has_facts = facts.accelerator or facts.dated_at or facts.wall_seconds or stream.parameters
    return Reading(sidecars=[Sidecar(facts, stream.parameters, folder=log.folder)] if has_facts else [])


FORMAT = Format("job_output", Tier.INCIDENTS, lambda log: bool(STREAM_SUFFIX.search(log.name)), read)
