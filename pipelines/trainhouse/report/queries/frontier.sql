-- The best buys come first, so that a frontier stays right when the runs behind it are left out.
select
    run_order.run,
    clipped(frontier.metric) as metric,
    frontier.higher_is_better,
    quality.is_accuracy,
    frontier.is_main,
    frontier.basis,
    rounded(if(frontier.basis = 'cost', frontier.cost_to_best_usd, frontier.seconds_to_best)) as outlay,
    rounded(frontier.best_value) as best_value,
    frontier.is_on_frontier
from cost_frontier as frontier
join run_order using (run_id)
join run_quality as quality using (run_id, metric)
where frontier.basis is not null
order by frontier.is_on_frontier desc nulls last, frontier.is_main desc, run_order.run, frontier.metric
