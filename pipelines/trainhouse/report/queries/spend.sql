-- Spend three ways. Each way adds up to the whole: labels beyond the first few are one row, `is_rest`.
with labelled as (
    select
        unnest(['month', 'owner', 'experiment']) as dimension,
        unnest([strftime(day, '%Y-%m'), owner, experiment]) as label,
        cost_usd,
        price_basis = 'accelerator_estimate' as is_estimate,
        accelerator_hours
    from fact_spend
    where cost_usd is not null or accelerator_hours is not null
),

ranked as (
    select
        dimension,
        label,
        row_number() over (
            partition by dimension
            order by
                label is null,
                if(dimension = 'month', label, null) desc,
                round(sum(cost_usd), 6) desc nulls last,
                round(sum(accelerator_hours), 6) desc nulls last,
                label
        ) as place,
        label is not null and place > if(dimension = 'month', 24, 7) as is_rest
    from labelled
    group by dimension, label
)

select
    ranked.dimension,
    if(is_rest, null, clipped(any_value(ranked.label))) as label,
    is_rest,
    count(distinct ranked.label) as label_count,
    round(sum(cost_usd) filter (not is_estimate), 6) as priced_usd,
    round(sum(cost_usd) filter (is_estimate), 6) as estimated_usd,
    rounded(sum(accelerator_hours)) as accelerator_hours
from labelled
join ranked on ranked.dimension = labelled.dimension and ranked.label is not distinct from labelled.label
group by ranked.dimension, is_rest, if(is_rest, null, place)
order by ranked.dimension, min(place)
