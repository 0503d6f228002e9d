description: >
  What it took to reach a target: the first point at or past it, in the metric's own direction, with no interpolation.
  The name is looked up as a metric, then as a label; epoch grain beats step.
grain: One row per run that has the metric.
parameters: [metric, target]
columns:
  run_id: Joins to dim_run.
  experiment: As in dim_run.
  series_id: The series that was used. Null when several share the label.
  reached: Null when it cannot be told.
  epoch: Epochs completed at that point.
  step: The global step at that point.
  value: The value at that point.
  seconds_to_target: Running time up to that point.
  accelerator_hours: That time on all accelerators.
  cost_usd: That time at the run's hourly price.
  cost_after_target_usd: The rest of the run at that price.
  price_basis: As in dim_run. accelerator_estimate marks an estimate.
  missing_reason: Why the cost is null, and which setting supplies it.
