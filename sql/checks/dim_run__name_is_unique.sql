-- No two runs share a name.
select run_name from dim_run group by all having count(*) > 1
