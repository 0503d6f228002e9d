description: The main curves side by side, by step.
grain: One row per run and logged step.
scope: run
key: [run_id, step]
columns:
  run_id: Joins to dim_run.
  step: The global step, as the log counts.
  epoch: Epochs completed, fractional mid-epoch.
  step_seconds: The time of one step, as logged, else the mean since the last reading of the clock.
  elapsed_seconds: Running time up to this step.
  train_loss: Null if not logged at this step, or not finite.
  val_loss: The last evaluation at this step.
  val_accuracy: The last evaluation at this step, 0 to 1.
  learning_rate: As logged.
  grad_norm: As logged.
