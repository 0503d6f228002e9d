description: >
  Each attempt cut into up to twenty equal amounts of work, with the seconds per step or epoch (`pace`) in each.
  Warm-up lasts until the first reading that follows any work.
grain: One row per attempt, clock (the wall clock or the training timer) and window.
scope: run
