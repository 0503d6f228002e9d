description: Timers that add up to more than the phase they are part of, and side phases that take much of it.
grain: One row per run and kind.
scope: run
