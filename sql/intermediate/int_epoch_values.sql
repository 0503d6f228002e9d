with points as (select * from int_points where not is_replaced and epoch > 1e-6),
series as (
    select *
    from stg_series
    where higher_is_better is not null and grain <> 'run' and (split is distinct from 'train' or metric = role)
),

last_points as (
    select series_no, epoch_containing(epoch) as epoch, arg_max(logged_value, sequence) as value
    from points
    semi join series using (series_no)
    group by all
)

select series.run_id, series.metric, series.grain, last_points.epoch, finite(last_points.value) as value
from last_points
join series using (series_no)
