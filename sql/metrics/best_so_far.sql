with points as not materialized (select * from int_points where not is_replaced and isfinite(logged_value)),
series as (select * from stg_series where higher_is_better is not null),
pieces as (select * from int_curve_pieces),
impossible as (select * from int_impossible_points),

scored as not materialized (
    select
        points.*,
        if(series.higher_is_better, points.logged_value, -points.logged_value) as score,
        points.sequence // 16 as block
    from points
    join series using (series_no)
    anti join impossible using (series_no, sequence)
),

-- Sorting every point is slow, and most blocks of a noisy curve hold no record.
record_blocks as (
    select
        series_no, block,
        max(score) over (partition by series_no order by block rows between unbounded preceding and 1 preceding) as to_beat
    from (select series_no, block, max(score) as score from scored group by series_no, block)
    qualify coalesce(score > to_beat, true)
),

records as (
    select *
    from scored
    join record_blocks using (series_no, block)
    where coalesce(score > to_beat, true)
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
