"""The stream of a job that has no metrics and no incidents: facts for the run in its other stream."""

import re

from trainhouse.formats.reading.annotate import annotate
from trainhouse.formats.reading.format import Format, Tier
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.records import Reading, Segment, Sidecar

STREAM = re.compile(r"\.(?:(?:std)?(?:out|err)|[oe]\d+)$")


def read(log: LogFile) -> Reading:
    """Its few timestamps date the job, but need not span the training."""
    stream = Segment(first_line=1)
    annotate(log.console, Reading([stream]))
    facts = stream.facts.without("started_at", "ended_at", "status", "resumed", "log_folder")
    facts.offer(dated_at=stream.facts.started_at)
    has_facts = facts.accelerator or facts.dated_at or facts.wall_seconds or stream.parameters
    return Reading(sidecars=[Sidecar(facts, stream.parameters, folder=log.folder)] if has_facts else [])


FORMAT = Format("job_output", Tier.INCIDENTS, lambda log: bool(STREAM.search(log.name)), read)
