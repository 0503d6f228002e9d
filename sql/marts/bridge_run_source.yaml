description: Which files tell of which run, duplicates and hyperparameter files too.
grain: One row per run and file.
key: [run_id, source_id]
references: {run_id: dim_run, source_id: dim_source}
columns:
  run_id: Joins to dim_run.
  source_id: Joins to dim_source.
