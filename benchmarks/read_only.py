"""The first stages of a build alone, logs to Parquet. Usage: read_only.py LOGS LAKE"""

import gc
import sys


def main(logs: str, lake_folder: str) -> None:
    gc.set_threshold(100_000, 20, 100)  # the command line too collects seldom, from before its imports
    from trainhouse.ingest.executors import default_workers
    from trainhouse.ingest.listing import list_paths
    from trainhouse.ingest.update import update_lake
    from trainhouse.lake.catalog import Lake

    lake = Lake(lake_folder)
    update_lake(lake, list_paths([logs], []), 1, default_workers(), None, lambda done, total: None)
    lake.sweep()


if __name__ == "__main__":
    main(*sys.argv[1:])
