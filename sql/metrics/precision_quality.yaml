description: What each precision did to quality, at the last epoch both arms completed, else at the step where both ended.
grain: One row per pair in precision_comparison and quality metric that both logged.
key: [run_id, metric]
columns:
  baseline_run_id: As in precision_comparison.
  run_id: The arm.
  metric: The series' name, as in dim_series.
  matched_epoch: As in precision_comparison.
  baseline_value: The baseline's last value there. Null if not finite.
  value: The arm's last value there. Null if not finite.
  higher_is_better: The metric's direction.
  improvement: How much better the arm is than the baseline. Below 0 is worse.
