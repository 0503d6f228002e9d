description: Runs that failed, were cancelled, diverged or had to be restarted, each with one cause.
grain: One row per such run, however many ranks reported it.
key: [run_id]
columns:
  run_id: Joins to dim_run.
  cause: diverged, a kind of fact_event such as out_of_memory, or unknown. A cause beats its symptoms, such as a timeout.
  outcome: ended, or restarted when the run went on afterwards.
  rank_count: Ranks that reported this cause, where the lines name them.
  accelerator_hours: Of the whole run if it ended, else of the work that was repeated.
  cost_usd: Of the whole run if it ended, else of the work that was repeated.
  price_basis: As in dim_run. accelerator_estimate marks an estimate.
  message: The line that shows the cause.
  source_id: Its file, in dim_source.
  source_line: Its line in that file.
