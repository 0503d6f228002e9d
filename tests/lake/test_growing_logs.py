"""A log that grew is parsed only where it is new, and comes out as if it were read for the first time."""

import json
import os
import random
import re
import time

import numpy as np
import pytest
import zstandard

from building import build, public_rows, write_files
from lakes import ingest, run_ids, snapshot, stored_points, train_losses
from logs import losses, megatron
from samples import CASES, case_name, log_files
from trainhouse.formats.reading import console_text, json_document
from trainhouse.formats.reading.kept import Kept
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.registry import read_log
from trainhouse.ingest import executors, growing, shard_writer, update
from trainhouse.ingest.forgetting import Unwanted
from trainhouse.options import BuildOptions
from trainhouse.pipeline import open_build

SECRET = "hf_aBcDeFgHiJkLmNoPqRsTuVwXyZ012345"
DECLARED = "[[format]]\nname = 'mine'\nmatch = '*.dat'\npatterns = ['^at (?<step>\\d+) we have (?<{}>\\S+)']\n"


def home_made(seed, first, last):
    """Its clock passes midnight, and its lines quote a credential."""
    return "".join(
        f"[{(23 + step // 60) % 24:02}:{step % 60:02}:00] Epoch {step} | train loss: {loss:.4f} | token {SECRET}\n"
        for step, loss in list(enumerate(losses(seed, last), 1))[first - 1 :]
    )


def two_ranks(seed, first, last):
    records = list(enumerate(losses(seed, last), 1))[first - 1 :]
    return "".join(f"[rank{rank}]: step {step} loss {loss:.4f}\n" for step, loss in records for rank in (0, 1))


def declared(seed, first, last):
    return "".join(
        f"at {step} we have {loss:.4f}\n" for step, loss in list(enumerate(losses(seed, last), 1))[first - 1 :]
    )


def json_lines(seed, first, last):
    """Settings on top, a nested key, a text that comes late, and a key that holds numbers and then a word."""
    records = [{"lr": 0.01, "model": "resnet"}] * (first == 1)
    for step, loss in list(enumerate(losses(seed, last), 1))[first - 1 :]:
        records.append({"step": step, "train": {"loss": loss}, "norm": "skipped" if step == 70 else step % 7})
        records += [{"step": step, "val_loss": loss + 1, "saved": "best.pt"}] * (step % 45 == 0)
    return "".join(f"{json.dumps(record)}\n" for record in records)


def cut_into(monkeypatch, chars):
    def small_blocks(log):
        text = "".join(whole_blocks(log))
        return (text[start : start + chars] for start in range(0, len(text), chars))

    whole_blocks = LogFile.text_blocks
    monkeypatch.setattr(LogFile, "text_blocks", small_blocks)
    monkeypatch.setattr(console_text, "SMALLEST_CHUNK_CHARS", chars // 4)
    monkeypatch.setattr(growing, "SMALLEST_KEPT_BYTES", 0)
    monkeypatch.setattr(json_document, "LONG_BYTES", 0)
    monkeypatch.setattr(shard_writer, "BLOCK_POINTS", 16)


@pytest.fixture
def cleaned(monkeypatch):
    """The first line of each chunk that is cleaned."""
    lines, clean = [], console_text.Cursor.clean
    monkeypatch.setattr(console_text.Cursor, "clean", lambda at, text: lines.append(at.line) or clean(at, text))
    return lines


def read(content, location, kept=None):
    """All of the reading, as text."""
    log = LogFile.from_bytes(content, location)
    log.kept = kept
    with np.printoptions(threshold=10**9, floatmode="unique"):
        found = read_log(log)
        return found and (found[0].name, repr(found[1]))


def held(current):
    """What the lake holds of the files as they are now, without its ids."""
    lake = current.lake
    readings = [source.reading_id for source in lake.sources() if source.is_present]
    points = stored_points(lake).join(lake.rows("curves", readings).select("curve_id"), on="curve_id")
    tables = [lake.rows(table, readings) for table in ("segments", "curves", "events", "evidence", "findings")]
    tables.append(points.sort("curve_id", "point_index"))
    return [repr(table.drop("reading_id", "segment_id", "curve_id", strict=False).rows()) for table in tables]


CONSOLES = [case for case in CASES if any(path.suffix in (".log", ".txt", ".out") for path in log_files(case))]


@pytest.mark.parametrize("case", CONSOLES, ids=case_name)
def test_each_sample_reads_the_same_after_its_start_was_read(case, tmp_path, monkeypatch):
    path = max(log_files(case), key=lambda path: (path.suffix in (".log", ".txt", ".out"), path.stat().st_size))
    content = path.read_bytes()
    cut_into(monkeypatch, len(content) // 5 + 1)
    read(content[: len(content) * 9 // 10], str(path), Kept(tmp_path))

    assert read(content, str(path), Kept(tmp_path)) == read(content, str(path))


@pytest.mark.parametrize(("seed", "writer"), list(enumerate([megatron, home_made, two_ranks, declared, json_lines])))
def test_a_log_that_grows_by_chance_is_held_as_a_fresh_build_holds_it(writer, seed, tmp_path, logs, monkeypatch):
    chance, name = random.Random(seed), "train.dat" if writer is declared else "train.log"
    stop = chance.randrange(50, 90)
    whole = writer(seed, 1, stop) + "Segmentation fault\n" + writer(seed, stop - 20, 100) + writer(seed + 9, 1, 40)
    cut_into(monkeypatch, len(whole) // chance.randrange(8, 14))
    write_files(logs, {"trainhouse.toml": DECLARED.format("loss")})
    ends = sorted(chance.sample(range(len(whole) // 3, len(whole)), 2))
    middle = re.compile(r"\.\d").search(whole, len(whole) // 4).end()
    rewritten = f"{whole[: middle - 1]}{(int(whole[middle - 1]) + 1) % 10}{whole[middle:]}"

    for number, text in enumerate([*(whole[:end] for end in ends), whole, rewritten]):
        write_files(logs, {name: text})
        assert held(ingest(logs, tmp_path / "grown")) == held(ingest(logs, tmp_path / f"fresh{number}"))


JSON_LINES = {
    "odd keys": json_lines(1, 1, 100),
    "prose and broken lines": json_lines(1, 1, 50) + 'Killed\r\n{"step": 5\n\n' + json_lines(1, 40, 80) + '{"ste',
    "no counter": "".join(f'{{"loss": {loss}}},\n' for loss in losses(1, 50)),
    "a history on each line": "".join(f'{{"seed": {n}, "train_loss": {losses(n, 9)}}}\n' for n in range(9)),
    "a Trainer's": "".join(
        f'{{"step": {n}, "epoch": {n / 7}, "loss": {1 / n}, "learning_rate": 1}}\n' for n in range(1, 50)
    ),
}


@pytest.mark.parametrize("text", JSON_LINES.values(), ids=JSON_LINES)
def test_json_lines_read_in_blocks_as_they_do_whole(text, monkeypatch):
    whole = read(text.encode(), "/logs/file")
    cut_into(monkeypatch, 200)
    monkeypatch.setattr(json_document, "_parse", None if whole[0] == "inferred_json" else json_document._parse)

    assert read(text.encode(), "/logs/file") == whole


@pytest.fixture
def grow(logs, warehouse, monkeypatch, cleaned):
    """Builds a log of so many lines, and gives the number of chunks that had to be cleaned."""
    cut_into(monkeypatch, 1000)

    def grown_to(lines, writer=home_made, name="train.log"):
        cleaned.clear()
        ingest(write_files(logs, {name: writer(1, 1, lines)}), warehouse)
        return len(set(cleaned))

    return grown_to


def test_only_the_first_chunk_and_the_new_ones_are_parsed(grow):
    assert grow(200) > 15
    assert grow(205) <= 4


def test_only_the_new_blocks_of_json_lines_are_parsed(grow, monkeypatch):
    grow(400, json_lines)
    parsed, records_in = [], json_document._records_in
    monkeypatch.setattr(json_document, "_records_in", lambda text, line: parsed.append(text) or records_in(text, line))

    grow(405, json_lines)

    assert 0 < len("".join(parsed)) < 2000


def blocks(current):
    return {file.name for shard in current.lake.shards for file in shard.points if file.block_hash}


def test_blocks_of_points_stay_in_the_lake_and_give_the_same_warehouse(logs, warehouse, tmp_path, monkeypatch):
    whole = megatron(1, 1, 70) + megatron(1, 51, 100)
    write_files(logs, {"a/train.log": whole, "b/train.log": megatron(2, 1, 40)})
    build(logs, tmp_path / "plain")
    monkeypatch.setattr(shard_writer, "BLOCK_POINTS", 16)
    before = blocks(ingest(write_files(logs, {"a/train.log": megatron(1, 1, 60)}), warehouse))

    after = blocks(build(write_files(logs, {"a/train.log": whole}), warehouse))

    assert set() < before < after
    apart = ("fact_build", "dim_source")
    assert public_rows(warehouse, but=apart) == public_rows(tmp_path / "plain", but=apart)


def test_a_trimmed_log_gets_its_head_back_from_blocks(grow, logs, warehouse):
    grow(60, megatron)
    tail = "".join(megatron(1, 1, 80).splitlines(keepends=True)[-40:])

    (found,) = train_losses(ingest(write_files(logs, {"train.log": tail}), warehouse)).values()

    assert found == pytest.approx(losses(1, 80))


def test_another_reader_parses_all_again_and_the_old_entries_go(grow, warehouse, monkeypatch):
    chunks, entries = grow(200), set(warehouse.glob(".trainhouse/parsed/*/*"))
    monkeypatch.setattr(update, "reader_versions", lambda: {None: "the next release"})

    assert grow(200) == chunks
    assert entries
    assert not any(entry.exists() for entry in entries)


def test_edited_patterns_hold_for_the_whole_log(grow, logs, warehouse):
    write_files(logs, {"trainhouse.toml": DECLARED.format("loss")})
    grow(200, declared, "train.dat")

    current = ingest(write_files(logs, {"trainhouse.toml": DECLARED.format("val_loss")}), warehouse)

    assert current.inputs["run_series"]["label"].to_list() == ["val_loss"]
    assert current.inputs["run_curves"]["point_count"].to_list() == [200]


@pytest.mark.parametrize("damage", [lambda old: b"", lambda old: old[:-9], lambda old: old[:-9] + b"?" + old[-8:]])
def test_damaged_entries_are_made_again(grow, logs, warehouse, tmp_path, damage):
    grow(200)
    for entry in warehouse.glob(".trainhouse/parsed/*/*"):
        entry.write_bytes(damage(entry.read_bytes()))

    assert grow(205) > 15
    assert held(ingest(logs, warehouse)) == held(ingest(logs, tmp_path / "fresh"))


def test_an_entry_that_would_call_a_function_is_made_again(tmp_path):
    kept = Kept(tmp_path).under("chunk")
    kept.or_made(lambda: os.getcwd)

    assert kept.or_made(lambda: "anew") == "anew"
    assert kept.or_made(lambda: "once more") == "anew"


def test_entries_show_nothing_of_the_log(grow, warehouse):
    grow(200)
    entries = snapshot(warehouse / ".trainhouse/parsed").values()

    assert entries
    for content in entries:
        assert SECRET.encode() not in content
        with pytest.raises(zstandard.ZstdError):
            zstandard.decompress(content)


def test_entries_go_when_the_log_has_rested_and_are_not_made_again(grow, logs, warehouse):
    grow(200)
    (folder,) = warehouse.glob(".trainhouse/parsed/*")
    write_files(logs, {"train.log": home_made(1, 1, 205)})
    for path in (folder, logs / "train.log"):
        os.utime(path, (long_ago := time.time() - growing.KEPT_SECONDS - 60, long_ago))

    assert ingest(logs, warehouse).changes.files_read == 1
    assert not folder.exists()


def test_entries_and_blocks_go_when_a_run_is_forgotten(grow, logs, warehouse):
    grow(200)
    assert list(warehouse.glob("lake/data/block-*"))
    ((name, run_id),) = run_ids(ingest(logs, warehouse)).items()

    with open_build(BuildOptions((), str(warehouse))) as current:
        current.forget([Unwanted("run", run_id, name)])

    assert not list(warehouse.glob(".trainhouse/parsed/*"))
    assert not list(warehouse.glob("lake/data/block-*"))
    grow(220)
    assert not list(warehouse.glob(".trainhouse/parsed/*"))


@pytest.mark.parametrize(("logs_in_memory", "at_once"), [(2, 1), (7, 2)])
def test_no_more_large_logs_are_read_at_once_than_fit_in_memory(logs, warehouse, monkeypatch, logs_in_memory, at_once):
    large = {f"{name}/train.log": megatron(seed, 1, 100) for seed, name in enumerate("ac")}
    write_files(logs, large | {"b/train.log": megatron(3, 1, 5)})
    monkeypatch.setattr(executors, "WORTH_SHARING_BYTES", 0)
    turns = []

    def noted(tasks, workers, scheduler):
        turns.append(([request.file.path for task in tasks for request in task.requests], workers))
        return executors.run_tasks(tasks, workers, scheduler)

    monkeypatch.setattr(update, "run_tasks", noted)

    current = ingest(logs, warehouse, workers=4, memory_bytes=logs_in_memory * len(large["a/train.log"]))

    assert turns == [(["b/train.log"], 4), (list(large), at_once)]
    assert len(run_ids(current)) == 3
