description: The hyperparameters that differ between the runs of an experiment, without paths, names and other bookkeeping.
grain: One row per run and parameter that it states, where the experiment has several values of it.
columns:
  experiment: As in dim_run.
  name: As in run_parameter.
  run_id: Joins to dim_run.
  value: This run's, as text.
  value_count: Different values in the experiment.
  is_repeat_number: It is a seed or the number of a fold.
