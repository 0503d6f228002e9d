"""Start a real Superset on loopback, import the dashboard, open it in Chromium and count each chart's rows.

    python bi/superset/check.py

It exits 1 unless every chart is drawn from at least one row. The first run installs Superset into .tools/superset.
"""

import argparse
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from bundle import CHARTS, SLUG, write_bundle
from playwright.sync_api import Page, Response, sync_playwright

import trainhouse

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parents[1]
PATIENCE_SECONDS = 300
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def install_superset(environment: Path) -> None:
    if not (environment / "bin/superset").exists():
        venv.create(environment, with_pip=True)
        subprocess.run([environment / "bin/pip", "install", "-q", "-r", HERE / "requirements.txt"], check=True)


@contextmanager
def running_superset(environment: Path, home: Path, bundle: Path, password: str) -> Iterator[str]:
    """Yields the address of a new Superset that has imported the bundle."""
    variables = os.environ | {
        "SUPERSET_HOME": str(home),
        "SUPERSET_SECRET_KEY": secrets.token_hex(),
        "SCARF_ANALYTICS": "false",
    }
    variables.pop("SUPERSET_CONFIG_PATH", None)  # it could name the database of a Superset in use
    admin = ["--username=admin", "--firstname=a", "--lastname=a", "--email=admin@example.com", f"--password={password}"]
    steps = [
        ["db", "upgrade"],
        ["fab", "create-admin", *admin],
        ["init"],
        ["import-dashboards", "-p", str(bundle), "-u", "admin"],
    ]
    for step in steps:
        print("superset", step[0], file=sys.stderr)
        done = subprocess.run([environment / "bin/superset", *step], env=variables, cwd=home, capture_output=True)
        if done.returncode:
            sys.exit(done.stderr.decode())
    with socket.create_server(("127.0.0.1", 0)) as listener, (home / "server.log").open("w") as log:
        bind = f"--bind=fd://{listener.fileno()}"
        command = [str(environment / "bin/gunicorn"), bind, "--threads=4", "--timeout=0", "superset.app:create_app()"]
        with subprocess.Popen(command, env=variables, cwd=home, pass_fds=[listener.fileno()], stderr=log) as server:
            try:
                yield f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                server.terminate()


@contextmanager
def signed_in(address: str, password: str) -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        # Superset queries only for the charts in view.
        page = browser.new_page(viewport={"width": 1600, "height": 2150})
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.goto(f"{address}/login/")
        page.fill("#username", "admin")
        page.fill("#password", password)
        page.press("#password", "Enter")
        page.wait_for_url("**/welcome/")
        yield page


def rows_by_chart(page: Page, address: str) -> dict[str, int | str]:
    """The number of rows that each chart's own query gave, or its error."""
    answers: dict[int, Response] = {}

    def note(response: Response) -> None:
        url = urlsplit(response.url)
        if url.path == "/api/v1/chart/data" and "slice_id" in url.query:
            answers[json.loads(parse_qs(url.query)["form_data"][0])["slice_id"]] = response

    page.on("response", note)
    page.goto(f"{address}/superset/dashboard/{SLUG}/")
    listed = page.request.get(f"{address}/api/v1/dashboard/{SLUG}/charts").json()["result"]
    deadline = time.monotonic() + PATIENCE_SECONDS
    while len(answers) < len(listed) and time.monotonic() < deadline:
        page.wait_for_timeout(500)
    page.wait_for_timeout(5000)  # the charts' animations
    rows: dict[str, int | str] = {chart["name"]: "it sent no query" for chart in CHARTS}
    for chart in listed:
        if answer := answers.get(chart["id"]):
            drawn = page.locator(f"#chart-id-{chart['id']}").locator("canvas, table").count()
            count = answer.json()["result"][0]["rowcount"] if answer.ok else answer.text()
            rows[chart["slice_name"]] = count if drawn or not answer.ok else f"{count} rows, but nothing was drawn"
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--uri", help="a warehouse or its PostgreSQL copy (default: build the example logs)")
    parser.add_argument("--environment", type=Path, default=REPOSITORY / ".tools/superset")
    parser.add_argument("--screenshot", type=Path, help="save the dashboard as this PNG")
    arguments = parser.parse_args()
    environment, password = arguments.environment.resolve(), secrets.token_hex()
    install_superset(environment)
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        logs = [REPOSITORY / "raw", REPOSITORY / "tests/samples/sacct"]
        uri = arguments.uri or f"duckdb:///{trainhouse.build(logs, home / 'warehouse').database}?access_mode=read_only"
        write_bundle(home / "dashboard.zip", uri)
        with (
            running_superset(environment, home, home / "dashboard.zip", password) as address,
            signed_in(address, password) as page,
        ):
            rows = rows_by_chart(page, address)
            if arguments.screenshot:
                page.screenshot(path=arguments.screenshot)
    for name, count in rows.items():
        print(f"{name:40} {count}")
    return 0 if all(isinstance(count, int) and count for count in rows.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
