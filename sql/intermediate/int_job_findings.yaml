description: Where jobs, bills and runs could not be joined, or do not agree. run_id is null for a row of a bill or an export.
grain: One row per finding.
