with runs as (select * from dim_run where precision is not null),
epochs as (select * from fact_epoch),
rates as (select * from throughput),

varied as (select experiment from runs group by experiment having count(distinct precision) > 1),

epoch_totals as (
    select run_id, max(epoch) as epochs_completed, to_microsecond(avg(epoch_seconds)) as seconds_per_epoch
    from epochs
    group by run_id
)

select
    runs.run_id,
    runs.experiment,
    runs.precision,
    epoch_totals.epochs_completed,
    runs.wall_seconds,
    epoch_totals.seconds_per_epoch,
    rates.samples_per_second,
    runs.peak_memory_bytes,
    runs.cost_usd,
    runs.price_basis
from runs
semi join varied using (experiment)
join rates using (run_id)
left join epoch_totals using (run_id)
