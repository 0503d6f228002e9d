with records as (select * from int_job_records where job_key is not null),

latest as (
    select * from records qualify recency = min(recency) over (partition by job_key, authority, start_time)
),

bills as (
    -- An undated amount beside dated ones is their total.
    select job_key, sum(billed_usd) as billed_usd, min(start_time) as start_time
    from (select * from latest where billed_usd is not null qualify authority = min(authority) over (partition by job_key))
    group by job_key
),

marked as (
    -- Rows that overlap are one stretch, cut to different windows by `sacct --truncate` or billed item by item.
    select
        *,
        coalesce(start_time >= max(end_time) over (
            partition by job_key order by start_time rows between unbounded preceding and 1 preceding
        ), true) as opens_period
    from (select * from latest qualify authority = min(authority) over (partition by job_key))
),

periods as (
    select
        job_key,
        period,
        min(start_time) as start_time,
        max(end_time) as end_time,
        if(count(*) = 1, min(elapsed_seconds), positive(max(end_time) - min(start_time))) as seconds,
        max(accelerator_count) as accelerator_count,
        arg_max_null(state, (end_time, -recency)) as state,
        arg_max(has_ended, (end_time, -recency)) as has_ended,
        sum(billed_usd) as billed_usd,
        bool_or(is_bill) as is_bill
    from (select *, sum(opens_period::integer) over (partition by job_key order by start_time) as period from marked)
    group by job_key, period
)

select
    periods.* exclude (start_time, end_time, billed_usd, is_bill),
    coalesce(periods.start_time, bills.start_time) as start_time,
    coalesce(periods.end_time, bills.start_time + coalesce(periods.seconds, 0)) as end_time,
    case
        when periods.is_bill then periods.billed_usd
        when sum(periods.seconds) over same_job > 0
            then bills.billed_usd * coalesce(periods.seconds, 0) / sum(periods.seconds) over same_job
        else bills.billed_usd / count(*) over same_job
    end as billed_usd
from periods
left join bills using (job_key)
window same_job as (partition by job_key)
