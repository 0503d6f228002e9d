description: What each file states about a run.
grain: One row per run and telling or sidecar.
scope: run
