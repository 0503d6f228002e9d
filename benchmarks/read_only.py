"""The first stages of a build alone, logs to Parquet. Usage: read_only.py LOGS LAKE"""

import sys

from trainhouse.ingest.executors import default_workers
from trainhouse.ingest.listing import list_paths
from trainhouse.ingest.update import update_lake
from trainhouse.lake.catalog import Lake

if __name__ == "__main__":
    update_lake(Lake(sys.argv[2]), list_paths([sys.argv[1]], []), 1, default_workers(), None, lambda done, total: None)
