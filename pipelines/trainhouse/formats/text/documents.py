"""Distinguish a log from text that merely talks about training: source code, a README, a config."""

import re

import numpy as np

from trainhouse.formats.reading.json_document import looks_like_json
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.reading.table_head import is_plain_table
from trainhouse.formats.text.tables import TUPLE
from trainhouse.records import Segment
from trainhouse.vocabulary import words_of
from trainhouse.vocabulary.file_names import STREAM_SUFFIX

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
    | (?:const|let|var|function|public|fn|func)\ \w+ | for\ \w+\ in\ .*:$
    | ``` | \#{1,4}\ (?!.*(?:--|==|\#$))[^\d\n]*$ | .*\]\((?:http|\.?/)
    | (?:pip|git|conda)\ (?:install|clone|create) | \\(?:begin|section) )""",
    re.VERBOSE | re.MULTILINE,
)
# Tracebacks and warnings quote a line of code each.
QUOTED_CODE = re.compile(r'^(?:File ".*", line \d+.*|.*:\d+: \w*Warning.*)\n.*', re.MULTILINE)
DIRECTIVE = re.compile(r"^#(?:BSUB|SBATCH|PBS|\$) +-", re.MULTILINE)
COMMENT = re.compile(r"^#.*", re.MULTILINE)
SOURCE_START = ('"""', "/*", "#include", "import ", "from __future__")
QUOTING = ("#", "//", "```", "*/", '"' * 3, "'" * 3, "|")
LINE_WITH_A_FRACTION = re.compile(r"^.*\d[.,]\d", re.MULTILINE)
FRACTION_TO_LINE_END = re.compile(r"[.,](?<=\d.)\d.*")  # counts the same lines, and a search for it is far faster
FEWEST_AUTHORED_LINES = 3
PLAINLY_A_LOG_LINES = 100
CLOSING_LINES = 10
FEWEST_RECURRING_LINES = 3  # two lines of code may well be alike
LONGEST_SAMPLED_BYTES = 2**20  # in a larger file, a sample may miss the few lines of results


def may_be_a_log(log: LogFile) -> bool:
    is_json = log.head_text.lstrip().startswith(("{", "[")) and looks_like_json(log)
    if is_json or MARKUP_START.match(log.head_text) or (is_plain_table(log) and not TUPLE.search(log.head_text)):
        return False
    if log.size > LONGEST_SAMPLED_BYTES:
        return True
    sample = log.console.sample
    has_result_word = RESULT_WORD.search(sample.lower().replace(" ", "").replace("_", "").replace("-", "")) is not None
    return has_result_word and (_is_output(log) or not is_authored(sample))


def _is_output(log: LogFile) -> bool:
    """Nobody writes code or a manual into such a file, however much of either a program prints."""
    return log.name.lower().endswith(".log") or bool(STREAM_SUFFIX.search(log.name))


def is_authored(text: str) -> bool:
    """Even if each of its lines with a fraction were a result."""
    return _is_mostly_authored(text, len(FRACTION_TO_LINE_END.findall(text)))


def quotes_a_log(log: LogFile, segments: list[Segment]) -> bool:
    """Code or prose that quotes some output. A log may quote its script too, but then has far more results."""
    positions = [curve.at for segment in segments[:PLAINLY_A_LOG_LINES] for curve in segment.curves]
    lines = [at.lines[:PLAINLY_A_LOG_LINES] for at in positions if at.lines is not None]
    if not lines or _is_output(log):
        return False
    return _is_mostly_authored(log.console.sample, len(np.unique(np.concatenate(lines))), log.is_document)


def _is_mostly_authored(sample: str, result_lines: int, is_document: bool = False) -> bool:
    line_count = sample.count("\n") + 1
    if result_lines >= min(0.35 * line_count, PLAINLY_A_LOG_LINES):
        return False
    if result_lines >= CLOSING_LINES and _ends_in_output(sample):
        return False
    if is_document or sample.startswith(SOURCE_START):
        return not _ends_in_one_kind_of_result(sample)
    if DIRECTIVE.search(sample):  # a scheduler's report quotes the job's script
        sample = COMMENT.sub("", sample)
    authored = len(AUTHORED_LINE.findall(QUOTED_CODE.sub("", sample)))
    return authored >= max(FEWEST_AUTHORED_LINES, 0.02 * line_count)


def _ends_in_one_kind_of_result(sample: str) -> bool:
    """As a job that printed its source and has only just begun."""
    closing = sample.rstrip().split("\n")[-FEWEST_RECURRING_LINES:]
    shapes = {re.sub(r"\d+", "0", line) for line in closing}
    return (
        len(shapes) == 1
        and not closing[0].lstrip().startswith(QUOTING)
        and bool(LINE_WITH_A_FRACTION.match(closing[0]))
    )


def _ends_in_output(sample: str) -> bool:
    """A script may print its own source first. Output that is quoted ends in a fence, in quotes or in comments."""
    closing = sample.rstrip().split("\n")[-CLOSING_LINES:]
    is_quoted = any(line.lstrip().startswith(QUOTING) for line in closing)
    return not is_quoted and sum(bool(LINE_WITH_A_FRACTION.match(line)) for line in closing) > CLOSING_LINES / 2
