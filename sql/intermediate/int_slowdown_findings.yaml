description: Training that lost a quarter of its speed for three windows in a row.
grain: At most one row per run.
scope: run
