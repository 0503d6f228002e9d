with windows as (select * from int_pace_windows where is_preferred and not is_warm_up and pace is not null),
series as (select * from stg_series where metric = role and role like '%per_second' and grain <> 'run'),
points as (select * from int_points where not is_replaced and isfinite(logged_value) and logged_value > 0),

paces as (
    select run_id, if(in_steps, 'steps_per_second', 'epochs_per_second') as unit, 1 / median(pace) as rate
    from windows
    group by all
    having count(*) >= 3
),

logged as (
    select series.run_id, series.role as unit, median(points.logged_value) as rate
    from points
    join series using (series_no)
    group by all
),

rates as (select * from paces union all select * from logged)

select
    run_id,
    max(rate) filter (unit = 'steps_per_second') as steady_steps_per_second,
    max(rate) filter (unit = 'epochs_per_second') as steady_epochs_per_second,
    max(rate) filter (unit = 'samples_per_second') as logged_samples_per_second,
    max(rate) filter (unit = 'tokens_per_second') as logged_tokens_per_second,
    max(rate) filter (unit = 'device_samples_per_second') as logged_device_samples_per_second,
    max(rate) filter (unit = 'device_tokens_per_second') as logged_device_tokens_per_second
from rates
group by run_id
