description: Ids that were given out before a later file showed two runs to be one.
grain: One row per id merged into another.
key: [old_run_id]
references: {run_id: dim_run}
columns:
  old_run_id: The id that is no longer in dim_run.
  run_id: The run it is now part of.
