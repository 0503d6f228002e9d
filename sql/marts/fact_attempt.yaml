description: Each time a run was started or resumed.
grain: One row per start of a run.
key: [run_id, attempt]
references: {run_id: dim_run}
rules:
  - wall_seconds > 0
  - first_step <= last_step
columns:
  run_id: Joins to dim_run.
  attempt: 1 to n in the order they ran.
  job_id: The scheduler job it ran in, from the export, else as its log or its file's name says.
  started_at: When it began, where its log says or it was the first in its job.
  first_step: The first step it logged.
  last_step: The last step it logged, also if a later attempt replaced it.
  wall_seconds: How long it ran. Null if its log has no clock.
