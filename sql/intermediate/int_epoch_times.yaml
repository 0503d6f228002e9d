description: When each epoch ended and how long it took, in the last attempt that completed it.
grain: One row per run and epoch whose end was timed.
scope: run
