description: Where the time went. A sum over one run, phase and clock counts nothing twice.
grain: One row per attempt, stretch, phase and clock.
scope: run
rules:
  - seconds >= 0
columns:
  run_id: Joins to dim_run.
  attempt: Which start of the run, from 1. Replaced work is here too.
  epoch: The epoch in which the stretch ends. Null with step for time stated only for the whole attempt or after the last reading.
  step: The step at which the stretch ends, where the log has steps.
  phase: total, train, forward_backward, optimizer, data, validation, checkpoint, or the log's own.
  parent_phase: The phase that this one is part of. Null for total.
  clock: wall, or device for time measured on the accelerator.
  seconds: The stretch's own time, never cumulative.
