"""A real S3 server, SeaweedFS, on loopback."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

import pytest

from building import REPOSITORY

KEY, SECRET = "test-key", "marigold-secret-4711"
PORTS = [
    "master.port",
    "master.port.grpc",
    "volume.port",
    "volume.port.grpc",
    "filer.port",
    "filer.port.grpc",
    "s3.port.grpc",
    "s3.port",
]


def free_ports(count):
    with ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextmanager
def running_s3(folder):
    """Yields the environment variables of a client, once the bucket `team` can be written."""
    s3fs = pytest.importorskip("s3fs", reason="s3fs is missing: pip install '.[s3]'")
    weed = shutil.which("weed") or shutil.which("weed", path=REPOSITORY / ".tools/seaweedfs/bin")
    if not weed:
        pytest.skip("SeaweedFS is missing: micromamba create -p .tools/seaweedfs -c conda-forge seaweedfs")
    user = {"name": "user1", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "users.json").write_text(json.dumps({"identities": [user]}))
    ports = dict(zip(PORTS, free_ports(len(PORTS)), strict=True))
    flags = (
        "-dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none -master.volumeSizeLimitMB=64 "
        "-volume.max=32 -volume.minFreeSpace=0 -filer.localSocket=filer.sock "
        "-s3 -s3.ip.bind=127.0.0.1 -s3.config=users.json -s3.port.iceberg=0 -s3.localSocket=s3.sock"
    )
    # By default it goes on making volumes for seconds after the first write, and fails requests meanwhile.
    (folder / "master.toml").write_text("[master.volume_growth]\ncopy_1 = 1\n")
    command = [weed, "server", *flags.split(), *(f"-{name}={port}" for name, port in ports.items())]
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server:
        try:
            _await_port(ports["s3.port"], server, folder / "log")
            client = s3fs.S3FileSystem(key=KEY, secret=SECRET, endpoint_url=endpoint)
            client.mkdir("team")
            client.pipe_file("team/ready", b"yes")
            yield {
                "AWS_ENDPOINT_URL": endpoint,
                "AWS_ACCESS_KEY_ID": KEY,
                "AWS_SECRET_ACCESS_KEY": SECRET,
                "AWS_DEFAULT_REGION": "us-east-1",
                "AWS_EC2_METADATA_DISABLED": "true",
                "NO_PROXY": "127.0.0.1",
                "no_proxy": "127.0.0.1",
            }
        finally:
            server.kill()


def _await_port(port, server, log):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    pytest.fail(f"SeaweedFS did not start:\n{log.read_text()[-2000:]}")
