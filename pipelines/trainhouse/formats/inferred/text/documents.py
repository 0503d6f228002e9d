"""Tell a log from text that merely talks about training: source code, a README, a config."""

import re

import numpy as np

from trainhouse.formats.reading.json_document import looks_like_json
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.table_head import is_plain_table
from trainhouse.records import Telling
from trainhouse.vocabulary import words_of

RESULT_WORD = re.compile(
    "|".join(
        re.escape(word)
        for word in ["epoch", *words_of("quantity", "synonym")]
        if len(word) > 2 or word > "z" or word == "f1"
    )
)
MARKUP_START = re.compile(r"\s*(?:<(?:\?xml|!doctype|html|svg)|diff --git|\\documentclass)", re.IGNORECASE)
AUTHORED_LINE = re.compile(
    r"""^(?:(?:def|class)\ \w+.*:$ | import\ [\w.]+ | from\ [\w.]+\ import\ | \#include | \#!/ | return\b | print\(
    | (?:const|let|var|function|public|fn|func)\ \w+ | for\ \w+\ in\ .*:$ | ``` | \#{1,4}\ [^\d]*$ | .*\]\((?:http|\.?/)
    | (?:pip|git|conda)\ (?:install|clone|create) | \\(?:begin|section) )""",
    re.VERBOSE | re.MULTILINE,
)
FEWEST_AUTHORED_LINES = 3
PLAINLY_A_LOG_ROWS = 150


def may_be_a_log(log: LogFile) -> bool:
    if MARKUP_START.match(log.head_text) or (log.head_text.lstrip().startswith(("{", "[")) and looks_like_json(log)):
        return False
    if is_plain_table(log):
        return False
    return log.size > 2**20 or RESULT_WORD.search(re.sub("[ _-]", "", log.console.sample.lower())) is not None


def is_a_document(sample: str, tellings: list[Telling], all_rows: int) -> bool:
    """Code or prose that quotes some output. A log may quote its script too, but then has far more results."""
    lines = [
        curve.at.lines[:PLAINLY_A_LOG_ROWS]
        for telling in tellings
        for curve in telling.curves
        if curve.at.lines is not None
    ]
    is_mostly_other_text = len(np.unique(np.concatenate(lines))) < min(0.4 * all_rows, PLAINLY_A_LOG_ROWS)
    return is_mostly_other_text and len(AUTHORED_LINE.findall(sample)) >= FEWEST_AUTHORED_LINES
