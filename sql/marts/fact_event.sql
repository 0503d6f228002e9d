select run_id, attempt, kind, occurred_at, rank, epoch, step, message, source_id, source_line
from int_events
