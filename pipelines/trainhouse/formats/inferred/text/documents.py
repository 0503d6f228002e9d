"""Tell a log from text that merely talks about training: source code, a README, a config."""

import re

from trainhouse.formats.reading.logfile import LogFile
from trainhouse.vocabulary import words_of

RESULT_WORD = re.compile(
    "|".join(re.escape(word) for word in words_of("quantity", "synonym") if len(word) > 2 or word > "z" or word == "f1")
)
STRUCTURED_START = re.compile(
    r"""\s*(?:[\[{]\s*\n\s*["{\[]|<(?:\?xml|!doctype|html|svg)|diff --git|\\documentclass)""", re.I
)
AUTHORED_LINE = re.compile(
    r"""^(?:(?:def|class)\ \w+.*:$ | import\ [\w.]+ | from\ [\w.]+\ import\ | \#include | \#!/ | return\b | print\(
    | (?:const|let|var|function|public|fn|func)\ \w+ | for\ \w+\ in\ .*:$ | ``` | \#{1,4}\ [^\d]*$ | .*\]\((?:http|\.?/)
    | (?:pip|git|conda)\ (?:install|clone|create) | \\(?:begin|section) )""",
    re.VERBOSE | re.MULTILINE,
)
FEWEST_AUTHORED_LINES = 3
PLAINLY_A_LOG_ROWS = 150


def may_be_a_log(log: LogFile) -> bool:
    if STRUCTURED_START.match(log.head_text):
        return False
    return log.size > 2**20 or RESULT_WORD.search(log.console.sample.lower()) is not None


def is_a_document(sample: str, used_rows: int, all_rows: int) -> bool:
    """Code or prose that quotes some output. A log may quote its script too, but then has far more results."""
    is_mostly_other_text = used_rows < min(0.5 * all_rows, PLAINLY_A_LOG_ROWS)
    return is_mostly_other_text and len(AUTHORED_LINE.findall(sample)) >= FEWEST_AUTHORED_LINES
