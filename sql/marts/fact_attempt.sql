select run_id, attempt, job_id, started_at, first_step, last_step, wall_seconds
from int_attempts
