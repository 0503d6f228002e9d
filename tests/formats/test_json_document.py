import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trainhouse.errors import RejectedFile
from trainhouse.formats.reading.durations import duration_seconds
from trainhouse.formats.reading.json_document import json_document
from trainhouse.formats.reading.logfile import LogFile


def parse(text):
    return json_document(LogFile.from_bytes(text.encode() if isinstance(text, str) else text))


def test_a_title_above_the_json_counts_towards_the_lines():
    document = parse('run 4, saved on Monday\n\n{"loss": [\n0.5,\nNaN,\n-Infinity]}')

    assert document.lines("loss").tolist() == [4, 5, 6]
    assert math.isnan(document.value["loss"][1])
    assert document.value["loss"][2] == -math.inf


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(encoding):
    document = parse('{\r\n"名": "a",\r\n"loss": 0.5\r\n}'.encode(encoding))

    assert (document.value, document.line("loss")) == ({"名": "a", "loss": 0.5}, 3)


def leaves(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else None
    if children is None:
        yield path, value
    for key, child in children or ():
        yield from leaves(child, (*path, key))


TRICKY_TEXT = st.text('a \\"[]{},:\n', max_size=5)
VALUES = st.recursive(
    st.integers() | TRICKY_TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TRICKY_TEXT, inner, max_size=3),
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.dictionaries(TRICKY_TEXT, VALUES, max_size=4))
def test_every_value_is_found_on_its_own_line(value):
    text = json.dumps(value, indent=1)
    document = parse(text)

    for path, leaf in leaves(value):
        assert text.split("\n")[document.line(*path) - 1].rstrip(",").endswith(json.dumps(leaf))


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ('{"loss": [2.5, 2.3', {"loss": [2.5]}),
        ('{"log": [{"step": 1, "loss": 2.5}, {"step": 2, "lo', {"log": [{"step": 1, "loss": 2.5}]}),
        ('{"log": [{"step": 1}, {"step": 2}', {"log": [{"step": 1}, {"step": 2}]}),
        ('[{"val": {"loss": 1}}, {"val": {"loss": 0.9}, "ep', [{"val": {"loss": 1}}]),
        ('{"log": [1], "max_steps": 10', {"log": [1]}),
        ('{"step": 1}\n{"step": 2, "loss": 2.3', [{"step": 1}]),
    ],
)
def test_a_cut_file_gives_its_whole_records(text, whole):
    document = parse(text)

    assert (document.value, document.partial) == (whole, True)


def test_json_lines_pass_over_blank_lines_and_name_a_broken_one():
    document = parse('{"a": 1}\n\n{"a": oops}\n{"a": 3}')

    assert (document.value, document.lines().tolist()) == ([{"a": 1}, {"a": 3}], [1, 4])
    assert "line 3" in document.message


@pytest.mark.parametrize("between", ["", "\n", ",\n"])
def test_documents_dumped_one_after_another_are_a_list(between):
    document = parse('{\n "a": 1\n}' + between + '{\n "a": 2\n}' + between)

    assert (document.value, document.partial) == ([{"a": 1}, {"a": 2}], False)


def test_broken_json_is_rejected_with_its_line():
    with pytest.raises(RejectedFile, match="broken") as raised:
        parse('{\n  "loss": [0.5,\n  0.4 0.3]\n}')

    assert raised.value.line == 3


@pytest.mark.parametrize("depth", [101, 100_000])
def test_nesting_past_the_limit_is_rejected(depth):
    with pytest.raises(RejectedFile, match="nested more than 100"):
        parse("[" * depth + "]" * depth)


def test_console_output_that_opens_with_its_settings_is_not_json():
    assert parse('{"lr": 0.1}\nepoch 1 loss 0.5\nepoch 2 loss 0.4\n') is None
    assert parse("{\n \"amp\": True\n}\n{'loss': 0.5}") is None


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("1 day, 2:03:04", 93784),
        ("03:04", 184),
        ("1d 2h 3m 4.5s", 93784.5),
        ("6s", 6),
        ("3 apples", None),
        ("12", None),
    ],
)
def test_durations_are_read_as_seconds(text, seconds):
    assert duration_seconds(text) == seconds
