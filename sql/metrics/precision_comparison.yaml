description: How much slower or faster each precision ran than its baseline, over the same work.
grain: One row per arm that is not of the baseline precision (fp32 if there is one) of its experiment, model and data set.
key: [run_id]
references: {run_id: dim_run, baseline_run_id: dim_run}
columns:
  experiment: As in dim_run.
  baseline_run_id: The run of the baseline precision that is most like the arm in hardware, batch size, seed and name.
  run_id: The arm.
  baseline_precision: fp32 if the experiment has it.
  precision: The arm's.
  matched_epoch: The last epoch that both completed.
  matched_step: The step at which both ended, for arms with no whole epoch.
  slowdown: The arm's wall time to that point over the baseline's. Below 1 is faster.
  cost_ratio: slowdown times the ratio of their hourly prices.
  memory_ratio: The arm's peak memory over the baseline's.
  also_differs_in: What else differs between the two, so that precision is not the only cause. Null if nothing known.
  missing_reason: Why slowdown is null.
