description: Which runs are repeats of one recipe, differing only by seed or fold.
grain: One row per run. A run with no repeat is a recipe of its own.
key: [run_id]
columns:
  run_id: Joins to dim_run.
  recipe_id: Shared by the repeats. It can change when runs are added or renamed.
  recipe_name: The first of their names, with a seed or fold number as `*`.
  experiment: As in dim_run.
  run_count: Runs of the recipe.
