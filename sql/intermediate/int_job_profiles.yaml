description: Each job, with what its export leaves out filled in from its runs and from the defaults, before it is priced.
grain: One row per job.
