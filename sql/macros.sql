-- Sums of doubles depend on the order of their terms; to the microsecond they do not.
create macro to_microsecond(seconds) as round(seconds, 6);
create macro finite(number) as case when isfinite(number) then number end;
create macro positive(number) as case when number > 0 then number end;
create macro from_unix(seconds) as case when seconds between 1 and 1e10 then make_timestamp((seconds * 1e6)::bigint) end;
-- The whole epoch that a position falls in: 1.3 and 2 are both in epoch 2.
create macro epoch_containing(position) as ceil(position - 1e-6)::bigint;
-- Logs round epochs to two places, so 0.99 may be the end of the first.
create macro ends_epoch(position) as position >= epoch_containing(position) - 0.011;
-- The slack is a float32's last digit: a tracker's 0.94 is stored as 0.9399999976.
create macro reaches(number, goal, higher_is_better) as if(higher_is_better, 1, -1) * (number - goal) >= -6e-8 * abs(goal);
-- greatest() alone would turn an unknown time into 0.
create macro seconds_left(elapsed, wall) as case when wall - elapsed is not null then greatest(wall - elapsed, 0) end;
create macro why_no_cost(coverage, seconds, hourly_price) as case
    when coverage = 'none' then 'The log has no clock.'
    when coverage = 'partial' then 'The clock covers only part of the run. Add the logs of its start.'
    when seconds is null then 'The log does not say when this point came.'
    when hourly_price is null then 'The run has no price. Set accelerator or usd_per_hour in trainhouse.toml.'
end;
-- Pieces of a finding's message.
create macro at_place(at_step, at_epoch) as coalesce(
    case when at_step is null or at_epoch = floor(at_epoch) then format(' at epoch {:.10g}', round(at_epoch::double, 2)) end,
    ' at step ' || at_step,
    ''
);
create macro spoken_time(seconds) as case
    when seconds < 120 then format('{:.0f} s', seconds)
    when seconds < 7200 then format('{:.0f} min', seconds / 60)
    else format('{:.1f} h', seconds / 3600)
end;
create macro spoken_cost(usd, basis) as coalesce(
    format(' (${:.2f}{})', usd, if(basis = 'accelerator_estimate', ', estimated', '')), ''
);
-- A scheduler's state as a kind of fact_event.
create macro job_failure(state) as case
    when state = 'OUT_OF_MEMORY' then 'out_of_memory'
    when state in ('NODE_FAIL', 'BOOT_FAIL') then 'node_failure'
    when state = 'PREEMPTED' then 'preempted'
    when state in ('CANCELLED', 'TIMEOUT', 'DEADLINE') then 'job_cancelled'
    else 'unknown'
end;
