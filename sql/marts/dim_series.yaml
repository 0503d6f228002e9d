description: Every numeric curve of every run, timers too, with what it means.
grain: One row per curve of one run; (run_id, metric, grain) is unique too.
scope: run
key: [series_id]
references: {run_id: dim_run}
rules:
  - grain in ('step', 'epoch', 'run')
columns:
  series_id: Stays the same as long as the run, the metric and the grain do.
  run_id: Joins to dim_run.
  metric: The role for the main series of a role, else a cleaned label.
  role: train_loss, val_loss, val_accuracy, val_top5_accuracy, learning_rate and the like. Null when unclear.
  label: The log's own word.
  split: train, validation or test. A test series takes a val_ role when the run has no validation, and a test curve also when no role is measured on both.
  grain: How often it was logged. step, epoch, or run for a closing figure.
  higher_is_better: Null when the metric has no known direction.
  is_mislabelled: The label names another quantity than the values are.
