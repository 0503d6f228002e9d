description: Time to train by MLPerf's rules, the mean without the fastest and the slowest run.
grain: One row per round, submitter, system and benchmark.
key: [score_id]
rules:
  - (score_minutes is null) = (missing_reason is not null)
  - failed_count between 0 and run_count
columns:
  score_id: Made from the four columns below, of which any may be null.
  round: The name of the folder that holds the submitter's, such as v5.0. Null outside a submission's tree.
  submitter: From the path, else the log's submission_org.
  system: From the path, else the log's submission_platform.
  benchmark: As the log names it.
  run_count: Runs found, failed ones too.
  failed_count: Runs that were aborted or never stopped. Each counts as the slowest.
  accelerator: As in dim_run.
  accelerator_count: On all nodes, from the system's JSON file.
  scaling_factor: From scaling.json, else 1.
  missing_reason: Why there is no score.
  score_minutes: The mean time from run_start to run_stop of the runs kept, times scaling_factor.
