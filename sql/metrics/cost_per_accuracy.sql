with accuracies as (select * from run_quality where is_accuracy)

select
    run_id,
    metric,
    best_value,
    seconds_to_best,
    cost_to_best_usd,
    cost_to_best_usd / positive(100 * best_value) as usd_per_point,
    cost_after_best_usd,
    price_basis,
    coalesce(missing_reason, case when usd_per_point is null then 'The best value is 0.' end) as missing_reason
from accuracies
