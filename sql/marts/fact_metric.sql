select
    series_id, run_id, attempt, metric, grain, sequence, step, epoch, elapsed_seconds, value, non_finite,
    source_id, source_line
from int_named_points
where not is_replaced
