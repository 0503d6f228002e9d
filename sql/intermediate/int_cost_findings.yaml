description: Time and money that bought nothing, which are plateaus, runs that an incident ended, and repeated work.
grain: One row per run and kind.
materialized: view
