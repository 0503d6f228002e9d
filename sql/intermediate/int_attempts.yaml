description: How long each attempt ran, and how much work it did in that time.
grain: One row per attempt.
scope: run
