description: The median pace after warm-up, and the median of each rate that the log prints as it goes.
grain: One row per run that has either.
scope: run
