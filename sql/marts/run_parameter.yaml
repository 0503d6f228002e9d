description: Hyperparameters, from the log and from the files beside it. Credentials are redacted.
grain: One row per run and hyperparameter.
scope: run
key: [run_id, name]
references: {run_id: dim_run}
columns:
  run_id: Joins to dim_run.
  name: As the log names it; nested names are joined with dots.
  value: As text. Use try_cast for numbers.
