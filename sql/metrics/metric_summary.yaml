description: Where each curve began, ended and was at its best.
grain: One row per series.
scope: run
key: [series_id]
references: {series_id: dim_series}
rules:
  - best_value between min_value and max_value
columns:
  series_id: Joins to dim_series.
  run_id: Joins to dim_run.
  metric: The series' name, as in dim_series.
  grain: step, epoch or run, as in dim_series.
  point_count: Points in fact_metric.
  non_finite_count: How many of them are NaN or infinite.
  first_value: Null if not finite.
  last_value: Null if not finite.
  min_value: The lowest finite value.
  max_value: The highest finite value.
  best_value: In the metric's own direction. Null if it has none.
  best_epoch: Epochs completed when the best value first appeared.
  best_step: The step at which it first appeared.
  best_elapsed_seconds: Running time when it first appeared.
  best_source_id: The file that logged it.
  best_source_line: The line that logged it.
