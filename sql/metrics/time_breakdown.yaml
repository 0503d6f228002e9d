description: Where each run's wall time went, in parts that do not overlap and add up to it.
grain: One row per timed run and part that its log shows.
key: [run_id, part]
columns:
  run_id: Joins to dim_run.
  part: training, validation, checkpoint, startup, repeated (work that a restart did again) or unaccounted.
  seconds: Wall time.
  share: Of the run's wall_seconds, 0 to 1.
  cost_usd: That time at the run's hourly price.
  price_basis: As in dim_run. accelerator_estimate marks an estimate.
  basis: >
    timer when the log timed it; pace for start-up, the first stretch's time beyond the later pace; remainder for what
    is left. Training that is a remainder includes any validation and checkpoints that the log does not time.
