description: The work that each run's clock covers, repeated work too. A total is null unless every attempt has its part.
grain: One row per run.
scope: run
