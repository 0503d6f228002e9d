with spans as (select * from int_spans),
clocks as (select * from int_clock_choices where not is_refuted),
curves as (select * from run_curves),

chosen as (
    -- Positions are counted as in the clock's own file, else as in the file that reaches furthest.
    select
        spans.* exclude (is_partial),
        clocks.kind, clocks.method, clocks.curve_id, clocks.segment_id, clocks.is_partial, clocks.is_in_doubt,
        clocks.is_carried_over,
        min(from_unix(coalesce(stated_start, first_timestamp))) filter (is_real_date(coalesce(stated_start, first_timestamp)))
            over (partition by spans.run_id, spans.attempt) as started_at
    from spans
    left join clocks on (clocks.run_id, clocks.attempt) = (spans.run_id, spans.attempt) and clocks.times_points
    qualify row_number() over (
        partition by spans.run_id, spans.attempt
        order by spans.is_sidecar, spans.format = clocks.format desc, spans.from_start desc, spans.last_epoch desc,
            spans.last_step desc, spans.preference
    ) = 1
),

others as (
    select
        chosen.run_id, chosen.attempt,
        arg_max(seconds, (not clocks.covers_less, not clocks.is_sidecar, seconds))
            filter (clocks.method = 'stated total' and not clocks.is_partial) as whole_total,
        bool_or(clocks.times_points and clocks.is_sidecar) and bool_or(clocks.covers_less and clocks.format = chosen.format)
            as outlasts_points,
        max(seconds) filter (clocks.method = 'stated total' and clocks.is_partial) as partial_total,
        max(seconds) filter (clocks.method = 'start and end') as start_to_end,
        max(first_seconds) filter (curves.first_epoch = chosen.first_epoch and clocks.is_per_epoch) as first_epoch_seconds
    from chosen
    join clocks using (run_id, attempt)
    left join curves on curves.curve_id = clocks.curve_id
    group by chosen.run_id, chosen.attempt
),

starts as (
    select
        chosen.* exclude (is_partial),
        coalesce(chosen.is_partial or (kind = 'stated' and partial_total is not null), false) as is_partial_clock,
        if(is_partial_clock, partial_total, whole_total) as stated_total,
        start_to_end,
        outlasts_points,
        case
            when kind is distinct from 'timestamps' then null
            -- A stated duration leaves out the start-up before it, so the clock does too.
            when stated_total >= last_timestamp - first_timestamp and not coalesce(stated_start > last_timestamp - stated_total, false)
                then last_timestamp - stated_total
            when method = 'late timestamps' then least(first_timestamp - first_epoch_seconds, stated_start, first_timestamp)
            else least(stated_start, first_timestamp)
        end as start_timestamp,
        -- The clock starts at the first point when it allows the work before that a fifth of its due time, or less.
        coalesce(is_carried_over and attempt = 1, false) or coalesce(
            first_timestamp - start_timestamp < 0.2 * share_before_first_point * (last_timestamp - first_timestamp), false
        ) as begins_at_first_point
    from chosen
    left join others using (run_id, attempt)
)

select
    run_id,
    attempt,
    (row_number() over (order by run_id, attempt))::integer as attempt_no,
    kind,
    curve_id,
    segment_id,
    format,
    started_at,
    from_start,
    start_timestamp,
    if(first_timestamp > 0, greatest(stated_end, last_timestamp), last_timestamp) as end_timestamp,
    stated_total,
    -- A timer of the whole is the log's own word; a timer of the steps alone misses what lies between.
    case when method not in ('running timer', 'timer per stretch') then start_to_end end as start_to_end,
    if(begins_at_first_point, first_step, origin_step) as origin_step,
    if(begins_at_first_point, first_epoch, origin_epoch) as origin_epoch,
    last_step,
    last_epoch,
    is_partial_clock or coalesce(outlasts_points, false) as is_partial,
    not (is_partial_clock or is_in_doubt or (begins_at_first_point and coalesce(
        is_much_of(first_step - starts.origin_step, last_step), is_much_of(first_epoch - starts.origin_epoch, last_epoch), false
    ))) as covers_attempt,
    case when covers_attempt then 0 when not (is_partial_clock or is_in_doubt) then share_before_first_point end as untimed_share
from starts
