with segments as (select * from stg_segments),
spans as (select * from int_spans),
curves as (select * from run_curves),
series as (select * from stg_series),
readings as (select * from int_timer_readings),
points as not materialized (select * from lake_points),
totals as (select * from stg_evidence where figure = 'wall_seconds' and attempt is not null),

timer_sums as (
    select
        curve_id,
        sum(seconds) as seconds,
        sum(seconds) filter (is_first) as first_seconds,
        max(line) as source_line,
        bool_or(is_carried_over) as is_carried_over
    from readings
    group by curve_id
),

timers as (
    select
        curves.run_id, curves.attempt, curves.format, curves.source_id, segment_id, curve_id,
        'timer' as kind,
        case
            when timer_kind = 'sampled_step' then 'time of each step'
            when timer_phase = 'train' then 'training timer'
            when timer_kind = 'cumulative' then 'running timer'
            when timer_kind = 'interval' then 'timer per stretch'
            else 'mean step time'
        end as method,
        format('{} `{}`', method, series.label) as basis,
        coalesce(timer_is_inferred, segments.is_inferred, false) as is_inferred,
        timer_phase = 'train' as is_training_only,
        curves.grain = 'epoch' as is_per_epoch,
        timer_sums.* exclude (curve_id),
        seconds - first_seconds as at_least,  -- the first reading may hold any start-up
        seconds / coalesce(
            positive(curves.last_step) / positive(segments.last_step), positive(curves.last_epoch) / positive(segments.last_epoch), 1
        ) as at_most,
        curves.point_count > 2 and is_most(1 - greatest(
            positive(curves.last_step) / positive(segments.last_step), positive(curves.last_epoch) / positive(segments.last_epoch)
        )) as misses_most
    from curves
    join timer_sums using (curve_id)
    join series using (run_id, series_id)
    join segments using (run_id, segment_id)
    where timer_clock = 'wall' and timer_phase in ('total', 'train')
        -- Logged every tenth epoch, a time may be that of one epoch or of ten.
        and not (timer_kind = 'interval' and curves.grain = 'epoch' and coalesce(curves.epoch_interval, 1) > 1)
),

last_stamped_lines as (
    select segment_id, max(line) as source_line
    from points
    join (select distinct on (segment_id) * from curves where last_timestamp is not null order by last_timestamp desc, curve_id)
        using (curve_id)
    group by segment_id
),

timestamps as (
    select
        spans.run_id, spans.attempt, spans.format, segments.source_id, segment_id, source_line,
        'timestamps' as kind,
        -- Those that begin only at the end of the first of a few epochs miss more than step timers do.
        if(is_much_of(spans.first_epoch, spans.last_epoch) and not coalesce(spans.first_timestamp > stated_start + 1, false),
            'late timestamps', 'timestamps') as method,
        'timestamps' as basis,
        greatest(stated_end, spans.last_timestamp) - least(stated_start, spans.first_timestamp) as seconds,
        -- A history that was printed all at once took its time before its first line.
        if(spans.last_timestamp - spans.first_timestamp < 1 and spans.last_epoch - spans.first_epoch >= 1,
            seconds, spans.last_timestamp - spans.first_timestamp) as at_least,
        greatest(seconds, at_least / positive(1 - share_before_first_point)) as at_most,
        is_most(share_without_timestamps) and stated_start is null as misses_most
    from spans
    join segments using (run_id, attempt, format)
    left join last_stamped_lines using (segment_id)
    where segments.last_timestamp is not null and (at_least > 0 or spans.first_timestamp > stated_start)
    qualify row_number() over (
        partition by spans.run_id, spans.attempt, spans.format order by segments.last_timestamp desc, segments.preference
    ) = 1
),

last_totals as (
    -- A total that is printed as it grows about doubles from its first reading to its second, and then grows less.
    select *
    from totals
    qualify not coalesce(lead(number) over (partition by run_id, segment_id order by source_line, number) / number between 1 and 2.5, false)
),

measured as (
    select run_id, attempt, max(seconds) as seconds
    from (select run_id, attempt, seconds from timers union all select run_id, attempt, seconds from timestamps)
    group by all
),

stated as (
    select
        run_id, attempt, segments.format, last_totals.source_id, segment_id, source_line, basis, last_totals.is_inferred,
        'stated' as kind, 'stated total' as method, number as stated_seconds,
        -- After a resume it may go on from the earlier total: then only the difference fits the attempt's own clocks.
        number - if(earlier.total > 0.2 * measured.seconds and (number - earlier.total) / measured.seconds between 0.9 and 1.5, earlier.total, 0)
            as seconds
    from last_totals
    join segments using (run_id, attempt, segment_id)
    left join measured using (run_id, attempt)
    left join (select run_id, attempt + 1 as attempt, max(number) as total from totals group by all) as earlier using (run_id, attempt)
    union all by name
    select
        spans.run_id, spans.attempt, spans.format, spans.source_id, segment_id, 'start and end' as basis,
        'stated' as kind, 'start and end' as method, stated_end - stated_start as seconds
    from spans
    join segments using (run_id, preference)
    anti join timestamps on (timestamps.run_id, timestamps.attempt) = (spans.run_id, spans.attempt)
    -- A log of incidents alone may be any fragment of its run.
    where spans.is_sidecar or spans.has_curves
),

work as (
    select run_id, attempt, format, 'steps_per_second' as rate, last_step - origin_step as done from spans
    union all
    select run_id, attempt, format, replace(role, '_seen', '_per_second'), max(finite(last_value - first_value))
    from curves
    join series using (run_id, series_id)
    where role in ('samples_seen', 'tokens_seen')
    group by all
),

estimates as (
    select
        curves.run_id, curves.attempt, curves.format, curves.source_id, segment_id, max(line) as source_line,
        'estimate' as kind, 'work over a rate' as method, format('work over the rate `{}`', series.label) as basis, true as is_inferred,
        work.done / median(if(timer_kind is null, value, 1 / (value * timer_unit_seconds))) as seconds
    from curves
    join series using (run_id, series_id)
    join work on (work.run_id, work.attempt, work.format) = (curves.run_id, curves.attempt, curves.format)
        and work.rate = if(timer_kind = 'sampled_step' and timer_phase in ('total', 'train') and step_interval > 1, 'steps_per_second', role)
    join points using (curve_id)
    -- Only what was inferred needs so rough a witness.
    where value > 0 and curves.is_chosen and curves.grain <> 'run'
        and curves.run_id in (select run_id from stated where is_inferred union select run_id from timers where is_inferred)
    group by curves.run_id, curves.attempt, curves.format, curves.source_id, segment_id, series.label, work.done
),

rotated as (
    -- The clocks of these parts of a log go through all of them.
    select segment_id from curves where is_chosen qualify count(*) over (partition by series_id, attempt) > 1
),

reach as (
    select
        run_id, segment_id, preference, is_sidecar, clock_is_partial as is_partial,
        -- Such as an early checkpoint, or the log of the last attempt beside a history of all.
        (coalesce(last_step < 0.95 * max(last_step) over one_attempt, last_epoch < 0.95 * max(last_epoch) over one_attempt, false)
            -- A tracker's summary was written well after its history breaks off.
            or coalesce(key is not null and last_timestamp + 60 < max(last_timestamp) filter (is_sidecar) over one_attempt, false)
            or (from_start is false and bool_or(from_start) over one_attempt))
            and segment_id not in (from rotated) as covers_less
    from segments
    window one_attempt as (partition by run_id, attempt)
),

clocks as (
    select * from timers
    union all by name
    select * from timestamps
    union all by name
    select *, seconds as at_least, seconds as at_most from (select * from stated union all by name select * from estimates)
)

select
    clocks.* exclude (misses_most) replace (
        to_microsecond(seconds) as seconds,
        coalesce(is_inferred, false) as is_inferred,
        case when not (is_partial or covers_less or (kind = 'timestamps' and misses_most is true)) then at_most end as at_most
    ),
    reach.* exclude (run_id, segment_id) replace (is_partial or coalesce(misses_most, false) as is_partial)
from clocks
join reach using (run_id, segment_id)
where seconds > 0 and isfinite(seconds)
-- Checkpoints and ranks repeat one clock hundreds of times, and each clock is compared with every other.
qualify row_number() over (
    partition by run_id, attempt, format, method order by is_partial, covers_less, preference, seconds desc, curve_id, basis
) <= 8
