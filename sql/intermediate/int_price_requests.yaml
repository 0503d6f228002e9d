description: All that needs an hourly price, with what the price depends on.
grain: One row per run, and per job that has no bill.
