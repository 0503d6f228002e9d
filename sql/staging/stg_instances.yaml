description: The accelerators of each listed instance type, under its name in lower case.
grain: One row per instance type.
