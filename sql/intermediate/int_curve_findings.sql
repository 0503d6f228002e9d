with points as (select * from int_points where not is_replaced),
series as (select * from stg_series),
summaries as (select * from metric_summary),
pieces as (select * from int_curve_pieces),

suspects as (
    select
        series.series_no, series.run_id, series.label, summaries.point_count, summaries.first_value,
        case
            when series.role like '%loss' and summaries.non_finite_count > 0 and summaries.last_value is null then 'diverged'
            when series.role like '%loss' and abs(summaries.last_value) > 1e12 then 'diverged'
            when series.role in ('val_accuracy', 'val_loss', 'train_loss') and summaries.point_count >= 3
                and summaries.min_value = summaries.max_value then 'flat_metric'
        end as kind
    from series
    join summaries using (series_id)
    where series.metric = series.role and series.grain <> 'run' and kind is not null
),

evidence as (
    select suspects.*, points.logged_value, pieces.source_id, points.line
    from suspects
    join points using (series_no)
    join pieces using (piece_no)
    where suspects.kind <> 'diverged' or not isfinite(points.logged_value) or abs(points.logged_value) > 1e12
    qualify row_number() over (partition by suspects.run_id, suspects.kind order by suspects.series_no, points.sequence) = 1
)

select
    run_id,
    kind,
    if(kind = 'diverged', 'error', 'warning') as severity,
    case kind
        when 'diverged' then format('{} reached {:.3g} and did not recover.', label, logged_value)
        else format('{} is {:.6g} at all {} points.', label, first_value, point_count)
    end as message,
    case kind
        when 'diverged' then 'Lower the learning rate, clip gradients, or check the inputs and the precision.'
        else 'Check that the weights are updated and that the evaluation uses them.'
    end as advice,
    source_id,
    line as source_line
from evidence
