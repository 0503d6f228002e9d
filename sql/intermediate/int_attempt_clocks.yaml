description: Where each attempt's clock starts, in time and in steps, and whether it covers the attempt.
grain: One row per attempt.
scope: run
