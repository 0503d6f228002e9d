with runs as (select * from dim_run where accelerator_count > 0),
rates as (select * from throughput),

measured as (
    select
        runs.*,
        if(rates.tokens_per_second is not null, 'tokens', 'samples') as unit,
        coalesce(
            rates.steady_tokens_per_second, rates.tokens_per_second, rates.steady_samples_per_second, rates.samples_per_second
        ) as rate,
        dense_rank() over (order by experiment, dataset, model, parameter_count, accelerator, precision, unit) as group_no
    from runs
    join rates using (run_id)
    where rate is not null
),

sizes as (
    select group_no, accelerator_count, median(rate) as rate
    from measured
    group by group_no, accelerator_count
),

baselines as (
    select group_no, min(accelerator_count) as accelerator_count, arg_min(rate, accelerator_count) as rate
    from sizes
    group by group_no
    having count(*) > 1
)

select
    measured.run_id,
    measured.experiment,
    measured.model,
    measured.accelerator,
    measured.accelerator_count,
    measured.unit,
    measured.rate as units_per_second,
    baselines.accelerator_count as baseline_accelerator_count,
    measured.rate / baselines.rate as speedup,
    speedup * baselines.accelerator_count / measured.accelerator_count as efficiency
from measured
join baselines using (group_no)
