description: What each export or bill says of a job, with times as Unix seconds on one clock.
grain: One row per row of an export.
