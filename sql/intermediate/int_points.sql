with points as (select * from lake_points),
pieces as (select * from int_curve_pieces),
readings as (select * from int_clock_lookup),

placed as (
    select
        points.*, pieces.* exclude (curve_id),
        points.step is not null and pieces.is_read_by_step as is_step,
        case when is_step then points.step else points.epoch end as position,
        case when points.timestamp >= own_start_timestamp then least(points.timestamp - own_start_timestamp, wall_seconds) end as own_seconds
    from points
    join pieces using (curve_id)
)

select
    placed.piece_no,
    placed.series_no,
    placed.point_index >= placed.kept_count as is_replaced,
    (1 + placed.point_index
        + case when is_replaced then placed.replaced_before - placed.kept_count else placed.kept_before end)::integer
        as sequence,
    placed.step,
    placed.epoch,
    placed.logged_epoch,
    placed.seconds_before + coalesce(
        case when placed.timestamp between placed.start_timestamp and placed.end_timestamp
            then to_microsecond(placed.timestamp - placed.start_timestamp) end,
        -- Two files may number their steps differently, so a reading must fit the point's own time.
        case when coalesce(abs(readings.seconds - own_seconds) > 0.1 * wall_seconds, readings.seconds is null) then to_microsecond(own_seconds) end,
        readings.seconds,
        case when placed.starts_at_zero and placed.position = 0 then 0 end
    ) as elapsed_seconds,
    -- Rounded, so that 93.1% is the same number as a typed 0.931.
    case when placed.divisor = 1 then placed.value else round(placed.value / placed.divisor, 14) end as logged_value,
    placed.line
from placed
left join readings using (attempt_no, is_step, position)
