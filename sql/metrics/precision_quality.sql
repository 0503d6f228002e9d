with comparisons as (select * from precision_comparison),
series as (select * from dim_series where higher_is_better is not null and grain <> 'run'),
epoch_values as (select * from int_epoch_values),
summaries as (select * from metric_summary),

wanted as (
    select unnest([baseline_run_id, run_id]) as side_id, run_id as arm_id, matched_epoch, matched_step from comparisons
),

matched_values as (
    select wanted.*, epoch_values.metric, epoch_values.grain, epoch_values.value
    from wanted
    join epoch_values on epoch_values.run_id = wanted.side_id and epoch_values.epoch = wanted.matched_epoch
    union all
    select wanted.*, summaries.metric, summaries.grain, summaries.last_value
    from wanted
    join summaries on summaries.run_id = wanted.side_id
    where wanted.matched_step is not null
)

select
    comparisons.baseline_run_id,
    comparisons.run_id,
    arm.metric,
    comparisons.matched_epoch,
    baseline.value as baseline_value,
    arm.value,
    series.higher_is_better,
    if(series.higher_is_better, 1, -1) * (arm.value - baseline.value) as improvement
from comparisons
join matched_values as arm on arm.arm_id = comparisons.run_id and arm.side_id = comparisons.run_id
join matched_values as baseline
    on (baseline.arm_id, baseline.side_id, baseline.metric, baseline.grain)
        = (comparisons.run_id, comparisons.baseline_run_id, arm.metric, arm.grain)
join series on (series.run_id, series.metric, series.grain) = (comparisons.run_id, arm.metric, arm.grain)
-- An epoch's own figure beats the last step's; 'epoch' sorts before 'step'.
qualify row_number() over (partition by comparisons.run_id, arm.metric order by arm.grain) = 1
