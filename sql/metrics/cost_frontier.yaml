description: The best buys. Runs are compared only within one experiment, data set and metric.
grain: One row per run and held-out metric with a finite value.
key: [run_id, metric]
rules:
  - (is_on_frontier is null) = (missing_reason is not null)
columns:
  run_id: Joins to dim_run.
  experiment: As in dim_run.
  dataset: As in dim_run. Runs that name none are compared with each other.
  metric: As in run_quality.
  higher_is_better: The metric's direction.
  is_main: The run's headline metric, as in run_quality.
  best_value: In the metric's own direction.
  seconds_to_best: Running time until it first appeared.
  cost_to_best_usd: That time at the run's hourly price.
  price_basis: As in dim_run. accelerator_estimate marks an estimate.
  basis: What the group is compared by. cost when two of its runs are priced, or its only timed one; else time.
  compared_run_count: Runs of the group that have that figure, this one too.
  is_on_frontier: No other run of the group is as good for less, or better for as little.
  missing_reason: Why the run could not be compared.
