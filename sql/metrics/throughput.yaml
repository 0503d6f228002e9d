description: How fast each run trained. Rates are work really done over training time, else over wall time.
grain: One row per run.
key: [run_id]
references: {run_id: dim_run}
rules:
  - samples_per_second is not null or missing_reason is not null
columns:
  run_id: Joins to dim_run.
  samples_per_second: Across all devices.
  tokens_per_second: Across all devices.
  steps_per_second: Optimiser steps.
  time_basis: train where the log times training alone, else wall.
  reported_samples_per_second: What the log claims. It can be wrong; see `finding`.
  mfu: 6 x parameters x tokens per second, over the accelerators' dense peak for the run's precision. 0 to 1.
  missing_reason: Why samples_per_second is null, and which setting supplies it.
