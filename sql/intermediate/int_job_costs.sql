with periods as (select * from int_job_periods),
jobs as (select * from int_job_profiles),
prices as (select * from int_prices)

select
    periods.job_key,
    periods.period,
    periods.start_time,
    periods.end_time,
    finite(coalesce(periods.accelerator_count, jobs.accelerator_count) * periods.seconds / 3600) as accelerator_hours,
    -- The hourly price is that of the job at its largest, and a requeue may have been given less.
    finite(coalesce(
        periods.billed_usd,
        prices.usd_per_hour * periods.seconds / 3600 * coalesce(periods.accelerator_count / positive(jobs.accelerator_count), 1)
    )) as cost_usd,
    prices.usd_per_hour,
    if(jobs.is_billed, 'billed', prices.price_basis) as price_basis,
    prices.price_as_of,
    if(jobs.is_billed, 'the bill', prices.price_source) as price_source
from periods
join jobs using (job_key)
left join prices on prices.request_id = 'job ' || periods.job_key
