with points as (select * from int_points where not is_replaced),
series as (select * from stg_series),
records as (select * from best_so_far),

ranges as (
    select
        series_no,
        count(*) as point_count,
        count(*) - count(finite(logged_value)) as non_finite_count,
        arg_min(logged_value, sequence) as first_value,
        arg_max(logged_value, sequence) as last_value,
        min(finite(logged_value)) as min_value,
        max(finite(logged_value)) as max_value
    from points
    group by series_no
),

best as (
    select *
    from records
    semi join (select series_id, max(sequence) as sequence from records group by series_id) using (series_id, sequence)
)

select
    series.series_id,
    series.run_id,
    series.metric,
    series.grain,
    coalesce(ranges.point_count, 0) as point_count,
    coalesce(ranges.non_finite_count, 0) as non_finite_count,
    finite(ranges.first_value) as first_value,
    finite(ranges.last_value) as last_value,
    ranges.min_value,
    ranges.max_value,
    best.value as best_value,
    best.epoch as best_epoch,
    best.step as best_step,
    best.elapsed_seconds as best_elapsed_seconds,
    best.source_id as best_source_id,
    best.source_line as best_source_line
from series
left join ranges using (series_no)
left join best using (series_id)
