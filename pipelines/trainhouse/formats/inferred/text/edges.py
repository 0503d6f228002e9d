"""Time a launch that has no clock from the dates around it: `Start time: ...` and `Training finished at ...`."""

import re

import numpy as np

from trainhouse.formats.inferred.text.statements import Statement
from trainhouse.records import Telling

WORDING = r"(?i)(?:(?:training|run|job|experiment) )?(?:{})(?: training)?(?:[ _]time| at| on)?(?:\W+\w{{3}}){{0,2}}"
START = re.compile(WORDING.format("start|started|starting|begin|began"))
END = re.compile(WORDING.format("end|ended|finish|finished|completed"))


def dates_an_edge(statement: Statement) -> bool:
    lead = statement.leads[0]
    return "timestamp" in statement and not statement.measures and bool(START.fullmatch(lead) or END.fullmatch(lead))


def offer_time_between_edges(tellings: list[Telling], statements: list[Statement]) -> None:
    """Only where a start and an end enclose one launch: a pair around several folds times none of them."""
    edges = sorted(
        (line, bool(START.fullmatch(edge.leads[0])), time)
        for edge in filter(dates_an_edge, statements)
        for line, time in zip(edge["line"], edge["timestamp"], strict=True)
    )
    lines = [line for line, *_ in edges]
    below = np.searchsorted(lines, [telling.first_line or 0 for telling in tellings])
    for telling, index in zip(tellings, below, strict=True):
        has_clock = any(curve.timer or curve.at.timestamps is not None for curve in telling.curves)
        if has_clock or not 0 < index < len(edges) or (below == index).sum() > 1:
            continue
        (_, opens, start), (end_line, opens_again, end) = edges[index - 1 : index + 1]
        if opens and not opens_again and end_line > (telling.last_line or 0) and end > start:
            telling.facts.offer(wall_seconds=float(end - start))
