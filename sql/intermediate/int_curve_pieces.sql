with curves as (select * from run_curves),
series as (select * from stg_series),
attempts as (select * from int_attempts),
spans as (select * from int_spans),
points as (select * from lake_points),

chosen as (select * from curves where is_chosen),

restarts as (
    -- The step is the fullest curve's, since a tracker's step may count epochs for an evaluation.
    select run_id, attempt, format, arg_min(first_step, (-point_count, first_step)) as first_step,
        min(first_epoch) as first_epoch, min(first_timestamp) as first_timestamp
    from curves
    where attempt > 1 and grain <> 'run'
    group by run_id, attempt, format
),

cuts as (
    -- Replaced: all past the point where a later attempt began...
    select chosen.curve_id, restarts.first_step, restarts.first_epoch, restarts.first_timestamp, false as is_inclusive
    from chosen
    join restarts on restarts.run_id = chosen.run_id and restarts.format = chosen.format and restarts.attempt > chosen.attempt
    where chosen.grain <> 'run'
    union all
    -- ...and all from where a later attempt logged the same series again.
    select chosen.curve_id, later.first_step, later.first_epoch, null, true
    from chosen
    join chosen as later on later.series_id = chosen.series_id and later.attempt > chosen.attempt
),

first_replaced as (
    select points.curve_id, min(points.point_index) as point_index
    from points
    join cuts using (curve_id)
    where coalesce(
            sign(coalesce(points.step - cuts.first_step, points.epoch - cuts.first_epoch)) + cuts.is_inclusive::integer > 0,
            false
        )
        -- A file that stayed open across the restart goes on with points that count.
        and not coalesce(points.timestamp >= cuts.first_timestamp, false)
    group by points.curve_id
),

counted as (
    select chosen.*, coalesce(first_replaced.point_index, chosen.point_count) as kept_count
    from chosen
    left join first_replaced using (curve_id)
)

select
    counted.curve_id,
    (row_number() over (order by counted.curve_id))::integer as piece_no,
    series.series_no,
    series.run_no,
    attempts.attempt_no,
    counted.attempt,
    counted.source_id,
    counted.divisor,
    counted.timer_kind,
    counted.timer_phase,
    counted.timer_clock,
    counted.timer_unit_seconds,
    counted.first_step,
    counted.last_step,
    counted.kept_count,
    counted.point_count - counted.kept_count as replaced_count,
    coalesce(sum(counted.kept_count) over earlier_pieces, 0)::bigint as kept_before,
    coalesce(sum(counted.point_count - counted.kept_count) over earlier_pieces, 0)::bigint as replaced_before,
    attempts.seconds_before,
    case when counted.format = attempts.clock_format then attempts.start_timestamp end as start_timestamp,
    attempts.end_timestamp,
    -- Another file's timestamps may be in another zone, so they count from their own start, if they span the same time.
    case when counted.format <> attempts.clock_format
        and (spans.last_timestamp - least(spans.stated_start, spans.first_timestamp)) / attempts.wall_seconds between 0.9 and 1.1
        then least(spans.stated_start, spans.first_timestamp) end as own_start_timestamp,
    attempts.wall_seconds,
    -- An evaluation's step may count epochs, and is then no place on a clock of steps.
    (attempts.is_read_by_step or attempts.clock_kind = 'stated') and not coalesce(
        counted.last_step <= coalesce(counted.last_epoch, attempts.last_epoch) + 1 and attempts.last_step > 2 * counted.last_step, false
    ) as is_read_by_step,
    attempts.wall_seconds is not null and attempts.from_start and attempts.is_timed_whole as starts_at_zero
from counted
join series using (run_id, series_id)
join attempts using (run_id, attempt)
left join spans on (spans.run_id, spans.attempt, spans.format) = (counted.run_id, counted.attempt, counted.format)
window earlier_pieces as (
    partition by counted.series_id
    order by counted.attempt, counted.first_step, counted.first_epoch, counted.first_timestamp, counted.curve_id
    rows between unbounded preceding and 1 preceding
)
