with segments as (
    -- The Trainer's results beside a log may be those of an earlier run, or of a resumed one's last launch.
    select *, attempt is null and format = 'hyperparameters' and status is not null as is_of_unknown_launch
    from run_segments
)

select
    * exclude (is_of_unknown_launch) replace (
        -- What a sidecar says of time and outcome can be placed only when there is one attempt.
        coalesce(attempt, case when max(attempt) over (partition by run_id) = 1 and not is_of_unknown_launch then 1 end) as attempt,
        case when not is_of_unknown_launch then status end as status,
        coalesce(clock_is_partial, false) as clock_is_partial
    )
from segments
