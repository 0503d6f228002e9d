with runs as (select * from dim_run),
profiles as (select * from int_run_profiles),
work as (select * from int_run_work),
accelerators as (select * from accelerator_names),

peaks as (
    select accelerators.accelerator, accelerators.family, replace(precision, '_tflops', '') as precision, tflops
    from accelerator_peaks
    unpivot (tflops for precision in (fp64_tflops, fp32_tflops, tf32_tflops, fp16_tflops, bf16_tflops, fp8_tflops)) as listed
    join accelerators on accelerators.spelling = listed.accelerator
),

rates as (
    select
        runs.run_id,
        coalesce(work.train_seconds, runs.wall_seconds) as seconds,
        work.samples / seconds as samples_per_second,
        work.tokens / seconds as tokens_per_second,
        work.steps / seconds as steps_per_second,
        case when work.train_seconds is not null then 'train' when seconds is not null then 'wall' end as time_basis,
        work.steps is null and work.epochs is null as work_is_unknown
    from runs
    join work using (run_id)
)

select
    runs.run_id,
    rates.samples_per_second,
    rates.tokens_per_second,
    rates.steps_per_second,
    rates.time_basis,
    profiles.reported_samples_per_second,
    6 * runs.parameter_count * rates.tokens_per_second / (peaks.tflops * 1e12 * runs.accelerator_count) as mfu,
    case
        when rates.seconds is null then 'The log has no clock. Set wall_seconds in [[run]].'
        when rates.samples_per_second is not null then null
        when rates.work_is_unknown then 'The log does not show how much work its clock covers.'
        else 'The log does not say how many samples it trained on. Set train_samples or batch_size in [[run]].'
    end as missing_reason
from runs
join rates using (run_id)
join profiles using (run_id)
left join peaks on peaks.accelerator = runs.accelerator and peaks.precision = runs.precision
