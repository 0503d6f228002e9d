description: The files of each run, and whether each adds anything to it.
grain: One row per run and file.
scope: run
