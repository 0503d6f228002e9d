-- No two series of a run share a metric and a grain.
select run_id, metric, grain from dim_series group by all having count(*) > 1
