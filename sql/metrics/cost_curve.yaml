description: What each further gain in quality cost. Where the costs are null, run_quality has the reason.
grain: One row per new best value of a held-out accuracy or of a run's main metric.
columns:
  run_id: Joins to dim_run.
  metric: As in run_quality.
  sequence: The point's place in fact_metric.
  epoch: Epochs completed.
  step: The global step.
  value: The new best value.
  elapsed_seconds: Running time up to it. Null unless the clock covers the whole run.
  cost_usd: That time at the run's hourly price.
  gain: How much better it is than the best before. Null for the first value.
  marginal_cost_usd: Spent since the best before.
  marginal_usd_per_point: marginal_cost_usd over the gain in percentage points. Only for an accuracy.
  cost_after_usd: Spent from here to the run's end, which stopping here would have saved.
  price_basis: As in dim_run. accelerator_estimate marks an estimate.
  source_id: The file, in dim_source.
  source_line: The line in that file.
