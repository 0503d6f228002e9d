description: Which runs ran in which jobs, and the part of each job that a run bears.
grain: One row per run and job.
key: [run_id, job_key]
rules:
  - share between 0 and 1
columns:
  run_id: Joins to dim_run.
  job_key: Joins to fact_job.
  job_id: As in fact_job.
  share: The run's part of the job. A job's shares add up to 1.
  share_basis: whole, accelerator_time, time (where a run's count is unknown) or equal (where a run has no clock).
  accelerator_hours: The run's part of those allocated.
  price_basis: As in fact_job. accelerator_estimate marks an estimate.
  cost_usd: The run's part of the job's cost.
