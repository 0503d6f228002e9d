with runs as (select * from dim_run),
jobs as (select * from fact_job),
job_costs as (select * from int_job_costs),
shares as (select * from int_job_shares),
attempts as (select * from int_attempts),

in_jobs as (
    select
        shares.run_id, job_costs.job_key, job_costs.start_time, job_costs.end_time - job_costs.start_time as seconds,
        job_costs.accelerator_hours * coalesce(shares.share, 1) as accelerator_hours,
        job_costs.cost_usd * coalesce(shares.share, 1) as cost_usd
    from job_costs
    left join shares using (job_key)
),

outside_jobs as (
    -- Each attempt on its own days. One without a date follows the time run before it, as do all of a run dated by hand.
    select
        runs.run_id,
        coalesce(
            case when runs.started_at_basis = 'log' then epoch(attempts.started_at) end,
            epoch(runs.started_at) + attempts.seconds_before
        ) as start_time,
        coalesce(
            attempts.wall_seconds / sum(attempts.wall_seconds) over (partition by runs.run_id), 1
        ) as part,
        runs.wall_seconds * part as seconds,
        runs.accelerator_hours * part as accelerator_hours,
        runs.cost_usd * part as cost_usd
    from runs
    join (
        select * from attempts
        qualify wall_seconds is not null or (attempt = 1 and count(wall_seconds) over (partition by run_id) = 0)
    ) as attempts using (run_id)
    where runs.job_count = 0
),

stretches as (
    -- A stretch of over ten years is a fault of its file, and is not laid out day by day.
    select
        * exclude (start_time, seconds),
        coalesce(seconds, 0) as span,
        case when span < 3660 * 86400 and from_unix(start_time) is not null then start_time end as opens,
        opens + span as closes,
        floor(opens / 86400)::integer as first_day,
        greatest(first_day, ceil(closes / 86400)::integer - 1) as last_day
    from (select * from in_jobs union all by name select * from outside_jobs)
),

days as (
    select
        *,
        date '1970-01-01' + day_number::integer as day,
        case when last_day > first_day then (least(closes, (day_number + 1) * 86400) - greatest(opens, day_number * 86400)) / span
            else 1 end as fraction
    from (select *, unnest(coalesce(generate_series(first_day, last_day), [null])) as day_number from stretches)
),

totals as (
    select
        day, job_key, run_id,
        round(sum(accelerator_hours * fraction), 9) as accelerator_hours,
        round(sum(cost_usd * fraction), 9) as cost_usd
    from days
    group by day, job_key, run_id
)

select
    totals.day,
    totals.run_id,
    totals.job_key,
    jobs.job_id,
    coalesce(runs.cluster, jobs.cluster) as cluster,
    coalesce(runs.owner, jobs.owner) as owner,
    coalesce(runs.experiment, jobs.experiment) as experiment,
    coalesce(runs.status, jobs.status) as status,
    if(totals.job_key is null, runs.accelerator, jobs.accelerator) as accelerator,
    if(totals.job_key is null, runs.price_basis, jobs.price_basis) as price_basis,
    totals.accelerator_hours,
    totals.cost_usd
from totals
left join runs using (run_id)
left join jobs using (job_key)
