with facts as (select * from int_run_facts),
names as (select * from run_names),
settings as (select * from run_settings),
accelerators as (select * from accelerator_names),
list_prices as (select * from stg_list_prices),

instances as (
    select lower(instance_type) as instance_type, min(accelerator) as accelerator, max(accelerator_count) as accelerator_count
    from list_prices
    group by all
),

merged as (
    -- [[run]] beats the log, and [defaults] fill what is left.
    select
        facts.*,
        names.* exclude (run_id),
        stated,
        fallback,
        coalesce(stated.instance_type, facts.instance_type,
            case when coalesce(stated.accelerator, facts.accelerator) is null then fallback.instance_type end) as instance
    from facts
    join names using (run_id)
    left join settings as stated on stated.run_id = facts.run_id and not stated.is_default
    left join settings as fallback on fallback.run_id = facts.run_id and fallback.is_default
),

equipped as (
    select
        merged.*,
        coalesce(stated.accelerator, merged.accelerator, instances.accelerator, fallback.accelerator) as spelling,
        coalesce(
            stated.accelerator_count,
            stated.node_count * instances.accelerator_count,
            merged.accelerator_count,
            merged.world_size,
            merged.node_count * instances.accelerator_count,
            fallback.accelerator_count,
            coalesce(fallback.node_count, 1) * instances.accelerator_count,
            case when spelling is not null then 1 end
        ) as devices,
        coalesce(
            stated.node_count, merged.node_count, ceil(devices / instances.accelerator_count)::bigint, fallback.node_count
        ) as nodes
    from merged
    left join instances on instances.instance_type = lower(merged.instance)
)

select
    run_id,
    run_name,
    location,
    is_present,
    coalesce(stated.experiment, experiment, fallback.experiment, folder_experiment) as experiment,
    coalesce(stated.owner, owner, fallback.owner) as owner,
    coalesce(stated.dataset, dataset, fallback.dataset) as dataset,
    coalesce(stated.model, model, fallback.model) as model,
    coalesce(stated.cluster, cluster, fallback.cluster) as cluster,
    format,
    is_inferred,
    status,
    lower(coalesce(stated.precision, precision, named_precision, fallback.precision)) as precision,
    seed,
    accelerators.accelerator,
    accelerators.family as accelerator_family,
    devices as accelerator_count,
    nodes as node_count,
    instance as instance_type,
    coalesce(stated.parameter_count, parameter_count, fallback.parameter_count) as parameter_count,
    planned_epochs,
    planned_steps,
    last_epoch,
    last_step,
    attempt_count,
    coalesce(stated.wall_seconds, wall_seconds, fallback.wall_seconds) as wall_seconds,
    equipped.wall_seconds as logged_wall_seconds,
    case
        when stated.wall_seconds is not null or (time_coverage = 'none' and fallback.wall_seconds is not null) then 'whole'
        else time_coverage
    end as time_coverage,
    time_coverage as logged_time_coverage,
    coalesce(
        stated.started_at, started_at, dated_at, path_date, fallback.started_at,
        from_unix(file_timestamp - coalesce(equipped.wall_seconds, 0))
    ) as started_at,
    case
        when stated.started_at is not null then 'config'
        when coalesce(equipped.started_at, dated_at) is not null then 'log'
        when path_date is not null then 'path'
        when fallback.started_at is not null then 'config'
        when file_timestamp is not null then 'file_time'
    end as started_at_basis,
    peak_memory_bytes,
    reported_samples_per_second,
    coalesce(stated.usd_per_hour, stated.usd_per_accelerator_hour * coalesce(devices, 1)) as set_usd_per_hour,
    usd_per_hour as logged_usd_per_hour,
    coalesce(fallback.usd_per_hour, fallback.usd_per_accelerator_hour * coalesce(devices, 1)) as default_usd_per_hour
from equipped
left join accelerators using (spelling)
