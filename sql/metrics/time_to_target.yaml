description: cost_to_target for each [[target]] in trainhouse.toml, as a plain table. Empty until a target is set.
grain: One row per target and run below its settings file that has the metric.
key: [run_id, metric, target]
rules:
  - (cost_usd is null) = (missing_reason is not null)
columns:
  run_id: Joins to dim_run.
  experiment: As in dim_run.
  metric: As the target names it, a metric or a label.
  target: On the series' scale. For an accuracy, 93 becomes 0.93.
  series_id: The series that was used. Null when several share the label.
  reached: Null when it cannot be told.
  epoch: Epochs completed at the first point at or past the target.
  step: The global step at that point.
  value: The value at that point.
  seconds_to_target: Running time up to that point.
  accelerator_hours: That time on all accelerators.
  cost_usd: That time at the run's hourly price.
  seconds_after_target: Running time from that point to the run's end.
  cost_after_target_usd: That time at the run's hourly price.
  price_basis: As in dim_run. accelerator_estimate marks an estimate.
  missing_reason: Why the cost is null, and which setting supplies it.
