"""A log gives the same curves however it was saved."""

import bz2
import gzip
import lzma

import pytest
import zstandard

from samples import CASES, case_name, describe, expected

COMPRESSED = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress, ".zst": zstandard.compress}
SAVED_TEXTS = {
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "PowerShell's UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "title above": lambda text: f"Results of the second attempt\n\n{text}".encode(),
    "empty rows": lambda text: text.replace("\n", "\n\n").encode(),
}


def logs_with_curves():
    """Of each sample, the first file that holds a launch."""
    for case in CASES:
        name, entry = next((item for item in expected(case)["files"].items() if item[1].get("segments")), (None, None))
        if name:
            yield pytest.param(case / "logs", name, entry, id=case_name(case))


LOGS = list(logs_with_curves())
NEVER_SAVED_BY_HAND = ("tensorboard", "wandb", "mlflow_sqlite", "trackio", "optuna", "notebook")
TEXT_LOGS = [log for log in LOGS if log.values[2]["format"] not in NEVER_SAVED_BY_HAND]


def saved(content, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize(("folder", "name", "entry"), TEXT_LOGS)
def test_encoding_line_ends_and_padding_change_nothing(folder, name, entry, tmp_path):
    text = (folder / name).read_bytes().decode("utf-8-sig").replace("\r\n", "\n")

    found = {how: describe(saved(save(text), tmp_path / name)) for how, save in SAVED_TEXTS.items()}

    assert found == dict.fromkeys(SAVED_TEXTS, entry)


@pytest.mark.parametrize(("folder", "name", "entry"), LOGS)
def test_compression_changes_nothing(folder, name, entry, tmp_path):
    content = (folder / name).read_bytes()

    found = {end: describe(saved(compress(content), tmp_path / (name + end))) for end, compress in COMPRESSED.items()}

    assert found == dict.fromkeys(COMPRESSED, entry)
