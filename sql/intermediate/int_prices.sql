with requests as (select * from int_price_requests),
list_prices as (select * from stg_list_prices),
accelerators as (select * from accelerator_names),

in_force as (
    select
        requests.request_id,
        coalesce(
            prices.usd_per_accelerator_hour * positive(requests.accelerator_count),
            prices.usd_per_node_hour * coalesce(requests.node_count, 1)
        ) as usd_per_hour,
        prices.valid_from as as_of,
        prices.strength
    from requests
    join user_prices as prices
        on starts_with(requests.location, prices.folder) or starts_with(requests.run_location, prices.folder)
    left join accelerators as priced on priced.spelling = prices.accelerator
    where (prices.is_present or not requests.is_present)
        and usd_per_hour is not null
        -- A price for "a100" holds for every A100, one for "a100-80gb" for those with 80 GB.
        and (prices.accelerator is null
            or (priced.family = requests.accelerator_family
                and list_has_all(string_split(upper(requests.accelerator), '-'), string_split(upper(priced.accelerator), '-')))
            or (priced.family = 'CPU' and requests.accelerator_count = 0))
        and (prices.cluster is null or lower(prices.cluster) = lower(requests.cluster))
        and (prices.instance_type is null or lower(prices.instance_type) = lower(requests.instance_type))
        and coalesce(requests.day >= prices.valid_from, true) and coalesce(requests.day <= prices.until, true)
    -- Of a file's prices for one thing, the latest to begin. For an undated run, one that has not ended.
    qualify row_number() over (
        partition by requests.request_id, prices.folder, priced.accelerator, lower(prices.cluster), lower(prices.instance_type)
        order by case when requests.day is null then prices.until end desc nulls first,
            prices.valid_from desc nulls last, prices.strength desc
    ) = 1
),

configured as (select * from in_force qualify strength = max(strength) over (partition by request_id)),

listed as (
    -- The latest on or before the day, else the earliest; with no day, the newest.
    select
        requests.request_id,
        prices.usd_per_hour * coalesce(requests.node_count, 1) as usd_per_hour,
        prices.as_of,
        prices.source
    from requests
    join list_prices as prices on lower(prices.instance_type) = lower(requests.instance_type)
    qualify row_number() over (
        partition by requests.request_id
        order by case when coalesce(prices.as_of <= requests.day, true) then prices.as_of end desc nulls last,
            prices.as_of, prices.usd_per_hour desc, prices.provider
    ) = 1
),

known_then as (
    -- Prices dated after the day are left out, or a new list would change old months. The earliest stand in for none.
    select wanted.accelerator as wanted, wanted.day, prices.*
    from (select distinct accelerator, accelerator_family, day from requests) as wanted
    join list_prices as prices on prices.family = wanted.accelerator_family
    qualify wanted.day is null or prices.as_of is null
        or prices.as_of <= greatest(wanted.day, min(prices.as_of) over (partition by wanted.accelerator, wanted.day))
),

comparable as (
    -- The very same model where it is listed, else its family.
    select *, accelerator = wanted and upper(wanted) <> family as is_same_model
    from known_then
    qualify is_same_model = bool_or(is_same_model) over (partition by wanted, day)
        and row_number() over (partition by wanted, day, provider, tier, instance_type order by as_of desc, usd_per_hour) = 1
),

by_provider as (
    select wanted, day, provider, median(usd_per_accelerator_hour) as usd_per_accelerator_hour, max(as_of) as as_of
    from comparable
    group by all
),

estimates as (
    select
        wanted, day,
        median(usd_per_accelerator_hour) as usd_per_accelerator_hour,
        max(as_of) as as_of,
        'median list price of ' || wanted || ' at ' || string_agg(provider, ', ' order by provider) as source
    from by_provider
    group by wanted, day
),

offers as (
    select request_id, 1 as rank, set_usd_per_hour as usd_per_hour, 'config' as basis, null::date as as_of, '[[run]]' as source
    from requests
    union all
    select request_id, 2, usd_per_hour, 'config', as_of, '[[price]]' from configured
    union all
    select request_id, 3, logged_usd_per_hour, 'log', null, 'the log' from requests
    union all
    select request_id, 4, default_usd_per_hour, 'config', null, '[defaults]' from requests
    union all
    select request_id, 5, usd_per_hour, 'instance_list_price', as_of, source from listed
    union all
    select requests.request_id, 6, estimates.usd_per_accelerator_hour * positive(requests.accelerator_count),
        'accelerator_estimate', estimates.as_of, estimates.source
    from requests
    join estimates on estimates.wanted = requests.accelerator and estimates.day is not distinct from requests.day
)

select request_id, round(usd_per_hour, 9) as usd_per_hour, basis as price_basis, as_of as price_as_of, source as price_source
from offers
where isfinite(usd_per_hour)
qualify rank = min(rank) over (partition by request_id)
