description: How much of each curve counts after restarts, and where it stands in its series.
grain: One row per curve that was chosen to tell a series.
scope: run
