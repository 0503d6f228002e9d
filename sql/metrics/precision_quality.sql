with comparisons as (select * from precision_comparison),
series as (select * from dim_series where higher_is_better is not null and grain <> 'run'),

wanted as (
    select baseline_run_id as run_id, matched_epoch as epoch from comparisons
    union
    select run_id, matched_epoch from comparisons
),

at_epoch as (
    select points.run_id, points.metric, wanted.epoch, points.value, series.higher_is_better
    from fact_metric as points
    join wanted on wanted.run_id = points.run_id and wanted.epoch = epoch_containing(points.epoch)
    join series using (series_id)
    qualify row_number() over (
        partition by points.run_id, points.metric, wanted.epoch order by points.grain, points.sequence desc
    ) = 1
)

select
    comparisons.baseline_run_id,
    comparisons.run_id,
    arm.metric,
    comparisons.matched_epoch,
    baseline.value as baseline_value,
    arm.value,
    arm.higher_is_better
from comparisons
join at_epoch as arm on arm.run_id = comparisons.run_id and arm.epoch = comparisons.matched_epoch
join at_epoch as baseline
    on baseline.run_id = comparisons.baseline_run_id and baseline.epoch = comparisons.matched_epoch
    and baseline.metric = arm.metric
