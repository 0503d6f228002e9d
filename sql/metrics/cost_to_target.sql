with series as (select * from dim_series),
records as (select * from best_so_far),
runs as (select * from dim_run),

-- Inside this macro a bare `metric` is the argument, so the column is always qualified.
-- It is stored in the warehouse and run by older clients, so it uses neither if() nor the shared macros.
named as (
    select
        series.series_id, series.run_id, series.higher_is_better,
        case when series.metric = (metric) then 0 else 10 end
            + list_position(['epoch', 'step', 'run'], series.grain) as rank
    from series
    where series.metric = (metric) or (series.label = (metric) and not series.is_mislabelled)
),

chosen as (
    select run_id, min(series_id) as series_id, bool_or(higher_is_better) as higher_is_better, count(*) > 1 as is_tied
    from (select * from named qualify rank = min(rank) over (partition by run_id))
    group by run_id
),

first_past as (
    -- The slack is a float32's last digit: a tracker's 0.94 is stored as 0.9399999976.
    select records.*
    from records
    join chosen using (series_id)
    where not chosen.is_tied
        and case when chosen.higher_is_better then 1 else -1 end * (records.value - (target)::double)
            >= -6e-8 * abs((target)::double)
    qualify records.sequence = min(records.sequence) over (partition by records.series_id)
),

timed as (
    select
        chosen.*, runs.experiment, runs.accelerator_count, runs.usd_per_hour, runs.price_basis, runs.wall_seconds,
        runs.logged_time_coverage,
        first_past.epoch, first_past.step, first_past.value,
        case when runs.logged_time_coverage = 'whole' then first_past.elapsed_seconds end as seconds
    from chosen
    join runs using (run_id)
    left join first_past on first_past.series_id = chosen.series_id
)

select
    run_id,
    experiment,
    case when not is_tied then series_id end as series_id,
    case when not is_tied and higher_is_better is not null then value is not null end as reached,
    epoch,
    step,
    value,
    seconds as seconds_to_target,
    seconds / 3600 * accelerator_count as accelerator_hours,
    seconds / 3600 * usd_per_hour as cost_usd,
    case when seconds is not null then greatest(wall_seconds - seconds, 0) / 3600 * usd_per_hour end as cost_after_target_usd,
    price_basis,
    case
        when is_tied then 'Several series have this label. Ask for one by its metric in dim_series.'
        when higher_is_better is null then 'The metric has no known direction. Set higher_is_better in [[metric]].'
        when value is null then 'The run did not reach the target.'
        when logged_time_coverage = 'none' then 'The log has no clock.'
        when logged_time_coverage = 'partial' then 'The clock covers only part of the run. Add the logs of its start.'
        when seconds is null then 'The log does not say when this point came.'
        when usd_per_hour is null then 'The run has no price. Set accelerator or usd_per_hour in trainhouse.toml.'
    end as missing_reason
from timed
