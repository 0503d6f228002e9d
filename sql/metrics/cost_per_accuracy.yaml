description: What each run's best validation or test accuracy cost.
grain: One row per run and accuracy metric.
key: [run_id, metric]
references: {run_id: dim_run}
rules:
  - best_value between 0 and 1.000001
  - (usd_per_point is null) = (missing_reason is not null)
columns:
  run_id: Joins to dim_run.
  metric: The series' name, as in dim_series. Epoch grain beats step.
  best_value: 0 to 1.
  seconds_to_best: Running time until it first appeared.
  cost_to_best_usd: That time at the run's hourly price.
  usd_per_point: cost_to_best_usd over the best value in percent.
  cost_after_best_usd: The rest of the run at its hourly price.
  price_basis: As in dim_run. accelerator_estimate marks an estimate.
  missing_reason: Why a figure is null, and which setting supplies it.
