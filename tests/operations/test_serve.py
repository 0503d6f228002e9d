"""`trainhouse serve`, with a real Dagster daemon, UI and PostgreSQL."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.request import urlopen

import dagster as dg
import pytest

from building import query, trainhouse, write_files
from postgres_server import PASSWORD, free_port, running_postgres

LOG = "epoch,loss,val_loss\n0,{0}.9,{0}.8\n1,{0}.5,{0}.6\n2,{0}.3,{0}.4\n"
PATIENCE_SECONDS = 240


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return result


def processes():
    """The parent, group and command of each living process."""
    listing = subprocess.check_output(["ps", "-Aww", "-o", "stat=,ppid=,pgid=,args="], text=True)
    rows = (line.split(maxsplit=3) for line in listing.splitlines() if not line.startswith("Z"))
    return [(int(parent), int(group), command) for _, parent, group, command in rows]


def commands_in(group):
    return [command for _, found, command in processes() if found == group]


@contextmanager
def serving(folder, *arguments, **environment):
    """Yields the server, and the process group of all that it starts."""
    command = [sys.executable, "-m", "trainhouse", "serve", "logs", *map(str, arguments)]
    with (
        (folder / "output").open("w") as output,
        subprocess.Popen(command, cwd=folder, env=os.environ | environment, stdout=output, stderr=output) as server,
    ):
        try:
            yield (
                server,
                wait_for(lambda: next((g for p, g, c in processes() if p == server.pid and "dagster" in c), 0)),
            )
        finally:
            server.kill()


def test_the_daemon_picks_up_a_new_log_publishes_it_and_stops_cleanly(tmp_path):
    write_files(
        tmp_path / "logs", {"first/history.csv": LOG.format(1), "trainhouse.toml": "[schedule]\nwatch_seconds = 1"}
    )
    home, port = tmp_path / "warehouse/.trainhouse/dagster", free_port()

    with running_postgres() as url, serving(tmp_path, "--port", port, TRAINHOUSE_POSTGRES_URL=url) as (server, group):
        instance = dg.DagsterInstance.from_config(str(home))

        def have_ended(count):
            assert server.poll() is None, (tmp_path / "output").read_text()
            return sum(run.is_finished for run in instance.get_runs()) == count

        wait_for((tmp_path / "warehouse/warehouse.duckdb").exists)
        write_files(tmp_path / "arriving", {"history.csv": LOG.format(2)}).rename(tmp_path / "logs/second")
        wait_for(lambda: have_ended(2))

        assert query(tmp_path / "warehouse", "select run_name from dim_run order by 1") == [("first",), ("second",)]
        with pytest.importorskip("psycopg").connect(url) as client:
            assert client.execute("select count(*) from trainhouse.fact_epoch").fetchall() == [(6,)]
        wait_for(lambda: "The UI is at" in (tmp_path / "output").read_text())
        assert b"dagster_webserver_version" in urlopen(f"http://127.0.0.1:{port}/server_info").read()
        assert "is already running here" in trainhouse("serve", "logs", "--no-ui", cwd=tmp_path).stderr
        assert PASSWORD not in " ".join(commands_in(group))

        server.send_signal(signal.SIGTERM)
        assert server.wait() == 0
        assert commands_in(group) == []

    assert [run.is_success for run in instance.get_runs()] == [True, True]
    assert not instance.telemetry_enabled
    assert "Traceback" not in (tmp_path / "output").read_text()
    assert [path for path in tmp_path.rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()] == []


def test_a_killed_server_leaves_no_process_and_a_stale_run_holds_nothing_back(tmp_path):
    write_files(tmp_path, {"logs/history.csv": LOG.format(1), "warehouse/.trainhouse/dagster/dagster.yaml": ""})
    instance = dg.DagsterInstance.from_config(str(tmp_path / "warehouse/.trainhouse/dagster"))
    instance.add_run(dg.DagsterRun(job_name="build_warehouse", run_id="stale", status=dg.DagsterRunStatus.STARTED))

    with serving(tmp_path, "--no-ui") as (server, group):
        assert instance.get_run_by_id("stale").is_finished
        server.kill()
        wait_for(lambda: not commands_in(group))


def test_a_port_in_use_is_refused_with_the_remedy(tmp_path):
    (tmp_path / "raw").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = trainhouse("serve", "--port", taken.getsockname()[1], cwd=tmp_path)

    assert done.returncode == 1
    assert done.stderr.endswith("Address already in use. Pass another --port, or --no-ui.\n")
