-- Each series' points are numbered 1 to n, once each, and none is lost.
with numbered as (
    select series_no, count(*) as points, max(sequence) as last, sum(sequence) as total
    from int_points
    where not is_replaced
    group by series_no
),

expected as (select series_no, sum(kept_count) as points from int_curve_pieces group by series_no having points > 0)

select stg_series.run_id, stg_series.metric, expected.points as expected, numbered.points, numbered.last
from expected
join stg_series using (series_no)
left join numbered using (series_no)
where (numbered.points, numbered.last, 2 * numbered.total)
    is distinct from (expected.points, expected.points, expected.points * (expected.points + 1))
