with timings as (select * from fact_timing),
curves as (select * from run_curves),
points as (select * from lake_points),

totals as (select run_id, phase, parent_phase, clock, to_microsecond(sum(seconds)) as seconds from timings group by all),

suspects as (
    select
        part.run_id, part.phase, part.clock, part.seconds, whole.phase as parent_phase, whole.seconds as parent_seconds,
        case
            when part.seconds > 1.01 * whole.seconds + 10 then 'timer_inconsistent'
            when part.phase = 'data' and part.seconds > greatest(0.3 * whole.seconds, 60) then 'slow_data_loading'
            when part.phase in ('validation', 'checkpoint') and part.seconds > greatest(0.4 * whole.seconds, 600) then 'high_overhead'
        end as kind
    from totals as part
    join totals as whole on whole.run_id = part.run_id and whole.clock = 'wall' and whole.seconds > 0
        and whole.phase in (part.parent_phase, 'total') and part.phase <> 'total'
    qualify row_number() over (partition by part.run_id, part.phase, part.clock order by whole.phase = 'total') = 1
),

timers as (
    select suspects.*, curves.curve_id, curves.source_id, curves.point_count
    from suspects
    join curves on (curves.run_id, curves.timer_phase, curves.timer_clock) = (suspects.run_id, suspects.phase, suspects.clock)
    where suspects.kind is not null
    qualify row_number() over (
        partition by suspects.run_id, suspects.kind
        order by suspects.seconds desc, suspects.phase, suspects.clock, curves.grain = 'run' desc, curves.point_count desc,
            curves.source_id, curves.curve_id
    ) = 1
)

select
    timers.run_id,
    timers.kind,
    'warning' as severity,
    case timers.kind
        when 'timer_inconsistent' then format(
            'The {} timer ({} clock) adds up to {:.0f} s, more than the {:.0f} s of {} time that it is part of.',
            timers.phase, timers.clock, timers.seconds, timers.parent_seconds, timers.parent_phase
        )
        else format(
            'The {} phase took {}, {:.0f}% of the {} time.',
            timers.phase, spoken_time(timers.seconds), 100 * timers.seconds / timers.parent_seconds, timers.parent_phase
        )
    end as message,
    case timers.kind
        when 'timer_inconsistent' then 'Trust the wall clock; both timers are kept as logged in fact_timing.'
        when 'slow_data_loading' then 'Add loader workers, prefetch, or move the data to faster storage.'
        else 'Do it less often, or evaluate on a subset.'
    end as advice,
    timers.source_id,
    points.line as source_line
from timers
join points on points.curve_id = timers.curve_id and points.point_index = timers.point_count - 1
