select
    *,
    -- Small numbers stand for the ids while points are joined and sorted.
    (row_number() over (order by run_id, series_id))::integer as series_no,
    (dense_rank() over (order by run_id))::integer as run_no
from run_series
