select run_id, source_id from int_run_sources
