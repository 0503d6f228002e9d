description: Incidents and changes during training, such as a timeout, running out of memory or a new learning rate.
grain: One row per incident on one rank.
scope: run
references: {run_id: dim_run, source_id: dim_source}
columns:
  run_id: Joins to dim_run.
  attempt: The start of the run in which it happened.
  kind: Such as nccl_timeout, out_of_memory, loss_scale_overflow, job_cancelled or learning_rate_change.
  occurred_at: The time on the line, as written.
  rank: The process that reported it, where the line says.
  epoch: Epochs completed when it happened.
  step: The step reached when it happened.
  message: The line, with credentials redacted.
  source_id: The file, in dim_source.
  source_line: The line in that file, from 1.
