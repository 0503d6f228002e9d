with tellings as (select * from run_tellings),
settings as (select * from run_settings where not is_default),
names as (select * from run_names),

claims as (
    select tellings.telling_id, settings.job_id, 0 as evidence, 0 as choice
    from tellings
    join settings using (run_id)
    where settings.job_id is not null and not tellings.is_sidecar
    union all
    select telling_id, job_id, 1, 0 from tellings where job_id is not null
    union all
    select telling_id, job_id, evidence, choice from path_job_ids
    union all
    -- A cloud's job is known by a name, which its logs are often saved under.
    select tellings.telling_id, names.run_name, 3, 1000
    from tellings
    join names using (run_id)
    where tellings.preference = 1 and regexp_matches(names.run_name, '\pL')
)

select
    tellings.run_id,
    tellings.attempt,
    claims.*,
    bool_or(regexp_full_match(claims.job_id, '\d+_\d+')) over (partition by telling_id, split_part(claims.job_id, '_', 1))
        and not contains(claims.job_id, '_') as has_task_beside,
    tellings.source_id,
    tellings.first_line,
    coalesce(settings.cluster, tellings.cluster) as cluster,
    coalesce(settings.owner, tellings.owner) as owner,
    coalesce(epoch(tellings.started_at), tellings.first_timestamp) as logged_time,
    tellings.last_timestamp as last_logged_time,
    epoch(coalesce(settings.started_at, tellings.dated_at, names.path_date)) as rough_time
from claims
join tellings using (telling_id)
join names using (run_id)
left join settings using (run_id)
where claims.evidence = 0 or settings.job_id is null
