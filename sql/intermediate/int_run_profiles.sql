with facts as (select * from int_run_facts),
names as (select * from run_names),
settings as (select * from run_settings),
jobs as (select * from int_run_jobs),
accelerators as (select * from accelerator_names),
instances as (select * from stg_instances),

merged as (
    -- [[run]] beats the log and the job, and [defaults] fill what is left.
    select
        names.*,
        logged,
        job,
        stated,
        fallback,
        coalesce(
            stated.instance_type, logged.instance_type, job.instance_type,
            case when coalesce(stated.accelerator, logged.accelerator, job.accelerator) is null
                and job.accelerator_count is distinct from 0 then fallback.instance_type end
        ) as instance
    from facts as logged
    join names using (run_id)
    left join jobs as job using (run_id)
    left join settings as stated on stated.run_id = logged.run_id and not stated.is_default
    left join settings as fallback on fallback.run_id = logged.run_id and fallback.is_default
),

equipped as (
    select
        merged.*,
        coalesce(
            stated.accelerator, logged.accelerator, job.accelerator, instances.accelerator,
            case when job.accelerator_count is distinct from 0 then fallback.accelerator end
        ) as spelling,
        coalesce(
            stated.accelerator_count,
            try(stated.node_count * instances.accelerator_count),
            job.accelerator_count,
            logged.accelerator_count,
            -- A lone process may be on a CPU.
            case when logged.world_size > 1 or spelling is not null then logged.world_size end,
            try(coalesce(job.node_count, logged.node_count) * instances.accelerator_count),
            fallback.accelerator_count,
            try(coalesce(fallback.node_count, 1) * instances.accelerator_count),
            case when spelling is not null and job.shares_devices is not true then 1 end
        ) as devices,
        coalesce(
            stated.node_count, job.node_count, logged.node_count,
            try(ceil(devices / instances.accelerator_count)::bigint), fallback.node_count
        ) as nodes,
        case when job.is_alone then job.held_seconds end as job_seconds
    from merged
    left join instances on instances.instance_type = lower(merged.instance)
)

select
    run_id,
    run_name,
    location,
    is_present,
    coalesce(stated.experiment, logged.experiment, job.experiment, fallback.experiment, folder_experiment) as experiment,
    -- The scheduler's user before a tracker's, so that one person has one name in the spend.
    coalesce(stated.owner, job.owner, logged.owner, fallback.owner) as owner,
    coalesce(stated.dataset, logged.dataset, fallback.dataset) as dataset,
    coalesce(stated.model, logged.model, fallback.model) as model,
    coalesce(stated.cluster, job.cluster, logged.cluster, fallback.cluster) as cluster,
    logged.format as format,
    logged.is_inferred as is_inferred,
    case
        when logged.status = 'unknown' then coalesce(job.status, 'unknown')
        -- A job script often ends well although the training in it did not, so only bad news overrules the log.
        when logged.status = 'incomplete' and job.status in ('failed', 'cancelled') then job.status
        else logged.status
    end as status,
    lower(coalesce(stated.precision, logged.precision, named_precision, fallback.precision)) as precision,
    logged.seed as seed,
    accelerators.accelerator,
    accelerators.family as accelerator_family,
    case
        when stated.accelerator is not null then 'config'
        when logged.accelerator is not null then 'log'
        when job.accelerator is not null then 'job'
        when spelling is distinct from fallback.accelerator then 'instance'
        when spelling is not null then 'default'
    end as accelerator_basis,
    devices as accelerator_count,
    nodes as node_count,
    instance as instance_type,
    coalesce(stated.parameter_count, logged.parameter_count, fallback.parameter_count) as parameter_count,
    logged.planned_epochs as planned_epochs,
    logged.planned_steps as planned_steps,
    logged.last_epoch as last_epoch,
    logged.last_step as last_step,
    logged.attempt_count as attempt_count,
    coalesce(job.job_count, 0) as job_count,
    coalesce(stated.wall_seconds, logged.wall_seconds, job_seconds, fallback.wall_seconds) as wall_seconds,
    logged.wall_seconds as logged_wall_seconds,
    case
        when stated.wall_seconds is not null then 'whole'
        when logged.wall_seconds is not null then logged.time_coverage
        when job_seconds is not null then if(job.covers_run, 'whole', 'partial')
        when fallback.wall_seconds is not null then 'whole'
        else 'none'
    end as time_coverage,
    logged.time_coverage as logged_time_coverage,
    coalesce(
        stated.started_at, logged.started_at, job.started_at, logged.dated_at, job.first_job_at, path_date,
        fallback.started_at, from_unix(file_timestamp - coalesce(stated.wall_seconds, logged.wall_seconds, 0))
    ) as started_at,
    case
        when stated.started_at is not null then 'config'
        when logged.started_at is not null then 'log'
        when job.started_at is not null then 'job'
        when logged.dated_at is not null then 'log'
        when job.first_job_at is not null then 'job'
        when path_date is not null then 'path'
        when fallback.started_at is not null then 'config'
        when file_timestamp is not null then 'file_time'
    end as started_at_basis,
    logged.peak_memory_bytes as peak_memory_bytes,
    logged.reported_samples_per_second as reported_samples_per_second,
    stated.usd_per_hour as set_usd_per_hour,
    stated.usd_per_accelerator_hour as set_usd_per_accelerator_hour,
    logged.usd_per_hour as logged_usd_per_hour,
    fallback.usd_per_hour as default_usd_per_hour,
    fallback.usd_per_accelerator_hour as default_usd_per_accelerator_hour
from equipped
left join accelerators using (spelling)
