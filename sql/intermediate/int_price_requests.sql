select
    run_id as request_id,
    location,
    is_present,
    accelerator,
    accelerator_family,
    accelerator_count,
    instance_type,
    node_count,
    cluster,
    started_at::date as day,
    set_usd_per_hour,
    logged_usd_per_hour,
    default_usd_per_hour
from int_run_profiles
