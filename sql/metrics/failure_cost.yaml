description: What failures cost, by cause. A run counts once, and so does a job that left no log.
grain: One row per cause and outcome.
columns:
  cause: As in run_failure.
  outcome: ended or restarted, as in run_failure.
  run_count: Runs with this cause.
  job_count: Scheduler jobs with this cause that left no log.
  priced_count: Those of both whose cost is known, which cost_usd covers.
  accelerator_hours: Summed over those for which they are known.
  cost_usd: Whole runs that ended; the repeated work of those that restarted.
  estimated_usd: The part of cost_usd that is an accelerator_estimate. Null if none is.
