with timings as (select * from fact_timing),
curves as (select * from run_curves),
points as (select * from lake_points),

totals as (select run_id, phase, parent_phase, clock, sum(seconds) as seconds from timings group by all),

excesses as (
    select part.run_id, part.phase, part.clock, part.seconds, whole.phase as parent_phase, whole.seconds as parent_seconds
    from totals as part
    join totals as whole on whole.run_id = part.run_id and whole.phase = part.parent_phase and whole.clock = 'wall'
    where part.seconds > 1.01 * whole.seconds + 1
),

timers as (
    select excesses.*, curves.curve_id, curves.source_id, curves.point_count
    from excesses
    join curves on (curves.run_id, curves.timer_phase, curves.timer_clock) = (excesses.run_id, excesses.phase, excesses.clock)
    qualify row_number() over (partition by excesses.run_id, excesses.phase order by curves.grain = 'run' desc, curves.curve_id) = 1
)

select
    timers.run_id,
    'timer_inconsistent' as kind,
    'warning' as severity,
    format(
        'The {} timer ({} clock) adds up to {:.0f} s, more than the {:.0f} s of {} time that it is part of.',
        timers.phase, timers.clock, timers.seconds, timers.parent_seconds, timers.parent_phase
    ) as message,
    'Trust the wall clock; both timers are kept as logged in fact_timing.' as advice,
    timers.source_id,
    points.line as source_line
from timers
join points on points.curve_id = timers.curve_id and points.point_index = timers.point_count - 1
