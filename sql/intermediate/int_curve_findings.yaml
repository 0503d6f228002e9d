description: Main curves that ended in NaN or at an absurd size, held NaN on the way, or never moved.
grain: One row per run and kind.
scope: run
