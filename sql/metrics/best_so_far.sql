with points as (select * from int_points where not is_replaced and isfinite(logged_value)),
series as (select * from stg_series where higher_is_better is not null),
pieces as (select * from int_curve_pieces),

scored as (
    select points.*, if(series.higher_is_better, points.logged_value, -points.logged_value) as score
    from points
    join series using (series_no)
),

records as (
    select *
    from scored
    qualify coalesce(
        score > max(score) over (partition by series_no order by sequence rows between unbounded preceding and 1 preceding),
        true
    )
)

select
    series.series_id,
    series.run_id,
    series.metric,
    series.grain,
    records.sequence,
    records.step,
    records.epoch,
    records.elapsed_seconds,
    records.logged_value as value,
    pieces.source_id,
    records.line as source_line
from records
join series using (series_no)
join pieces using (piece_no)
