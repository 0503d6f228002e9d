description: Each point that beat all before it. The first point at or past any target is among these.
grain: One row per new best value of a series that has a direction.
scope: run
columns:
  series_id: Joins to dim_series.
  run_id: Joins to dim_run.
  metric: The series' name, as in dim_series.
  grain: step, epoch or run, as in dim_series.
  sequence: The point's place in fact_metric.
  step: The global step.
  epoch: Epochs completed.
  elapsed_seconds: Running time up to this point.
  value: The new best value.
  source_id: The file, in dim_source.
  source_line: The line in that file, from 1.
