import csv
import io
import subprocess
import sys

import polars as pl
import pytest

from building import query


def test_a_table_aligns_numbers_and_shows_null(ask):
    result = ask("sql", "from (values ('a', 0.1::double + 0.2), ('long', null), (chr(27), 12.5)) t(name, value)")

    assert result.out == "name  value\na       0.3\nlong   NULL\n\\x1b   12.5\n"


def test_json_is_valid_for_every_type(ask):
    assert len(ask("sql", "from test_all_types()", "-f", "json").rows) == 3


def test_json_keeps_exact_numbers_and_every_column(ask):
    columns = """
        'nan'::double as a, 2 as a, 3 as a_1, [1, '-inf'::double] as list, 'NaN or inf' as "it's",
        (2::hugeint << 70) + 1 as huge, 1.50::decimal(30, 2) as price, '\\xff'::blob as bytes,
        timestamp '2026-03-01 12:30:00' as moment
    """

    assert ask("sql", f"select {columns}; -- done", "-f", "json").rows == [
        {
            **{"a": None, "a_2": 2, "a_1": 3, "list": [1, None], "it's": "NaN or inf"},
            **{"huge": 2**71 + 1, "price": 1.5, "bytes": "\\xFF", "moment": "2026-03-01T12:30:00"},
        }
    ]


def test_no_rows_are_an_empty_array_or_a_header(ask):
    assert ask("sql", "select 1 as a where false", "-f", "json").out == "[]\n"
    assert ask("sql", "select 1 as a where false", "-f", "csv").out == "a\n"


def test_rows_beyond_the_first_batch_come_in_order(ask):
    assert ask("sql", "from range(5000) t(n) order by n desc", "-f", "json").rows == [
        {"n": n} for n in reversed(range(5000))
    ]


def test_csv_keeps_formulas_as_text_and_leaves_numbers_alone(ask):
    cells = "'=1+1' as \"@a\", '+cmd', ' -2+3', '@SUM(A1)', 'x' || chr(13) || '=1', -1.5, '-1e-4', 'a=b', null, true"

    header, row = csv.reader(io.StringIO(ask("sql", f"select {cells}", "-f", "csv").out))

    assert header[0] == "'@a"
    assert row == ["'=1+1", "'+cmd", "' -2+3", "'@SUM(A1)", "x\n=1", "-1.5", "-1e-4", "a=b", "", "true"]


@pytest.mark.parametrize(
    "statement",
    [
        "delete from dim_run",
        "install httpfs",
        "set enable_external_access = true",
        "copy dim_run to '{file}'",
        "explain analyze copy dim_run to '{file}'",
    ],
)
def test_it_only_reads(ask, lab, tmp_path, statement):
    result = ask("sql", statement.format(file=tmp_path / "out.csv"))

    assert (result.code, result.out) == (1, "")
    assert "only reads the warehouse" in result.err
    assert (list(tmp_path.iterdir()), query(lab, "select count(*) from dim_run")) == ([], [(5,)])


@pytest.mark.parametrize(
    ("mistake", "code", "message"),
    [
        ("from dim_runs", 1, 'Did you mean "dim_run"?'),
        ("selec 1", 1, 'syntax error at or near "selec"'),
        ("select run_name::int from dim_run", 1, "Could not convert string"),
        ("select 1; select 2", 2, "Give one query, not 2"),
        ("", 2, "Give one query, not 0"),
    ],
)
def test_a_mistake_gives_one_message_and_no_output(ask, mistake, code, message):
    result = ask("sql", mistake, "-f", "json")

    assert (result.code, result.out) == (code, "")
    assert message in result.err


def test_an_endless_result_streams_and_stops_quietly_when_the_reader_leaves(lab):
    arguments = [sys.executable, "-m", "trainhouse", "sql", "from range(10000000000000)", "-f", "csv", "-w", lab]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        first = [process.stdout.readline() for _ in range(2)]
        process.stdout.close()

        assert (first, process.stderr.read()) == (["range\n", "0\n"], "")


def test_a_query_imports_nothing_heavy(lab):
    arguments = [sys.executable, "-X", "importtime", "-m", "trainhouse", "sql", "select 1", "-w", lab]
    log = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}

    assert imported & {"duckdb", "dagster", "polars", "pyarrow", "numpy"} == {"duckdb"}


def test_export_writes_a_table_as_parquet(ask, tmp_path):
    assert ask("export", "dim_run", tmp_path / "runs.parquet").code == 0

    runs = pl.read_parquet(tmp_path / "runs.parquet").filter(run_name="cheap")
    assert runs.select("wall_seconds", "cost_usd").rows() == [(5400, 3)]


def test_export_writes_a_query_as_csv_with_log_text_as_text(ask, tmp_path):
    ask("export", "select distinct value from run_parameter where name = 'note' order by all", tmp_path / "notes.csv")

    assert (tmp_path / "notes.csv").read_text() == "value\n'=1+1\nx\n"


def test_a_failed_export_leaves_the_earlier_file(ask, tmp_path):
    (tmp_path / "runs.csv").write_text("earlier")

    assert ask("export", "select run_name::int from dim_run", tmp_path / "runs.csv").code == 1
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"runs.csv": "earlier"}


def test_export_explains_a_wrong_ending_or_folder(ask, tmp_path):
    assert "End it in .parquet or .csv" in ask("export", "dim_run", tmp_path / "runs.xlsx").err
    assert "Check that its folder exists" in ask("export", "dim_run", tmp_path / "no" / "runs.csv").err
