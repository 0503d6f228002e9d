with evidence as (select * from stg_evidence where figure in ('started_at', 'dated_at')),
spans as (select * from int_spans),
segments as (select run_id, segment_id, preference, format, first_line, last_line from run_segments),
settings as (select * from run_settings),
jobs as (select * from int_run_jobs),
names as (select * from run_names),
durations as (select * from int_run_durations),

moments as (
    select
        run_id, basis, 'log' as origin, evidence.source_id, source_line,
        -- A date at or below the last point is that of the end.
        moment - to_seconds(if(figure = 'dated_at' and source_line >= last_line, coalesce(wall_seconds, 0), 0)) as value,
        if(figure = 'started_at' and evidence.attempt = 1, standing, 'rough') as standing,
        case
            when figure = 'started_at' and is_real_date(spans.first_timestamp) and not coalesce(epoch(moment) >= stated_start, false)
                then 'Far from the times of the points.'
            when figure = 'dated_at' and source_line > last_line and wall_seconds is null
                then 'The end of a run of unknown length.'
        end as reason
    from evidence
    join segments using (run_id, segment_id)
    left join spans using (run_id, attempt, format)
    join durations using (run_id)
    union all by name
    select
        run_id, from_unix(spans.first_timestamp) as value, 'first timestamp' as basis, 'log' as origin, spans.source_id,
        first_line as source_line, 'defined' as standing
    from spans
    join segments using (run_id, preference)
    join durations using (run_id)
    -- A lone timestamp may stand anywhere in a run that took time.
    where spans.attempt = 1 and (spans.last_timestamp > spans.first_timestamp or wall_seconds is null)
    union all by name
    select run_id, coalesce(started_at, first_job_at) as value, 'job' as basis, 'job' as origin,
        if(is_alone and started_at is not null, 'job', 'rough') as standing, started_at is not null as is_first_job
    from jobs
    union all by name
    select run_id, path_date as value, 'date in the path' as basis, 'path' as origin, 'rough' as standing from names
    union all by name
    select run_id, started_at as value, settings_section(is_default) as basis, 'config' as origin, settings_standing(is_default) as standing
    from settings
    union all by name
    select run_id, from_unix(file_timestamp - coalesce(wall_seconds, 0)) as value, 'file time' as basis, 'file_time' as origin, 'assumed' as standing
    from names
    left join durations using (run_id)
),

spaced as (
    select
        * replace (coalesce(reason, case when origin = 'log' and not is_real_date(epoch(value)) then 'The date of a clock that was never set.' end) as reason),
        -- Time zones and start-up keep two starts of one run within a day and a half.
        coalesce(value > lag(value) over (partition by run_id order by value) + interval 36 hours, false) as opens_group
    from moments
    where value is not null
),

candidates as (
    select
        *,
        sum(opens_group::integer) over (partition by run_id order by value) as agrees_on,
        dense_rank() over (
            partition by run_id order by not coalesce(is_first_job and standing = 'rough', false), list_position(['log', 'job', 'path'], origin), value
        ) as precedence
    from spaced
)

select * from chosen_among('candidates')
