with series as (select * from dim_series),
summaries as (select * from metric_summary),
runs as (select * from dim_run),

judged as (
    -- A score with no split, such as a detector's mAP, is taken to be an evaluation. A loss with none is not.
    select
        *,
        coalesce(role like '%accuracy', false) as is_accuracy,
        list_position(['val_accuracy', 'val_top5_accuracy', 'test_accuracy'], metric) as accuracy_rank
    from series
    where higher_is_better is not null
        and not (is_mislabelled and metric is distinct from role)
        and coalesce(role not like 'train%' and role not like '%per_second', true)
        and (split in ('validation', 'test') or role like 'val%' or role like 'test%' or (split is null and higher_is_better))
    qualify row_number() over (partition by run_id, metric order by list_position(['epoch', 'step', 'run'], grain)) = 1
)

select
    judged.run_id,
    judged.metric,
    judged.series_id,
    judged.higher_is_better,
    judged.is_accuracy,
    row_number() over (
        partition by judged.run_id
        order by summaries.best_value is null, judged.grain = 'run', judged.accuracy_rank,
            judged.metric <> 'val_loss', not judged.higher_is_better, length(judged.metric), judged.metric
    ) = 1 as is_main,
    summaries.best_value,
    summaries.last_value,
    summaries.best_epoch,
    summaries.best_step,
    case when runs.logged_time_coverage = 'whole' then summaries.best_elapsed_seconds end as seconds_to_best,
    seconds_to_best / 3600 * runs.usd_per_hour as cost_to_best_usd,
    seconds_left(seconds_to_best, runs.wall_seconds) as seconds_after_best,
    seconds_after_best / 3600 * runs.usd_per_hour as cost_after_best_usd,
    runs.price_basis,
    case
        when summaries.best_value is null then 'No finite value was logged.'
        else why_no_cost(runs.logged_time_coverage, seconds_to_best, runs.usd_per_hour)
    end as missing_reason
from judged
join summaries using (series_id)
join runs on runs.run_id = judged.run_id
