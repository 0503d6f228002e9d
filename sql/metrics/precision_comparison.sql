with runs as (select * from dim_run),
work as (select * from int_run_work),
epochs as (select run_id, epoch, elapsed_seconds from fact_epoch),

arms as (
    select
        runs.*, work.batch_size, fact_precision_arm.epochs_completed,
        dense_rank() over (
            partition by runs.experiment, runs.model, runs.dataset
            order by list_position(['fp32', 'tf32', 'fp64', 'amp', 'bf16', 'fp16'], runs.precision), runs.precision
        ) = 1 as is_baseline
    from fact_precision_arm
    join runs using (run_id)
    join work using (run_id)
),

baselines as (
    -- Bounded, so that a huge sweep is not compared pair by pair.
    select * from arms where is_baseline
    qualify row_number() over (partition by experiment, model, dataset order by run_name) <= 50
),

partners as (
    -- Each arm against the baseline run that is most like it.
    select
        arm.run_id,
        arg_min(baseline.run_id, (
            (arm.accelerator, arm.accelerator_count) is distinct from (baseline.accelerator, baseline.accelerator_count),
            arm.batch_size is distinct from baseline.batch_size,
            arm.seed is distinct from baseline.seed,
            levenshtein(arm.run_name[-24:], baseline.run_name[-24:]),
            baseline.run_id
        )) as baseline_run_id
    from arms as arm
    join baselines as baseline
        on arm.experiment = baseline.experiment
        and arm.model is not distinct from baseline.model and arm.dataset is not distinct from baseline.dataset
    where not arm.is_baseline
    group by arm.run_id
),

matched as (
    select
        baseline, arm,
        case when baseline.epochs_completed + arm.epochs_completed is not null
            then least(baseline.epochs_completed, arm.epochs_completed) end as matched_epoch,
        -- Arms that did the same steps can be compared whole.
        case when arm.last_step = baseline.last_step and coalesce(arm.batch_size = baseline.batch_size, true)
            then arm.last_step end as last_step
    from partners
    join arms as arm using (run_id)
    join arms as baseline on baseline.run_id = partners.baseline_run_id
)

select
    arm.experiment,
    baseline.run_id as baseline_run_id,
    arm.run_id,
    baseline.precision as baseline_precision,
    arm.precision,
    matched.matched_epoch,
    case when matched.matched_epoch is null then matched.last_step end as matched_step,
    coalesce(
        case when baseline.logged_time_coverage = 'whole' and arm.logged_time_coverage = 'whole'
            then arm_epoch.elapsed_seconds / positive(baseline_epoch.elapsed_seconds) end,
        case when baseline.time_coverage = 'whole' and arm.time_coverage = 'whole'
            and (matched.last_step is not null or arm.last_epoch = baseline.last_epoch)
            then arm.wall_seconds / baseline.wall_seconds end
    ) as slowdown,
    slowdown * arm.usd_per_hour / positive(baseline.usd_per_hour) as cost_ratio,
    arm.peak_memory_bytes / baseline.peak_memory_bytes as memory_ratio,
    nullif(concat_ws(', ',
        case when arm.accelerator <> baseline.accelerator then 'accelerator' end,
        case when arm.accelerator_count <> baseline.accelerator_count then 'accelerator count' end,
        case when arm.batch_size <> baseline.batch_size then 'batch size' end,
        case when arm.parameter_count <> baseline.parameter_count then 'parameter count' end
    ), '') as also_differs_in,
    case
        when slowdown is not null then null
        when baseline.time_coverage <> 'whole' or arm.time_coverage <> 'whole' then 'An arm has no clock for its whole run.'
        else 'The arms have no timed epoch in common, and did not end at the same step.'
    end as missing_reason
from matched
left join epochs as baseline_epoch on baseline_epoch.run_id = baseline.run_id and baseline_epoch.epoch = matched.matched_epoch
left join epochs as arm_epoch on arm_epoch.run_id = arm.run_id and arm_epoch.epoch = matched.matched_epoch
