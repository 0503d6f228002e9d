-- The parts of a run add up to its wall time.
select run_id, parts.seconds, dim_run.wall_seconds
from dim_run
left join (select run_id, sum(seconds) as seconds from time_breakdown group by run_id) as parts using (run_id)
where abs(coalesce(parts.seconds, 0) - coalesce(dim_run.wall_seconds, 0)) > 0.01 + 1e-9 * coalesce(dim_run.wall_seconds, 0)
