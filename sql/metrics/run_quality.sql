with series as (select * from dim_series),
summaries as (select * from metric_summary),
runs as (select * from dim_run),

headlines as (
    -- What a task is judged by, best first: a detector also logs accuracies, and a segmenter its pixel accuracy.
    select unnest(patterns) as pattern, generate_subscripts(patterns, 1) as place
    from (select [
        'map_?(50|0_5)_(0_)?95', '(bbox|segm|keypoints|coco)_m?ap$', 'map\d*', 'm_?iou|mean_iou', '(sacre)?bleu\d?|cider', 'wer|cer|eer|(val|valid|test)_per$',
        '^val_accuracy$', '^val_top5_accuracy$', '^test_accuracy$',
        'dice|dsc|iou|jaccard', 'f1', 'auc|auroc|ap\d*', 'rouge_?l|exact_match', 'psnr|si_?sdr|fid\w*', 'ndcg\d*|mrr',
        -- The whole reward, before one of its terms such as `episode_rew_torque`.
        '((ep|episode|episodic|mean|avg|average)_?|(eval|val|test)_)(rew|rewards?|return)(_mean)?$',
        '(ep|episode|episodic|mean|avg|average)_?(rew|rewards?|return)|success_rate', 'mae|rmse', '^val_loss$'
    ] as patterns)
),

batch_counts as (
    select series.run_id, max(summaries.point_count) as point_count
    from series
    join summaries using (series_id)
    where series.grain = 'step' and coalesce(split, 'train') = 'train' and contains(series.metric, 'loss')
    group by series.run_id
),

candidates as (
    -- A score with no split, such as a detector's mAP, is taken to be an evaluation. A loss with none is not.
    select
        series.*,
        coalesce(role like '%accuracy', false) as is_accuracy,
        coalesce(split in ('validation', 'test') or role like 'val%' or role like 'test%', false) as is_held_out,
        -- Printed as often as the training loss, it is one batch's. Nobody takes these scores of a batch.
        coalesce(series.grain = 'step' and summaries.point_count >= 0.9 * batch_counts.point_count, false)
            and not regexp_matches(series.metric, '(^|_)(map\d*|bleu|ep|episode|episodic|return)(_|$)') as is_per_batch
    from series
    join summaries using (series_id)
    left join batch_counts on batch_counts.run_id = series.run_id
    where higher_is_better is not null
        and not (is_mislabelled and series.metric is distinct from role)
        and coalesce(role not like 'train%' and role not like '%per_second', true)
),

places as (
    select metric, min(place) as place
    from (select distinct metric from candidates)
    join headlines on regexp_matches(metric, '(^|_)(' || pattern || ')(_|$)')
    where not regexp_matches(metric, '(^|_)(best|max|min)(_|$)') and (metric = 'val_loss' or not contains(metric, 'loss'))
    group by metric
),

judged as (
    select *
    from candidates
    left join places using (metric)
    where is_held_out
        or (split is null and (higher_is_better or regexp_matches(metric, '^[wce]er$')) and not is_per_batch)
        -- An agent is judged by the episodes that it trains on.
        or regexp_matches(metric, '^train_(ep|episode|episodic|mean|avg|average)_?(rew|rewards?|return)(_mean)?$')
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
        order by summaries.best_value is null, judged.grain = 'run', judged.place,
            not judged.is_held_out, judged.split is not distinct from 'test', not judged.higher_is_better, length(judged.metric), judged.metric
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
