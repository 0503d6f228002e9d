description: What more accelerators bought, among runs of one experiment, data set, model, size, accelerator and precision.
grain: One row per run with a rate, in such a group that tried more than one accelerator count.
key: [run_id]
columns:
  run_id: Joins to dim_run.
  experiment: As in dim_run.
  model: As in dim_run.
  accelerator: As in dim_run.
  accelerator_count: As in dim_run.
  unit: tokens where they are known, else samples.
  units_per_second: The steady rate where there is one, else the overall rate.
  baseline_accelerator_count: The smallest count in the group.
  speedup: The rate over the median rate at that count.
  efficiency: speedup over the growth in accelerators. 1 is linear scaling.
