description: The main curves side by side, by whole epoch. Each value is the last one logged in the epoch.
grain: One row per run and completed epoch that has a point.
scope: run
key: [run_id, epoch]
rules:
  - epoch >= 1
  - epoch_seconds > 0
columns:
  run_id: Joins to dim_run.
  epoch: Epochs completed. The first is 1, however the log counts.
  logged_epoch: The epoch's number as the log printed it.
  epoch_seconds: Wall time of this epoch. Null unless the clock was read at both its ends.
  elapsed_seconds: Running time at the epoch's end.
  samples_per_second: Samples per epoch over the epoch's training time, else its wall time. Needs train_samples.
  train_loss: The epoch's own figure where the log has one, else that of its last logged step.
  val_loss: The last evaluation in the epoch.
  val_accuracy: The last evaluation in the epoch, 0 to 1.
  val_top5_accuracy: The last evaluation in the epoch, 0 to 1.
  learning_rate: The last logged in the epoch.
