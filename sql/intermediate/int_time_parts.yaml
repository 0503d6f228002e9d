description: Seconds of each part of a run as its clocks tell them, before they are fitted into its wall time.
grain: One row per run whose log has a clock.
scope: run
