description: The accelerator-hours and dollars of each stretch of a job.
grain: One row per row of int_job_periods.
