description: How good each run became on held-out data, what that cost, and what was spent afterwards.
grain: One row per run and validation or test metric that has a direction.
key: [run_id, metric]
rules:
  - (cost_to_best_usd is null) = (missing_reason is not null)
columns:
  run_id: Joins to dim_run.
  metric: The series' name, as in dim_series. Epoch grain beats step.
  series_id: Joins to dim_series.
  higher_is_better: The metric's direction.
  is_accuracy: The values are an accuracy, 0 to 1.
  is_main: The run's one headline metric. A curve beats a closing figure; then the task's own (mAP, mIoU, BLEU, WER, EER), accuracy, other usual scores and errors, validation loss, the rest. A score logged with every training batch is never listed.
  best_value: In the metric's own direction.
  last_value: Null if not finite.
  best_epoch: Epochs completed when the best value first appeared.
  best_step: The step at which it first appeared.
  seconds_to_best: Running time until then.
  cost_to_best_usd: That time at the run's hourly price.
  seconds_after_best: Running time from then to the run's end.
  cost_after_best_usd: That time at the run's hourly price.
  price_basis: As in dim_run. accelerator_estimate marks an estimate.
  missing_reason: Why the costs are null, and which setting supplies them.
