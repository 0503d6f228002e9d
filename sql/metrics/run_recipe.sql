with runs as (select * from dim_run),
parameters as (select * from int_hyperparameters),

settings as (
    select
        run_id,
        count(*) filter (not is_repeat_number) as setting_count,
        bool_or(name = 'mlperf.benchmark') as is_benchmark_result,
        bit_xor(hash(name || '=' || value)) filter (not is_repeat_number) as fingerprint,
        bit_xor(hash(name || '=' || value)) filter (is_repeat_number) as repeat_numbers
    from parameters
    group by run_id
),

described as (
    select
        runs.run_id, runs.run_name, runs.experiment, settings.setting_count, settings.is_benchmark_result,
        nullif(concat(runs.seed, settings.repeat_numbers), '') as repeat_key,
        to_json([
            runs.experiment, runs.dataset, runs.model, runs.precision, runs.accelerator, runs.accelerator_count::varchar,
            runs.parameter_count::varchar, runs.planned_epochs::varchar, runs.planned_steps::varchar, settings.fingerprint::varchar
        ])::varchar as setup,
        regexp_replace(runs.run_name, '(?i)(^|[^a-z])(seed|fold|split|rep|repeat)([-_ =#]?)\d+($|[^\d.]|\.\D)', '\1\2\3*\4', 'g') as stem
    from runs
    left join settings using (run_id)
),

keyed as (
    -- Names may tell what no parameter does, such as a change of code. They are passed over only when the logged
    -- settings are many and equal, and no seed comes twice. MLPerf's rules make the results of one entry repeats.
    select
        *,
        is_benchmark_result
            or (setting_count >= 3 and count(distinct repeat_key) over same_setup = count(*) over same_setup)
            as differs_by_seed_alone,
        md5(setup || if(differs_by_seed_alone, '', stem))[:16] as recipe_id
    from described
    window same_setup as (partition by setup)
)

select
    run_id,
    recipe_id,
    min(stem) over one_recipe as recipe_name,
    experiment,
    count(*) over one_recipe as run_count
from keyed
window one_recipe as (partition by recipe_id)
