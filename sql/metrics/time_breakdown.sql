with runs as (select * from dim_run where wall_seconds is not null),
parts as (select * from int_time_parts),

claims as (
    select
        runs.*,
        parts.has_train_timer,
        unnest(['repeated', 'startup', 'validation', 'checkpoint', 'training', 'unaccounted']) as part,
        unnest([parts.repeated, parts.startup, parts.validation, parts.checkpoint, parts.training, runs.wall_seconds]) as claimed,
        unnest(range(6)) as turn
    from runs
    left join parts using (run_id)
),

fitted as (
    -- Timers can claim more than there was. Each part in turn gets at most what is left.
    select
        *,
        least(claimed, wall_seconds) as capped,
        sum(capped) over (partition by run_id order by turn) as claimed_so_far,
        to_microsecond(least(claimed_so_far, wall_seconds) - least(claimed_so_far - capped, wall_seconds)) as seconds
    from claims
    where claimed > 0
)

select
    run_id,
    part,
    seconds,
    seconds / wall_seconds as share,
    seconds / 3600 * usd_per_hour as cost_usd,
    price_basis,
    case
        when part = 'startup' then 'pace'
        when part = 'unaccounted' or (part = 'training' and not has_train_timer) then 'remainder'
        else 'timer'
    end as basis
from fitted
where seconds > least(1e-3, 1e-4 * wall_seconds)
