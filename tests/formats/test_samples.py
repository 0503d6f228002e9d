import pytest

from samples import CASES, SAMPLES, case_name, describe, expected, log_files
from trainhouse.formats.reading.format import Tier
from trainhouse.formats.reading.logfile import LogFile
from trainhouse.formats.registry import all_formats


@pytest.mark.parametrize("case", CASES, ids=case_name)
def test_sample_is_read_as_expected(case):
    found = {path.relative_to(case / "logs").as_posix(): describe(path) for path in log_files(case)}

    assert found == expected(case)["files"]


@pytest.mark.parametrize("case", CASES, ids=case_name)
def test_no_named_reader_claims_anothers_sample(case):
    named = [format_ for format_ in all_formats() if format_.tier < Tier.INFERRED]
    for path in log_files(case):
        log = LogFile.from_path(path)
        claims = {f.name for f in named if f.binary != log.is_text and f.recognises(log) and f.read(log)}

        assert claims <= {expected(case)["files"][path.relative_to(case / "logs").as_posix()]["format"]}, path


def test_every_format_has_a_sample_and_a_place_in_the_docs():
    sampled = {entry["format"] for case in CASES for entry in expected(case)["files"].values()}
    docs = "".join(page.read_text("utf-8") for page in (SAMPLES.parents[1] / "docs" / "formats").glob("*.md"))
    names = {format_.name for format_ in all_formats()}

    assert names - sampled == set()
    assert {name for name in names if f"`{name}`" not in docs} == set()
