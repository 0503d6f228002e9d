with matches as (select distinct job_key, run_id, attempt from int_job_matches where verdict = 'joined'),
jobs as (select * from int_jobs),
attempts as (select * from int_attempts),
facts as (select * from int_run_facts),
settings as (select * from run_settings where not is_default),

used as (
    select
        job_key, run_id,
        list(attempts.attempt order by attempts.attempt) as attempts,
        to_microsecond(sum(attempts.wall_seconds)) as logged_seconds
    from (
        -- A sidecar that belongs to no one attempt speaks for all.
        select distinct matches.job_key, attempts.run_id, attempts.attempt, attempts.wall_seconds
        from matches
        join attempts on attempts.run_id = matches.run_id and coalesce(matches.attempt, attempts.attempt) = attempts.attempt
    ) as attempts
    group by job_key, run_id
),

weighed as (
    select
        used.* exclude (logged_seconds),
        coalesce(settings.wall_seconds, used.logged_seconds) as run_seconds,
        coalesce(settings.accelerator_count, facts.accelerator_count, facts.world_size) as run_devices,
        count(*) over same_job as run_count,
        case
            when run_count = 1 then 'whole'
            when count(run_seconds) over same_job < run_count then 'equal'
            when count(run_devices) over same_job < run_count then 'time'
            else 'accelerator_time'
        end as share_basis,
        case share_basis when 'time' then run_seconds when 'accelerator_time' then run_seconds * run_devices else 1 end as weight
    from used
    join facts using (run_id)
    left join settings using (run_id)
    window same_job as (partition by used.job_key)
)

select
    weighed.* exclude (weight),
    round(weight / sum(weight) over same_job, 12) as share,
    -- Runs that follow each other hold the whole job in turn; runs side by side each hold a part all the time.
    run_count = 1 or coalesce(share_basis <> 'equal' and sum(run_seconds) over same_job <= 1.01 * jobs.seconds, false)
        as holds_all_devices,
    case
        when holds_all_devices then jobs.seconds * share
        when run_seconds is not null then greatest(jobs.seconds * share, least(run_seconds, jobs.seconds))
    end as held_seconds
from weighed
join jobs using (job_key)
window same_job as (partition by weighed.job_key)
