select lower(instance) as instance_type, min(accelerator) as accelerator, max(accelerator_count) as accelerator_count
from list_prices
group by all
