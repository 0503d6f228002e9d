description: What keeps a run or a job from having a time, a rate, a cost or a month. `trainhouse gaps` turns it into settings.
grain: One row per run or job and thing it lacks.
columns:
  gap: time, hardware, price, rate, date, or job (its id fits several).
  run_id: Joins to dim_run. Null for a job.
  job_key: Joins to fact_job. Null for a run.
  name: The run's name or the job's id.
  seconds: How long it ran, to rank the gaps by.
  setting: The key of trainhouse.toml that closes the gap. Null if only a fuller log or export can.
  example: For the gap `job`, the setting's value for the first of the jobs.
  accelerator: As in dim_run or fact_job; cpu for a job that had none.
  instance_type: As in dim_run or fact_job.
  root: The folder whose trainhouse.toml reaches it.
  path: Its log or export, below the root.
  shares_file: Other runs are in the same file, so a [[run]] entry needs `name` as well as `match`.
  has_defaults: A settings file above it already has [defaults].
