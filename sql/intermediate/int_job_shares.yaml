description: How each job is divided among the runs in it.
grain: One row per job and run.
