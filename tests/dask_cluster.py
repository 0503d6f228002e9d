"""A real Dask scheduler and worker processes, on loopback."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

# `dask worker` would also open a status page on every interface.
WORKER = """
import asyncio, sys
from distributed import Worker

async def work():
    async with Worker(sys.argv[1], host="127.0.0.1", dashboard_address="127.0.0.1:0", nthreads=1, memory_limit=0) as worker:
        await worker.finished()

asyncio.run(work())
"""


class Cluster:
    def __init__(self, client, processes):
        self.client, self._processes = client, processes
        self.address = client.scheduler.address

    def add_workers(self, count, **environment):
        wanted = len(self.client.nthreads()) + count
        command = [sys.executable, "-c", WORKER, self.address]
        workers = [
            subprocess.Popen(command, env=os.environ | environment, stderr=subprocess.DEVNULL) for _ in range(count)
        ]
        for worker in workers:
            self._processes.enter_context(worker)
            self._processes.callback(worker.kill)
        self.client.wait_for_workers(wanted, timeout=120)
        return workers


@contextmanager
def running_cluster():
    """With no workers yet."""
    distributed = pytest.importorskip("distributed", reason="Dask is missing: pip install '.[dask]'")
    with (
        distributed.LocalCluster(
            n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=50
        ) as scheduler,
        distributed.Client(scheduler.scheduler_address, set_as_default=False) as client,
        ExitStack() as processes,
    ):
        yield Cluster(client, processes)
