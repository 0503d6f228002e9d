with requests as (select * from int_price_requests),
list_prices as (select * from stg_list_prices),
accelerators as (select * from accelerator_names),

configured as (
    select
        requests.request_id,
        prices.usd_per_accelerator_hour * requests.accelerator_count as usd_per_hour,
        prices.valid_from as as_of
    from requests
    join user_prices as prices on starts_with(requests.location, prices.folder)
    left join accelerators as priced on priced.spelling = prices.accelerator
    where (prices.is_present or not requests.is_present)
        and requests.accelerator_count is not null
        -- A price for "a100" holds for every A100; one for "a100-80gb" only for that.
        and (prices.accelerator is null or upper(priced.accelerator) in (upper(requests.accelerator), requests.accelerator_family))
        and (prices.cluster is null or lower(prices.cluster) = lower(requests.cluster))
        and (prices.instance_type is null or lower(prices.instance_type) = lower(requests.instance_type))
        and coalesce(requests.day >= prices.valid_from, true) and coalesce(requests.day <= prices.until, true)
    qualify row_number() over (
        partition by requests.request_id
        order by length(prices.folder) desc, prices.valid_from desc nulls last, prices.strength desc
    ) = 1
),

list_prices_by_day as (
    -- The latest on or before the day, else the earliest; with no day, the newest.
    select days.day, list_prices.*
    from (select distinct day from requests) as days
    cross join list_prices
    qualify row_number() over (
        partition by days.day, list_prices.provider, list_prices.tier, list_prices.instance_type
        order by case when coalesce(list_prices.as_of <= days.day, true) then list_prices.as_of end desc nulls last,
            list_prices.as_of, list_prices.usd_per_hour
    ) = 1
),

listed as (
    select
        requests.request_id,
        prices.usd_per_hour * coalesce(requests.node_count, 1) as usd_per_hour,
        prices.as_of,
        prices.source
    from requests
    join list_prices_by_day as prices
        on lower(prices.instance_type) = lower(requests.instance_type) and prices.day is not distinct from requests.day
    qualify row_number() over (partition by requests.request_id order by prices.usd_per_hour desc, prices.provider) = 1
),

comparable as (
    -- The very same model where it is listed, else its family.
    select wanted.accelerator as wanted, prices.*
    from (select distinct accelerator, accelerator_family, day from requests) as wanted
    join list_prices_by_day as prices on prices.family = wanted.accelerator_family and prices.day is not distinct from wanted.day
    qualify (prices.accelerator = wanted.accelerator and upper(wanted.accelerator) <> wanted.accelerator_family)
        = bool_or(prices.accelerator = wanted.accelerator and upper(wanted.accelerator) <> wanted.accelerator_family)
            over (partition by wanted.accelerator, wanted.day)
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
    select requests.request_id, 6, estimates.usd_per_accelerator_hour * requests.accelerator_count,
        'accelerator_estimate', estimates.as_of, estimates.source
    from requests
    join estimates on estimates.wanted = requests.accelerator and estimates.day is not distinct from requests.day
)

select request_id, round(usd_per_hour, 9) as usd_per_hour, basis as price_basis, as_of as price_as_of, source as price_source
from offers
where usd_per_hour is not null
qualify rank = min(rank) over (partition by request_id)
