with attempts as (select * from int_attempts),
shares as (select *, unnest(attempts) as attempt from int_job_shares),
jobs as (select * from int_jobs),
claims as (select * from int_job_claims),

joined as (
    select
        run_id, attempt,
        arg_min(jobs.job_id, (jobs.start_time, jobs.job_id)) as job_id,
        from_unix(min(jobs.start_time) filter (shares.run_count = 1 and attempt = shares.attempts[1])) as started_at
    from shares
    join jobs using (job_key)
    group by run_id, attempt
),

claimed as (
    -- With no export to confirm it, only an id that is beyond doubt.
    select run_id, attempt, arg_min(job_id, (evidence, choice, job_id)) as job_id
    from claims
    where evidence <= 2
    group by run_id, attempt
)

select
    run_id,
    attempt,
    coalesce(joined.job_id, claimed.job_id, attempts.job_id) as job_id,
    coalesce(attempts.started_at, joined.started_at) as started_at,
    attempts.first_step,
    attempts.last_step,
    attempts.wall_seconds
from attempts
left join joined using (run_id, attempt)
left join claimed using (run_id, attempt)
