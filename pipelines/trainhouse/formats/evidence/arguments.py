"""Hyperparameters from the ways a script prints its arguments: a call or class, a dictionary, a list or a table."""

import re
from collections.abc import Iterator

from trainhouse import limits

MAX_PARAMETERS = 2000
MAX_DUMP_LINES = 1500
MIN_BLOCK_LINES = 3
MIN_TRAINING_NAMES = 2
KEY = r"[A-Za-z_][\w.-]{0,80}"
CLASS = r"(?:[Nn]amespace|Args|Arguments|Config|C[Ff][Gg]|[Pp]arams|[Pp]arameters|Options|Settings)"
CALL = re.compile(rf"""{CLASS}\((?=\s*\w+=|$)|\{{(?=\s*['"][\w.-]+['"]: |$)""")
UNBRACKETED = re.compile(r"(?:^|: )(?=(?:\w+=[^=]{0,300}, ){8})")
TOKEN = re.compile(r"""'[^'\n]*'|"[^"\n]*"|[()\[\]{},]""")
MEMBER = re.compile(rf"""\s*['"]?({KEY})['"]?(?:=|: )(.*)""", re.DOTALL)
WORDS = r"[A-Za-z][\w()-]{0,30}(?: [\w()-]{1,30}){1,3}"
LISTED = re.compile(
    rf"""(?:--|[-*] )?['"]?({KEY})['"]?(?: \.{{2,99}} | {{0,60}}:[ \t]{{1,60}}| {{0,60}}= {{0,60}})(\S.{{0,999}})"""
    rf"|(?:[-*] )?({WORDS}) {{0,60}}[:=] {{1,60}}(\S{{1,999}})|({KEY})(?: {{2,60}}|\t)(\S{{1,999}})"
    rf"|[|│║] *({KEY}|{WORDS}) *[|│║] *([^|│║]{{0,999}}[^|│║ ]) *[|│║]"
)
SECTION = re.compile(r"(\w+) = dict\(")
HEADING_OR_RULE = re.compile(rf"({KEY}) ?:|[-+=|:─-╿ ]+")
DEFAULT_MARK = re.compile(r"(?<!\.)\.+(?:updated|default)$|(?<!\s)\s+\[default: .*\]$")  # GPT-NeoX's, pix2pix's
# Settings that nearly every training has. Text with fewer than two of them is some other list, such as results.
TRAINING_NAME = re.compile(
    r"(?i)batch[_ ]?size|(?:^|\.)(?:(?:base_|max_)?lr|seed|optimi[sz]er|momentum|arch|dataset|model)$|learning[_ ]rate"
    r"|epochs$|weight[_ ]decay|dropout|workers$|warmup|^(?:fp16|bf16|amp)$"
)
LONE_SETTING = re.compile(
    r"(?i)(\w*(?:gpu|node|accum|_freq|iter_size)\w*|batch[_ ]size|device_ids) ?[:=] ?([\d, \[\]]+|true|false)"
)
RESULT_FIRST = re.compile(r"""\{['"](?:eval_|train_)?loss['"]: ['"]?\d|::MLL""")
RESULT_NAME = re.compile(r"(?i)^(?:(?:train|val|eval|test)[_ ])?(?:loss|acc|accuracy)$")


def printed_arguments(lines: list[str]) -> dict[str, str]:
    """A later dump replaces an earlier one's values, as that of a relaunch does."""
    parameters: dict[str, str] = {}
    dumps, other_lines = _bracketed(lines)
    for dump in (*_blocks(list(_with_sections(other_lines))), *dumps):
        is_result = any(RESULT_NAME.match(name) and re.match(r"\d*\.\d", value) for name, value in dump.items())
        is_of_a_checkpoint = "transformers_version" in dump and "model_type" in dump
        names = sum(bool(TRAINING_NAME.search(name)) for name in dump)
        if not (is_result or is_of_a_checkpoint) and names >= MIN_TRAINING_NAMES:
            parameters |= dump
    kept = list(parameters.items())[:MAX_PARAMETERS]
    return {name: _unquoted(value)[: limits.MAX_STORED_TEXT_CHARS] for name, value in kept}


def lone_settings(lines: list[str]) -> dict[str, str]:
    """Those of devices and batches, which are often printed outside any list, if each has one value."""
    values: dict[str, set[str]] = {}
    for found in filter(None, map(LONE_SETTING.fullmatch, lines)):
        values.setdefault(found[1], set()).add(found[2])
    return {name: min(found) for name, found in values.items() if len(found) == 1}


def _unquoted(value: str) -> str:
    value = value.strip()
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"" else value


def _bracketed(lines: list[str]) -> tuple[list[dict[str, str]], list[str]]:
    """Calls and dictionaries on one line or many, and the lines that are part of none."""
    texts: list[str] = []
    others: list[str] = []
    held: list[str] = []  # the lines of a bracket that is still open
    depth = 0
    for line in lines:
        opening = None if held else _opening(line)
        if not held and not opening:
            others.append(line)
            continue
        if opening:
            line, depth = (line[opening.end() :], 1) if opening.re is CALL else (f"{line[opening.end() :]})", 1)
        held.append(line)
        depth += sum((token in "([{") - (token in ")]}") for token in TOKEN.findall(line))
        if depth <= 0:
            texts.append(" ".join(held))
        is_prose = len(line) > 1 and not re.search(r"""[,:='"(\[{]|^\S+$""", line)
        if depth <= 0 or len(held) > MAX_DUMP_LINES or is_prose:
            others += held * (depth > 0)
            held = []
    # Every rank may print the same one.
    return [_members(text, nesting_left=3) for text in dict.fromkeys(texts)], others + held


def _opening(line: str) -> re.Match[str] | None:
    if "(" in line[:200] or "{" in line[:200]:
        # A record of figures is a dictionary too, and there may be thousands.
        opening = None if RESULT_FIRST.search(line, 0, 200) else CALL.search(line, 0, 200)
        if opening and ".. " not in line[: opening.start()]:
            return opening
    return UNBRACKETED.search(line, 0, 3000) if line.count("=") > 8 else None


def _members(text: str, nesting_left: int) -> dict[str, str]:
    """The members up to the bracket that closes them. Those of a nested dictionary get dotted names."""
    members: dict[str, str] = {}
    for item in _items(text):
        if member := MEMBER.match(item):
            name, value = member.groups()
            opening = CALL.match(value) if nesting_left else None
            nested = _members(value[opening.end() :], nesting_left - 1) if opening else {}
            members |= {f"{name}.{key}": item for key, item in nested.items()} or {name: value}
    return members


def _items(text: str) -> Iterator[str]:
    depth = start = 0
    for token in TOKEN.finditer(text):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth < 0 or (depth == 0 and token[0] == ","):
            yield text[start : token.start()]
            start = token.end()
        if depth < 0:
            return


def _with_sections(lines: list[str]) -> Iterator[str]:
    """Within `val_dataloader = dict(`, a setting is named after that section, so that it passes for no other's."""
    section, depth = "", 0
    for line in lines:
        if depth <= 0 and (opened := SECTION.fullmatch(line)):
            section, depth = opened[1], 1
        elif depth > 0:
            depth += sum((token in "([{") - (token in ")]}") for token in TOKEN.findall(line))
            line = f"{section}.{line}" if MEMBER.match(line) and line[0].isalpha() else line
        yield line


def _blocks(lines: list[str]) -> Iterator[dict[str, str]]:
    """Runs of `name: value`, `name = value`, `name ...... value` or table rows.

    A name that a block gives two values is distinguished by the heading above it, or dropped.
    """
    values: dict[str, dict[str, set[str]]] = {}
    heading = ""
    for line in [*lines, ""]:
        if listed := LISTED.fullmatch(line):
            name, value = filter(None, listed.groups())
            if not value.endswith(("(", "[", "{")):
                values.setdefault(name, {}).setdefault(heading, set()).add(
                    DEFAULT_MARK.sub("", value).removesuffix(",")
                )
        elif between := HEADING_OR_RULE.fullmatch(line):
            heading = f"{between[1]}." if between[1] else heading
        else:
            if len(values) >= MIN_BLOCK_LINES:
                yield {
                    (under if len(set.union(*by_heading.values())) > 1 else "") + name: min(found)
                    for name, by_heading in values.items()
                    for under, found in by_heading.items()
                    if len(found) == 1
                }
            values, heading = {}, ""
