with runs as (select * from dim_run),
work as (select * from int_run_work),
epochs as (select * from fact_epoch),

arms as (
    select
        runs.*, work.batch_size, fact_precision_arm.epochs_completed,
        coalesce(list_position(['fp32', 'tf32', 'fp64', 'amp', 'bf16', 'fp16'], runs.precision), 9) as seniority
    from fact_precision_arm
    join runs using (run_id)
    join work using (run_id)
),

ranked as (
    select *, dense_rank() over (partition by experiment order by seniority, precision) = 1 as is_baseline from arms
),

baselines as (
    -- Bounded, so that a huge sweep is not compared pair by pair.
    select * from ranked where is_baseline
    qualify row_number() over (partition by experiment, model, dataset order by run_name) <= 100
),

pairs as (
    -- Each arm against the baseline run that is most like it.
    select
        arm.experiment, baseline, arm,
        least(baseline.epochs_completed, arm.epochs_completed) as common_epoch
    from ranked as arm
    join baselines as baseline using (experiment)
    where not arm.is_baseline and coalesce(arm.model = baseline.model, true) and coalesce(arm.dataset = baseline.dataset, true)
    qualify row_number() over (
        partition by arm.run_id
        order by (arm.accelerator, arm.accelerator_count) is distinct from (baseline.accelerator, baseline.accelerator_count),
            arm.batch_size is distinct from baseline.batch_size,
            arm.seed is distinct from baseline.seed,
            levenshtein(arm.run_name, baseline.run_name),
            baseline.run_id
    ) = 1
),

matched as (
    select
        pairs.*,
        case when baseline.epochs_completed is not null and arm.epochs_completed is not null then common_epoch end
            as matched_epoch,
        baseline.time_coverage = 'whole' and arm.time_coverage = 'whole' as both_timed
    from pairs
)

select
    matched.experiment,
    baseline.run_id as baseline_run_id,
    arm.run_id,
    baseline.precision as baseline_precision,
    arm.precision,
    matched.matched_epoch,
    case when both_timed then coalesce(
        arm_epoch.elapsed_seconds / positive(baseline_epoch.elapsed_seconds),
        -- Arms that did the same steps can be compared whole.
        case when arm.last_step = baseline.last_step then arm.wall_seconds / baseline.wall_seconds end
    ) end as slowdown,
    nullif(concat_ws(', ',
        case when arm.accelerator <> baseline.accelerator then 'accelerator' end,
        case when arm.accelerator_count <> baseline.accelerator_count then 'accelerator count' end,
        case when arm.batch_size <> baseline.batch_size then 'batch size' end,
        case when arm.parameter_count <> baseline.parameter_count then 'parameter count' end
    ), '') as also_differs_in,
    case
        when slowdown is not null then null
        when not both_timed then 'An arm has no clock for its whole run.'
        else 'The arms have no timed epoch in common, and did not end at the same step.'
    end as missing_reason
from matched
left join epochs as baseline_epoch on baseline_epoch.run_id = baseline.run_id and baseline_epoch.epoch = matched.matched_epoch
left join epochs as arm_epoch on arm_epoch.run_id = arm.run_id and arm_epoch.epoch = matched.matched_epoch
