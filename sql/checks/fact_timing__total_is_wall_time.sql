-- An attempt's total rows add up to its wall time.
select run_id, attempt, totals.seconds, attempts.wall_seconds
from int_attempts as attempts
left join (select run_id, attempt, sum(seconds) as seconds from fact_timing where phase = 'total' group by all) as totals
    using (run_id, attempt)
where abs(coalesce(totals.seconds, 0) - coalesce(attempts.wall_seconds, 0)) > 0.01 + 1e-4 * coalesce(attempts.wall_seconds, 0)
