-- Runs by how much they matter. `run` is the row's place in the page's run table; the last are left out first.
create temp table run_order as
select
    run_id,
    coalesce(contains(lower(concat_ws(chr(10), run_name, experiment)), lower($prefer::varchar)), false) as is_preferred,
    row_number() over (
        order by is_preferred desc, cost_usd desc nulls last, wall_seconds desc nulls last, run_name
    ) - 1 as run
from dim_run
