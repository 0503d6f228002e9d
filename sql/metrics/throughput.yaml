description: How fast each run trained. Rates are work really done over training time, else over wall time.
grain: One row per run.
key: [run_id]
references: {run_id: dim_run}
rules:
  - (samples_per_second is null) = (missing_reason is not null)
columns:
  run_id: Joins to dim_run.
  samples_per_second: Across all devices.
  tokens_per_second: Across all devices.
  steps_per_second: Optimiser steps.
  time_basis: train where the log times training alone, else wall.
  uses_logged_rate: Work or time is unknown, so the sample or token rate is the median of one that the log prints as it goes.
  reported_samples_per_second: What the log claims for the whole run. It can be wrong; see `finding`.
  steady_samples_per_second: At the median pace after warm-up, so without compilation and stalls.
  steady_tokens_per_second: At that same pace.
  steady_steps_per_second: That pace. It needs three readings of the clock after the first.
  samples_per_accelerator_second: samples_per_second over accelerator_count.
  tokens_per_accelerator_second: tokens_per_second over accelerator_count.
  usd_per_million_samples: Wall time at the run's hourly price, over the samples trained on.
  usd_per_million_tokens: Wall time at the run's hourly price, over the tokens trained on.
  price_basis: As in dim_run. accelerator_estimate marks an estimate.
  peak_tflops: One accelerator's dense peak for the run's precision; for amp, that of fp16.
  mfu: 6 x parameters x tokens per second, over the peak of all accelerators. 0 to 1.
  mfu_missing_reason: Why mfu is null, and which setting supplies it.
  missing_reason: Why samples_per_second is null, and which setting supplies it.
