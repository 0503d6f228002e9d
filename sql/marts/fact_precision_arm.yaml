description: Runs of an experiment that tried more than one numeric precision.
grain: One row per run of such an experiment whose precision is known.
key: [run_id]
references: {run_id: dim_run}
columns:
  run_id: Joins to dim_run.
  experiment: As in dim_run.
  precision: As in dim_run.
  epochs_completed: Whole epochs.
  wall_seconds: As in dim_run. Arms that ran for different lengths are compared in precision_comparison.
  seconds_per_epoch: The mean over completed epochs.
  samples_per_second: As in throughput.
  peak_memory_bytes: As in dim_run.
  cost_usd: As in dim_run.
  price_basis: As in dim_run. accelerator_estimate marks an estimate.
