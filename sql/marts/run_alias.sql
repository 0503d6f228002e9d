select old_run_id, run_id from run_aliases
