description: What each precision did to quality, at the last epoch both arms completed.
grain: One row per pair in precision_comparison and metric that has a direction.
key: [run_id, metric]
references: {run_id: dim_run}
columns:
  baseline_run_id: As in precision_comparison.
  run_id: The arm.
  metric: The series' name, as in dim_series.
  matched_epoch: As in precision_comparison.
  baseline_value: The baseline's last value in that epoch. Null if not finite.
  value: The arm's last value in that epoch. Null if not finite.
  higher_is_better: The metric's direction.
