with recipes as (select * from run_recipe),
qualities as (select * from run_quality),
runs as (select * from dim_run)

select
    recipes.recipe_id,
    recipes.recipe_name,
    recipes.experiment,
    qualities.metric,
    bool_or(qualities.is_main) as is_main,
    recipes.run_count,
    count(qualities.best_value) as scored_count,
    -- In a fixed order, since a sum of doubles depends on it.
    avg(qualities.best_value order by run_id) as mean_best_value,
    case when max(abs(qualities.best_value)) < 1e100 then
        stddev_samp(qualities.best_value order by run_id) filter (abs(qualities.best_value) < 1e100)
    end as stddev_best_value,
    min(qualities.best_value) as min_best_value,
    max(qualities.best_value) as max_best_value,
    to_microsecond(avg(runs.wall_seconds) filter (runs.time_coverage = 'whole')) as mean_wall_seconds,
    count(runs.cost_usd) filter (runs.time_coverage = 'whole') as priced_count,
    round(avg(runs.cost_usd) filter (runs.time_coverage = 'whole'), 9) as mean_cost_usd,
    coalesce(bool_or(runs.price_basis = 'accelerator_estimate'), false) as is_estimate
from recipes
join qualities using (run_id)
join runs using (run_id)
group by recipes.recipe_id, recipes.recipe_name, recipes.experiment, recipes.run_count, qualities.metric
