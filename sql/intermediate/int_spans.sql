with segments as (select * from stg_segments where attempt is not null),
curves as (select * from run_curves),
series as (select * from stg_series),
strays as (select * from int_stray_timestamps),
evidence as (select * from stg_evidence where figure in ('started_at', 'ended_at')),

logged as (
    select
        run_id, attempt, format,
        count(*) as curve_count,
        max(point_count) filter (first_timestamp is not null) as stamp_count,
        min(first_epoch) filter (first_timestamp is not null) as first_stamped_epoch,
        bool_or(curves.first_step = 0 and curves.grain = 'step'
            and (curves.timer_kind in ('per_step', 'sampled_step') or series.role = 'train_loss')) as counts_from_zero
    from curves
    join series using (run_id, series_id)
    group by run_id, attempt, format
),

counted as (
    select
        run_id, attempt, format,
        min(preference) as preference,
        arg_min(source_id, preference) as source_id,
        bool_and(is_sidecar) as is_sidecar,
        bool_and(clock_is_partial) as is_partial,
        coalesce(bool_or(from_start), true) as from_start,
        min(columns(['first_step', 'step_interval', 'first_epoch', 'epoch_interval'])),
        max(columns(['last_step', 'last_epoch'])),
        coalesce(min(strays.first_timestamp), min(segments.first_timestamp)) as first_timestamp,
        coalesce(max(strays.last_timestamp), max(segments.last_timestamp)) as last_timestamp
    from segments
    left join strays using (run_id, attempt, format)
    group by run_id, attempt, format
),

spans as (
    select
        counted.*,
        logged.curve_count is not null as has_curves,
        (first_stamped_epoch - first_epoch) / positive(last_epoch - first_epoch) as share_without_timestamps,
        case when not from_start then first_step - step_interval when counts_from_zero then -1 else 0 end as origin_step,
        case when from_start then 0 else first_epoch - epoch_interval end as origin_epoch,
        -- Before the first point and after the last, a launch waits a few of its usual gaps at most.
        idle_seconds() + 3 * (last_timestamp - first_timestamp) / positive(stamp_count - 1) as longest_wait
    from counted
    left join logged using (run_id, attempt, format)
),

edges as (
    select
        spans.run_id, spans.attempt, spans.format,
        min(epoch(moment)) filter (figure = 'started_at') as stated_start,
        max(epoch(moment)) filter (figure = 'ended_at') as stated_end
    from spans
    join segments on (segments.run_id, segments.attempt) = (spans.run_id, spans.attempt)
    join evidence on (evidence.run_id, evidence.segment_id) = (segments.run_id, segments.segment_id)
    -- Another format's times may be in another zone, but a tracker's files share one clock.
    where (segments.format = spans.format or segments.key is not null)
        and coalesce(epoch(moment) between spans.first_timestamp - longest_wait and spans.last_timestamp + longest_wait, true)
    group by all
)

select
    spans.* exclude (longest_wait),
    edges.stated_start,
    edges.stated_end,
    coalesce(
        (first_step - origin_step) / positive(last_step - origin_step),
        (first_epoch - origin_epoch) / positive(last_epoch - origin_epoch),
        0
    ) as share_before_first_point
from spans
left join edges using (run_id, attempt, format)
