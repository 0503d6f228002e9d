with points as (select * from int_points),
series as (select * from stg_series),
pieces as (select * from int_curve_pieces),

named_pieces as (
    select pieces.piece_no, pieces.attempt, pieces.source_id, series.series_id, series.run_id, series.metric, series.grain
    from pieces
    join series using (series_no)
)

select
    named_pieces.series_id,
    named_pieces.run_id,
    named_pieces.attempt,
    named_pieces.metric,
    named_pieces.grain,
    points.sequence,
    points.step,
    points.epoch,
    points.elapsed_seconds,
    finite(points.logged_value) as value,
    case
        when isnan(points.logged_value) then 'nan'
        when isinf(points.logged_value) then if(points.logged_value > 0, 'inf', '-inf')
    end as non_finite,
    named_pieces.source_id,
    points.line as source_line,
    points.is_replaced
from points
join named_pieces using (piece_no)
