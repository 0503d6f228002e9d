select
    list_prices.provider,
    list_prices.tier,
    list_prices.instance as instance_type,
    names.accelerator,
    names.family,
    list_prices.accelerator_count,
    list_prices.usd_per_hour,
    list_prices.usd_per_hour / list_prices.accelerator_count as usd_per_accelerator_hour,
    list_prices.source,
    list_prices.as_of
from list_prices
join accelerator_names as names on names.spelling = list_prices.accelerator
