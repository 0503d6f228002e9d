-- Sums of doubles depend on the order of their terms; to the microsecond they do not.
create macro to_microsecond(seconds) as round(seconds, 6);
-- Stands for a run where text would cost too much, and deals it to a partition.
create macro run_key(run_id) as md5_number_lower(run_id);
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
-- A name or a value with `*` for what differs between repeats.
create macro without_seed(text) as
    regexp_replace(text, '(?i)(^|[^a-z])(seed|fold|split|rep|repeat)([-_ =#]?)\d+($|[^\d.]|\.\D)', '\1\2\3*\4', 'g');
create macro without_uuid(text) as regexp_replace(text, '(?i)[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}', '*', 'g');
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
    when state in ('TIMEOUT', 'DEADLINE') then 'time_limit'
    when state = 'CANCELLED' then 'job_cancelled'
    else 'unknown'
end;
-- A longer silence is a pause or a wrong date, not start-up or an evaluation.
create macro idle_seconds() as 4 * 3600;
-- Earlier than 2000 is a clock that was never set, or seconds that count from something else.
create macro is_real_date(unix_seconds) as unix_seconds >= 946684800;
-- Up to 2% of the work may come before a clock starts: less than logs differ in counting start-up.
create macro is_much_of(part, whole) as part > 0.02 * whole;
-- A clock that misses more than half of the work says too little of the whole to stand for it.
create macro is_most(share) as share > 0.5;
create macro settings_section(is_default) as if(is_default, '[defaults]', '[[run]]');
create macro settings_standing(is_default) as if(is_default, 'default', 'set');
-- The choice among a figure's candidates. Those that agree share `agrees_on`; `reason` is set for one that is out already.
-- [[run]] decides. Else two that were observed beat one, then the better standing wins, and equals leave the figure unknown.
create macro chosen_among(candidates) as table
    with ranked as (
        select
            *,
            list_position(['set', 'job', 'defined', 'inferred', 'beside the log', 'named', 'rough', 'default', 'assumed'], standing) as rank,
            reason is null and standing not in ('set', 'rough', 'default', 'assumed') as is_observed
        from query_table(candidates)
    ),
    -- Groups and joins, since a window over each of many runs takes several times as long.
    weighed as (
        select run_id, agrees_on, (count(distinct basis), -min(rank)) as weight from ranked where is_observed group by all
    ),
    leaders as (
        select run_id, list(agrees_on) as leading_values, count(agrees_on) > 1 as has_rival
        from weighed
        semi join (select run_id, max(weight) as weight from weighed group by run_id) using (run_id, weight)
        group by run_id
    ),
    judged as (
        select
            ranked.*,
            is_observed and list_position(leading_values, agrees_on) is not null as leads,
            has_rival is true as is_tied,
            reason is null and if(is_observed, leads and not is_tied, not is_tied or standing in ('set', 'default')) as may_be_used
        from ranked
        left join leaders using (run_id)
    ),
    decided as (
        select
            *,
            may_be_used and row_number() over best_first = 1 as is_used,
            case when bool_or(may_be_used) over best_first then first({standing: standing, basis: basis, agrees_on: agrees_on}) over best_first end as used
        from judged
        window best_first as (
            partition by run_id
            order by may_be_used desc, standing = 'set' desc, is_observed desc, if(is_observed, 0, rank), precedence,
                rank, source_id, source_line, basis, value
        )
    )
    select
        * exclude (rank, is_observed, leads, is_tied, may_be_used, used, reason),
        is_observed and not may_be_used and used.standing is distinct from 'set' as is_disputed,
        case
            when is_used or reason is not null then reason
            when is_disputed and is_tied then 'Other evidence of the same weight disagrees.'
            when is_disputed then format('Contradicted by: {}.', used.basis)
            when agrees_on = used.agrees_on then 'Agrees.'
            when used.standing = 'set' then 'The settings decide.'
            else 'Counts only where nothing better is stated.'
        end as reason
    from decided;
