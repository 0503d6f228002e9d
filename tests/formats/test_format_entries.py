"""The schema that shipped formats and users' [[format]] entries share, and the examples that the docs give of it."""

import re
import textwrap
import tomllib

import pytest

from building import REPOSITORY, write_files
from samples import SAMPLES, curve, role
from trainhouse.errors import TrainhouseError
from trainhouse.formats.declared.reader import declared_format, shipped
from trainhouse.formats.reading.format import Tier
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.registry import all_formats, plugged_in
from trainhouse.settings.formats import DeclaredFormat, FieldDefinition, RecordKind
from trainhouse.settings.parsing import parse_settings

MANUAL = (REPOSITORY / "docs/formats/your-own-formats.md").read_text("utf-8")
SAMPLED = [version for versions in shipped().values() for version in versions if version.samples]


def entries(toml):
    parse_settings(toml, "trainhouse.toml")
    return [DeclaredFormat(**entry) for entry in tomllib.loads(toml)["format"]]


def read(toml, text):
    format_, log = declared_format(entries(toml)), LogFile.from_bytes(text.encode(), "/logs/train.log")
    return format_.read(log).segments if format_.recognises(log) else []


def documented(name):
    """The manual's entry of this name, read on the log above it."""
    blocks = re.findall(r"```\w+\n(.*?)```", MANUAL, re.DOTALL)
    index = next(index for index, block in enumerate(blocks) if f'[[format]]\nname = "{name}"' in block)
    return read(blocks[index], blocks[index - 1])


@pytest.mark.parametrize("version", SAMPLED, ids=lambda version: version.name)
def test_a_shipped_format_reads_its_samples_and_no_other_does(version):
    DeclaredFormat.model_validate(version.model_dump(exclude_unset=True))  # as a user's entry: each sample must match
    log = LogFile.from_bytes("\n".join([*version.samples, ""]).encode())
    others = [f for f in all_formats() if f.tier < Tier.INFERRED and not f.binary and f.name != version.name]

    assert any(segment.curves for segment in declared_format([version]).read(log).segments)
    assert [f.name for f in others if f.recognises(log) and f.read(log).segments] == []


@pytest.mark.parametrize("versions", shipped().values(), ids=list(shipped()))
def test_a_shipped_pattern_finds_what_it_would_as_a_users(versions):
    texts = [log.read_text("utf-8", "replace")[:20_000] for log in SAMPLES.glob(f"{versions[0].name}/*/logs/*.*")]
    lines = [*texts, *(line for text in texts for line in text.split("\n"))]

    for version in versions:
        users = DeclaredFormat.model_validate(version.model_dump(exclude_unset=True))
        patterns = [*version.signature, *version.facts, *version.finished]
        assert list(version.find(patterns, *lines)) == list(users.find(patterns, *lines))


def test_the_manual_names_every_key():
    keys = {key for section in (DeclaredFormat, RecordKind, FieldDefinition) for key in section.model_fields}

    assert {key for key in keys if f"`{key}`" not in MANUAL} == set()


def test_the_entry_with_patterns_reads_as_in_the_first_release():
    (segment,) = documented("rig")
    timer = curve(segment, "epoch_time")

    assert curve(segment, "train_loss").at.epochs.tolist() == [1, 2]
    assert curve(segment, "val_accuracy").values.tolist() == [61.5, 70]
    assert (timer.timer.kind, (timer.values * timer.timer.unit_seconds).tolist()) == ("interval", [90, 88])


def test_an_entry_with_records_fields_and_facts():
    (segment,) = documented("kiln")
    roles = {(one.label, one.split): role(one) for one in segment.curves}

    assert roles == {("heat", "train"): "train_loss", ("dt", None): None, ("hits", "validation"): "val_accuracy"}
    assert (curve(segment, "heat").at.steps.tolist(), curve(segment, "hits").at.steps.tolist()) == ([100, 200], [200])
    assert (curve(segment, "dt").timer.kind, curve(segment, "dt").timer.unit_seconds) == ("per_step", 0.001)
    assert (segment.facts.world_size, segment.facts.wall_seconds, segment.facts.status) == (4, 52, "finished")
    assert segment.parameters["glaze"] == "matte"


@pytest.mark.parametrize(
    "text",
    [
        "lap,gap,id\n0,0.9,7\n1,-9,8\n2,0.7,9\n",
        "".join(f'{{"lap": {n}, "gap": {gap}, "id": 7}}\n' for n, gap in enumerate([0.9, -9, 0.7])),
    ],
)
def test_an_entry_with_columns_reads_tables_and_json_lines(text):
    toml = """[[format]]
        name = "laps"
        columns = ["lap", "g?p|other"]
        first_epoch = 0
        fields = { lap = { counter = "epoch" }, gap = { role = "val_loss", unknown = -9 }, id = { ignore = true } }"""

    ((only,),) = (segment.curves for segment in read(toml, text))

    assert (role(only), only.values.tolist(), only.at.epochs.tolist()) == ("val_loss", [0.9, 0.7], [1, 3])
    assert read(toml, text.replace("lap", "mile")) == []


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("", "one of patterns, records and columns"),
        ("records = ['a']\ncolumns = ['a']", "one of patterns, records and columns"),
        ("records = ['(a']", "unclosed group"),
        ("records = ['a']\nfacts = ['(?=a)']", "look-around"),
        ("records = ['^a']\nsamples = ['b 1']", "no pattern matches the sample 'b 1'"),
        ("records = ['a']\nsteps = 'often'", "per_epoch"),
        ("records = ['a']\nfields = { a = { timer = 'clock' } }", "cumulative"),
        ("records = ['a']\nfields = { a = { rol = 'val_loss' } }", "Did you mean `role`"),
        ("records = [{ match = 'a', splt = 'test' }]", "Did you mean `split`"),
    ],
)
def test_a_mistake_in_an_entry_is_named_with_its_file(keys, message):
    with pytest.raises(TrainhouseError, match=f"trainhouse.toml:.*{message}"):
        parse_settings(f"[[format]]\nname = 'mine'\n{keys}", "trainhouse.toml")


def test_the_documented_plug_in_is_found_by_its_entry_point_and_reads(tmp_path, monkeypatch):
    architecture = (REPOSITORY / "docs/architecture.md").read_text("utf-8")
    source = textwrap.dedent(re.search(r"```python\n(.*?) *```", architecture, re.DOTALL)[1])
    metadata = {
        "acme-1.dist-info/METADATA": "Name: acme\n",
        "acme-1.dist-info/entry_points.txt": "[trainhouse.formats]\nacme = acme_logs:FORMAT\n",
    }
    monkeypatch.syspath_prepend(write_files(tmp_path, {"acme_logs.py": source, **metadata}))

    (format_,) = plugged_in()
    (segment,) = format_.read(LogFile.from_bytes(b"acme it=1 cost=0.9\nacme it=2 cost=0.7\n")).segments

    assert (role(curve(segment, "cost")), curve(segment, "cost").at.steps.tolist()) == ("train_loss", [1, 2])


def test_evaluations_with_a_running_clock_stand_beside_other_lines_that_count_epochs():
    toml = """
    [[format]]
    name = "scored"
    records = [{ match = "^scored", split = "validation", grain = "epoch" }, ""]
    fields = { clock = { timer = "cumulative" } }
    """
    text = "".join(f"epoch {n} loss 0.{9 - n}5\nscored epoch {n} acc 0.{n}5 clock {n}0.5\n" for n in (1, 2, 3))

    (segment,) = read(textwrap.dedent(toml), text)

    assert [curve(segment, label).at.epochs.tolist() for label in ("loss", "acc")] == [[1, 2, 3]] * 2
