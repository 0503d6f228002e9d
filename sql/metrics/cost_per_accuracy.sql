with summaries as (select * from metric_summary),
series as (select * from dim_series),
runs as (select * from dim_run),

accuracies as (
    select summaries.*
    from summaries
    join series using (series_id)
    where series.role like '%accuracy' and series.role not like 'train%'
    qualify row_number() over (
        partition by summaries.run_id, summaries.metric order by list_position(['epoch', 'step', 'run'], summaries.grain)
    ) = 1
)

select
    accuracies.run_id,
    accuracies.metric,
    accuracies.best_value,
    case when runs.time_coverage = 'whole' then accuracies.best_elapsed_seconds end as seconds_to_best,
    seconds_to_best / 3600 * runs.usd_per_hour as cost_to_best_usd,
    cost_to_best_usd / positive(100 * accuracies.best_value) as usd_per_point,
    runs.price_basis,
    case
        when accuracies.best_value is null then 'No finite value was logged.'
        when runs.time_coverage = 'none' then 'The log has no clock.'
        when runs.time_coverage = 'partial' then 'The clock covers only part of the run. Add the logs of its start.'
        when seconds_to_best is null then 'The log does not say when the best value came.'
        when runs.usd_per_hour is null then 'The run has no price. Set accelerator or usd_per_hour in trainhouse.toml.'
        when usd_per_point is null then 'The best value is 0.'
    end as missing_reason
from accuracies
join runs using (run_id)
