description: What the exports and bills together say of each job.
grain: One row per job, with all its requeues.
