description: The rows of all exports and bills, each with the job it tells of. job_key is null where that could be several.
grain: One row per row of an export.
