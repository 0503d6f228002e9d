with runs as (select run_id, wall_seconds, accelerator, accelerator_count from dim_run),
parameters as (select run_id, name, value from run_parameter where name like 'mlperf.%'),

submissions as (
    select
        run_id,
        any_value(value) filter (name = 'mlperf.round') as round,
        any_value(value) filter (name = 'mlperf.submitter') as submitter,
        any_value(value) filter (name = 'mlperf.system') as system,
        any_value(value) filter (name = 'mlperf.benchmark') as benchmark,
        any_value(value = 'true') filter (name = 'mlperf.converged') as converged,
        any_value(try_cast(value as double)) filter (name = 'mlperf.scaling_factor') as scaling_factor
    from parameters
    group by run_id
),

results as (
    -- A run that did not converge is left out of the list: it counts as the slowest, whatever its clock says.
    select
        round,
        submitter,
        system,
        benchmark,
        count(*) as run_count,
        count(*) - count(wall_seconds) filter (converged) as failed_count,
        list(wall_seconds / 60 order by wall_seconds) filter (converged and wall_seconds is not null) as minutes,
        case when benchmark = 'unet3d' then 4 else 1 end as dropped_at_each_end,
        max(accelerator) as accelerator,
        max(accelerator_count) as accelerator_count,
        coalesce(max(scaling_factor), 1) as scaling_factor
    from submissions
    join runs using (run_id)
    where converged is not null
    group by round, submitter, system, benchmark
)

select
    md5(to_json([round, submitter, system, benchmark]))[:16] as score_id,
    round,
    submitter,
    system,
    benchmark,
    run_count,
    failed_count,
    accelerator,
    accelerator_count,
    scaling_factor,
    case
        when failed_count > dropped_at_each_end
            then format('{} runs did not converge, and the rules allow {}.', failed_count, dropped_at_each_end)
        when run_count <= 2 * dropped_at_each_end
            then format('A score needs at least {} runs. Add the other result files.', 2 * dropped_at_each_end + 1)
    end as missing_reason,
    case
        when missing_reason is null
            then scaling_factor * list_avg(minutes[dropped_at_each_end + 1:run_count - dropped_at_each_end])
    end as score_minutes
from results
