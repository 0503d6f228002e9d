description: Losses that diverged and metrics that never moved.
grain: One row per run and kind.
scope: run
