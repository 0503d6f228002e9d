"""Run Dagster's code server, daemon and UI for one warehouse, until told to stop."""

import os
import signal
import socket
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import dagster as dg
import yaml
from filelock import FileLock, Timeout

from trainhouse.definitions import service_settings
from trainhouse.definitions.processes import ProcessGroup
from trainhouse.definitions.service_settings import ServiceSettings
from trainhouse.definitions.triggers import UNFINISHED
from trainhouse.errors import TrainhouseError
from trainhouse.pipeline import explained
from trainhouse.warehouse.folder import WarehouseFolder

LOOPBACK = "127.0.0.1"
POLL_SECONDS = 0.2
INSTANCE_SETTINGS = {
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
    "concurrency": {"runs": {"max_concurrent_runs": 1}},
    "run_queue": {"dequeue_interval_seconds": 1},
    "retention": {"sensor": {"purge_after_days": {"skipped": 1}}},
    # Steps print nothing, and capturing that would cost four more processes a build.
    "compute_logs": {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"},
}
ENVIRONMENT = {
    "DAGSTER_DISABLE_TELEMETRY": "1",
    "DAGSTER_SENSOR_GRPC_TIMEOUT_SECONDS": "900",  # listing a large network folder takes minutes
    "GRPC_VERBOSITY": "ERROR",
}


def run_server(settings: ServiceSettings, port: int | None, on_ready: Callable[[], None]) -> None:
    """Returns after SIGTERM, SIGINT or SIGHUP. With no port there is no UI."""
    folder = WarehouseFolder(Path(settings.build.warehouse))
    with explained(folder.path), _own_home(folder) as home, tempfile.TemporaryDirectory() as private:
        if port:
            _require_free(port)
        folder.lake_url(settings.build.lake)
        code_socket = Path(private, "code")
        location = {"grpc_server": {"socket": str(code_socket), "location_name": "trainhouse"}}
        workspace = home / "workspace.yaml"
        workspace.write_text(yaml.safe_dump({"load_from": [location]}), "utf-8")
        own = {"DAGSTER_HOME": str(home), service_settings.VARIABLE: settings.model_dump_json()}
        signals = _collect_signals()

        with ProcessGroup({**os.environ, **ENVIRONMENT, **own}) as children:

            def wait_until(condition: Callable[[], bool]) -> bool:
                while not signals and not condition():
                    if name := children.ended():
                        raise TrainhouseError(f"Dagster's {name} ended; its messages are above. Serve again.")
                    time.sleep(POLL_SECONDS)
                return not signals

            code = ("--module-name", "trainhouse.definitions", "--empty-working-directory")
            quiet = ("--log-level", "warning")
            children.start("code server", "dagster", "api", "grpc", "--socket", str(code_socket), *code, *quiet)
            if not wait_until(code_socket.exists):
                return
            children.start("daemon", "dagster._daemon", "run", "--workspace", str(workspace), *quiet)
            if port:
                address = ("--host", LOOPBACK, "--port", str(port), "--dagster-log-level", "warning")
                children.start("UI", "dagster_webserver", "--workspace", str(workspace), *address)
            if wait_until(lambda: not port or _answers(port)):
                on_ready()
                wait_until(lambda: False)


@contextmanager
def _own_home(folder: WarehouseFolder) -> Iterator[Path]:
    """Dagster's history, held by this server alone."""
    home = folder.path / ".trainhouse" / "dagster"
    home.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(home / "serve.lock").acquire(timeout=0)
    except Timeout as error:
        raise TrainhouseError(f"{folder.path}: `trainhouse serve` is already running here. Stop it first.") from error
    with lock:
        (home / "dagster.yaml").write_text(yaml.safe_dump(INSTANCE_SETTINGS), "utf-8")
        _cancel_unfinished(home)
        try:
            yield home
        finally:
            _cancel_unfinished(home)


def _cancel_unfinished(home: Path) -> None:
    """A run whose process is gone would hold back every later one."""
    with dg.DagsterInstance.from_config(str(home)) as instance:
        for run in instance.get_runs(dg.RunsFilter(statuses=UNFINISHED)):
            instance.report_run_canceled(run, "The server stopped during this run.")


def _collect_signals() -> list[int]:
    received: list[int] = []
    # Under nohup, SIGHUP is to stay ignored.
    hang_up = [] if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN else [signal.SIGHUP]
    for number in (signal.SIGTERM, signal.SIGINT, *hang_up):
        signal.signal(number, lambda number, frame: received.append(number))
    return received


def _require_free(port: int) -> None:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        raise TrainhouseError(
            f"Cannot serve on port {port}: {os.strerror(error.errno or 0)}. Pass another --port, or --no-ui."
        ) from error


def _answers(port: int) -> bool:
    with suppress(OSError), socket.create_connection((LOOPBACK, port), timeout=1):
        return True
    return False
