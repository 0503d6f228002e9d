description: The series of the runs in a batch, numbered.
grain: One row per series.
scope: run
