with jobs as (select * from lake_jobs),
sources as (select * from lake_sources),

placed as (
    select
        jobs.* exclude (reading_id, started_at, ended_at, submitted_at, work_dir),
        epoch(jobs.started_at) as stated_start,
        coalesce(epoch(jobs.ended_at) - stated_start, jobs.elapsed_seconds, 0) as span_seconds,
        coalesce(jobs.state not in ('RUNNING', 'SUSPENDED', 'COMPLETING'), jobs.ended_at is not null) as has_ended,
        count(jobs.billed_usd) over (partition by jobs.source_id) > 0 as is_bill,
        sources.location,
        sources.format,
        sources.gone_in is null as is_current,
        -- 1 is the latest word on a job: its end beats its running, and a file beats its overwritten versions.
        row_number() over (
            order by has_ended desc, is_current desc, case when not is_current then sources.version end desc,
                jobs.elapsed_seconds desc nulls last, jobs.billed_usd desc nulls last, sources.location, jobs.line, jobs.job_id
        ) as recency
    from jobs
    join sources using (source_id)
),

local_starts as (
    -- sacct's JSON is in UTC and its text in local time, so one start can appear twice, a time zone apart.
    select utc.recency, arg_min(local.stated_start, (local.elapsed_seconds is distinct from utc.elapsed_seconds,
        abs(local.stated_start - utc.stated_start), local.recency)) as start_time
    from placed as utc
    join placed as local on local.job_id = utc.job_id and coalesce(local.cluster = utc.cluster, true)
    where utc.format = 'sacct_json' and local.format = 'sacct'
        and abs(local.stated_start - utc.stated_start) <= 14 * 3600 and (local.stated_start - utc.stated_start) % 900 = 0
        and (local.elapsed_seconds = utc.elapsed_seconds or not (local.has_ended and utc.has_ended))
    group by utc.recency
)

select
    placed.* exclude (stated_start, span_seconds, format),
    coalesce(local_starts.start_time, placed.stated_start) as start_time,
    coalesce(local_starts.start_time, placed.stated_start) + greatest(placed.span_seconds, 0) as end_time
from placed
left join local_starts using (recency)
