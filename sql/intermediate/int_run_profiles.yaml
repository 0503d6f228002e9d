description: Each run's facts from its logs, its jobs, its path and the settings together, before it is priced.
grain: One row per run.
