with shares as (select * from int_job_shares),
jobs as (select * from int_jobs),
attempts as (select * from int_attempts),

spans as (
    select run_id, count(*) as attempt_count, arg_min(from_start, attempt) as from_start from attempts group by run_id
),

joined as (
    select
        shares.*, spans.attempt_count, spans.from_start, jobs.* exclude (job_key),
        -- The later parts of a heterogeneous job run beside its first.
        regexp_matches(jobs.job_id, '\+[1-9]') as is_later_part,
        (sum(jobs.accelerator_count) over all_parts)::bigint as total_accelerators,
        (sum(jobs.node_count) over all_parts)::bigint as total_nodes,
        row_number() over (partition by run_id order by jobs.accelerator_count desc nulls last, jobs.start_time, job_key) as size_rank
    from shares
    join jobs using (job_key)
    join spans using (run_id)
    window all_parts as (partition by run_id, split_part(jobs.job_id, '+', 1))
)

select
    run_id,
    count(*) as job_count,
    arg_min(columns(['owner', 'cluster', 'experiment', 'accelerator', 'instance_type']), size_rank),
    max(total_accelerators) filter (holds_all_devices or total_accelerators = 0) as accelerator_count,
    max(positive(total_nodes)) filter (holds_all_devices) as node_count,
    bool_or(not holds_all_devices) as shares_devices,
    from_unix(min(start_time) filter (attempts[1] = 1)) as started_at,
    from_unix(min(start_time)) as first_job_at,
    arg_max(status, (start_time, job_key)) filter (run_count = 1 and attempts[-1] = attempt_count) as status,
    positive(to_microsecond(sum(held_seconds) filter (not is_later_part))) as held_seconds,
    bool_and(run_count = 1 and seconds is not null) as is_alone,
    bool_and(from_start is not false) and len(list_distinct(flatten(list(attempts)))) = max(attempt_count) as covers_run
from joined
group by run_id
