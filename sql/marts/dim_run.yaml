description: Each training once, however many files tell of it, with its hardware, time and cost.
grain: One row per run.
key: [run_id]
rules:
  - status in ('finished', 'paused', 'cancelled', 'failed', 'incomplete', 'unknown')
  - (wall_seconds is null) = (time_coverage = 'none')
  - wall_seconds > 0
  - (cost_usd is null) = (missing_reason is not null)
columns:
  run_id: Stays the same when the log grows or its folder moves.
  run_name: Unique and readable. The log's own name, else made from its path; it may lengthen when a namesake arrives.
  experiment: From the settings, else the log or tracker, else the nearest folder with a descriptive name.
  owner: Who ran it, from the settings, the tracker or the scheduler.
  dataset: From the settings or the log.
  model: From the settings or the log.
  format: The reader of the file that tells the run best.
  is_inferred: That file is home-made, and its structure was worked out. `trainhouse inspect` shows how.
  status: finished, paused, cancelled, failed, incomplete (short of its plan, perhaps still running) or unknown.
  precision: fp64, fp32, tf32, fp16, bf16, fp8, or amp for mixed precision of unstated type.
  batch_size: Samples per optimiser step, on all devices together.
  seed: The random seed, where the log states it.
  cluster: Where it ran, from the settings or the scheduler.
  accelerator: One name for all spellings, as specific as the log.
  accelerator_count: On all machines. One when an accelerator is named and nothing shows more; null when several are listed and no number used; 0 in a job that had none.
  node_count: Machines.
  instance_type: The cloud machine type.
  parameter_count: Of the model.
  planned_epochs: What the run set out to do.
  planned_steps: What the run set out to do.
  last_epoch: Epochs completed at the last point, fractional mid-epoch.
  last_step: The last step logged.
  attempt_count: How often it was started.
  job_count: Scheduler jobs joined to it; see bridge_run_job.
  started_at: UTC where the log gives Unix time, or a date with an offset outside a line's prefix; else as written.
  started_at_basis: Where the date comes from. config, log, job, path, or file_time (only with use_file_times).
  wall_seconds: Time spent running, with replaced work and without the gaps between attempts. Its jobs' time if the log has no clock.
  time_coverage: Whether the clock covers the whole run, a part of it (partial), or none.
  logged_time_coverage: The same for the log's own clock, which times the points, before settings and jobs add to it.
  allocated_seconds: How long its jobs held machines for it. Null without a job.
  accelerator_hours: Its share of what its jobs were allocated, else accelerator_count times the hours run.
  usd_per_hour: For the whole run, all machines.
  price_basis: billed, config, log, instance_list_price, or accelerator_estimate. The last is an estimate. Of several jobs, the least sure.
  price_as_of: The date of the price.
  price_source: Where the price comes from.
  cost_usd: Its share of its jobs' cost, else usd_per_hour times the hours run, which with partial time_coverage are not all.
  missing_reason: Why it has no cost, and what supplies one.
  peak_memory_bytes: Allocated, not reserved, on one accelerator.
  notes: From `trainhouse tag`, else the settings, else the tracker.
  team: From [[run]] or `folders`, else its job, else [defaults].
  project: From [[run]] or `folders`, else its job, else [defaults].
  energy_kwh: From CodeCarbon, else its share of Slurm's ConsumedEnergy, else the power of its GPUs alone as a tracker sampled it.
  mean_gpu_utilization: From a tracker's samples, else from sacct. 0 to 1.
  is_possibly_included: It names no job and may have run in one, so fact_spend shows its cost apart.
