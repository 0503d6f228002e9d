with qualities as (
    select
        run_id,
        list(
            {
                metric: clipped(metric),
                value: rounded(value),
                baseline_value: rounded(baseline_value),
                is_accuracy: metric in (select metric from dim_series where role like '%accuracy')
            }
            order by metric
        ) as qualities
    from precision_quality
    group by run_id
)

select
    run_order.run,
    baselines.run as baseline,
    arms.epochs_completed,
    rounded(arms.seconds_per_epoch) as seconds_per_epoch,
    arms.peak_memory_bytes,
    comparison.matched_epoch,
    rounded(comparison.slowdown) as slowdown,
    comparison.also_differs_in,
    comparison.missing_reason,
    qualities.qualities
from fact_precision_arm as arms
join run_order using (run_id)
left join precision_comparison as comparison using (run_id)
left join run_order as baselines on baselines.run_id = comparison.baseline_run_id
left join qualities on qualities.run_id = arms.run_id
order by min(run_order.run) over (partition by arms.experiment), baselines.run nulls first, run_order.run
