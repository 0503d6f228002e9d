with targets as (select * from user_targets),
profiles as (select run_id, location, experiment from int_run_profiles),
runs as (select * from dim_run),
series as (select * from dim_series),
records as (select * from best_so_far),
percent_series as (select series_id from run_curves where divisor = 100),

wanted as (
    select distinct profiles.run_id, targets.metric as name, targets.value
    from targets
    join profiles on starts_with(profiles.location, targets.folder)
    where targets.experiment is null or targets.experiment = profiles.experiment
),

named as (
    -- As in cost_to_target: a metric before a label, epoch grain before step.
    select
        wanted.*, series.series_id, series.higher_is_better,
        series.role like '%accuracy' or series.series_id in (from percent_series) as is_share,
        if(series.metric = wanted.name, 0, 10) + list_position(['epoch', 'step', 'run'], series.grain) as rank
    from wanted
    join series using (run_id)
    where series.metric = wanted.name or (series.label = wanted.name and not series.is_mislabelled)
    qualify rank = min(rank) over (partition by wanted.run_id, wanted.name)
),

chosen as (
    select
        run_id,
        name,
        if(is_share and value > 1, round(value / 100, 14), value) as target,
        count(distinct series_id) > 1 as is_tied,
        case when not is_tied then min(series_id) end as series_id,
        case when not is_tied then bool_or(higher_is_better) end as higher_is_better
    from named
    group by run_id, name, target
),

first_past as (
    select
        chosen.run_id, chosen.name, chosen.target,
        arg_min({epoch: records.epoch, step: records.step, value: records.value, seconds: records.elapsed_seconds}, records.sequence)
            as point
    from chosen
    join records using (series_id)
    where reaches(records.value, chosen.target, chosen.higher_is_better)
    group by all
)

select
    chosen.run_id,
    runs.experiment,
    chosen.name as metric,
    chosen.target,
    chosen.series_id,
    case when chosen.higher_is_better is not null then point is not null end as reached,
    point.epoch,
    point.step,
    point.value,
    case when runs.logged_time_coverage = 'whole' then point.seconds end as seconds_to_target,
    seconds_to_target / 3600 * runs.accelerator_count as accelerator_hours,
    seconds_to_target / 3600 * runs.usd_per_hour as cost_usd,
    seconds_left(seconds_to_target, runs.wall_seconds) as seconds_after_target,
    seconds_after_target / 3600 * runs.usd_per_hour as cost_after_target_usd,
    runs.price_basis,
    case
        when chosen.is_tied then 'Several series have this label. Name one by its metric in dim_series.'
        when reached is null then 'The metric has no known direction. Set higher_is_better in [[metric]].'
        when not reached then 'The run did not reach the target.'
        else why_no_cost(runs.logged_time_coverage, seconds_to_target, runs.usd_per_hour)
    end as missing_reason
from chosen
join runs using (run_id)
left join first_past using (run_id, name, target)
