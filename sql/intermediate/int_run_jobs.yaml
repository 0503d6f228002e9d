description: What its jobs tell of a run. Time and outcome come only from jobs that it had to itself.
grain: One row per run with a job.
