with shares as (select * from int_job_shares),
jobs as (select * from fact_job)

select
    shares.run_id,
    jobs.job_key,
    jobs.job_id,
    shares.share,
    shares.share_basis,
    round(shares.share * jobs.accelerator_hours, 9) as accelerator_hours,
    jobs.price_basis,
    round(shares.share * jobs.cost_usd, 9) as cost_usd
from shares
join jobs using (job_key)
