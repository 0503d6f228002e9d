description: Timers that add up to more than the phase they are part of.
grain: One row per run and phase.
scope: run
