"""Run reading tasks on an existing Dask cluster."""

from collections.abc import Iterator

from trainhouse.errors import TrainhouseError
from trainhouse.ingest.worker import Outcome, Task, read_batch
from trainhouse.lake.catalog import Shard


def read_on_cluster(tasks: list[Task], scheduler: str) -> Iterator[tuple[Shard, list[Outcome]]]:
    try:
        from distributed import Client
    except ImportError as error:
        raise TrainhouseError("--scheduler needs Dask: pip install 'trainhouse[dask]'.") from error
    with Client(scheduler) as client:
        for future in client.map(read_batch, tasks, pure=False):
            yield future.result()
