with findings as (select run_id, count(*) as finding_count from finding group by run_id),

sources as (
    select run_id, first(path order by status = 'duplicate', not is_present, size_bytes desc, path) as path
    from bridge_run_source
    join dim_source using (source_id)
    group by run_id
)

select
    runs.run_id as id,
    clipped(runs.run_name) as name,
    clipped(runs.experiment) as experiment,
    clipped(runs.owner) as owner,
    clipped(runs.model) as model,
    clipped(runs.dataset) as dataset,
    runs.status,
    runs.precision,
    clipped(runs.accelerator) as accelerator,
    runs.accelerator_count,
    strftime(runs.started_at, '%Y-%m-%d %H:%M') as started_at,
    rounded(runs.wall_seconds) as wall_seconds,
    runs.time_coverage,
    runs.job_count,
    rounded(runs.usd_per_hour) as usd_per_hour,
    round(runs.cost_usd, 6) as cost_usd,
    runs.price_basis,
    clipped(quality.metric) as metric,
    rounded(quality.best_value) as best_value,
    quality.is_accuracy,
    rounded(throughput.samples_per_second) as samples_per_second,
    rounded(throughput.tokens_per_second) as tokens_per_second,
    findings.finding_count,
    clipped(sources.path) as path
from dim_run as runs
join run_order using (run_id)
left join (from run_quality where is_main) as quality using (run_id)
left join throughput using (run_id)
left join findings using (run_id)
left join sources using (run_id)
order by run_order.run
