with qualities as (select * from run_quality where best_value is not null),
runs as (select run_id, experiment, dataset from dim_run),

grouped as (
    select
        *,
        if(higher_is_better, best_value, -best_value) as score,
        -- One priced run among several timed ones has nothing to be compared with in dollars.
        case
            when count(seconds_to_best) over comparable = 0 then null
            when count(cost_to_best_usd) over comparable >= least(2, count(seconds_to_best) over comparable) then 'cost'
            else 'time'
        end as basis,
        if(basis = 'cost', cost_to_best_usd, seconds_to_best) as outlay
    from qualities
    join runs using (run_id)
    window comparable as (partition by experiment, dataset, metric, higher_is_better)
),

ranked as (
    -- Runs that are equal in both share a place, so neither beats the other.
    select
        *,
        dense_rank() over (partition by experiment, dataset, metric, higher_is_better order by outlay, score desc) as place
    from grouped
)

select
    run_id,
    experiment,
    dataset,
    metric,
    higher_is_better,
    is_main,
    best_value,
    seconds_to_best,
    cost_to_best_usd,
    price_basis,
    basis,
    count(outlay) over comparable as compared_run_count,
    case when outlay is not null then coalesce(score > max(score) over cheaper, true) end as is_on_frontier,
    case when outlay is null then missing_reason end as missing_reason
from ranked
window
    comparable as (partition by experiment, dataset, metric, higher_is_better),
    cheaper as (comparable order by place range between unbounded preceding and 1 preceding)
