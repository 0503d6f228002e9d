with qualities as (select * from run_quality where is_accuracy or is_main),
records as (select * from best_so_far),
runs as (select * from dim_run),

timed as (
    select
        records.* exclude (elapsed_seconds),
        qualities.is_accuracy,
        case when qualities.seconds_to_best is not null then records.elapsed_seconds end as seconds
    from records
    join qualities using (series_id)
),

gains as (
    select
        *,
        round(abs(value - lag(value) over one_series), 12) as gain,
        seconds - lag(seconds) over one_series as marginal_seconds
    from timed
    window one_series as (partition by series_id order by sequence)
)

select
    gains.run_id,
    gains.metric,
    gains.sequence,
    gains.epoch,
    gains.step,
    gains.value,
    gains.seconds as elapsed_seconds,
    gains.seconds / 3600 * runs.usd_per_hour as cost_usd,
    gains.gain,
    gains.marginal_seconds / 3600 * runs.usd_per_hour as marginal_cost_usd,
    case when gains.is_accuracy then marginal_cost_usd / positive(100 * gains.gain) end as marginal_usd_per_point,
    seconds_left(gains.seconds, runs.wall_seconds) / 3600 * runs.usd_per_hour as cost_after_usd,
    runs.price_basis,
    gains.source_id,
    gains.source_line
from gains
join runs using (run_id)
