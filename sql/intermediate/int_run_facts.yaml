description: What the logs alone say of each run, the best telling first.
grain: One row per run.
scope: run
