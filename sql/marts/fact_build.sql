select
    build_id, started_at, seconds, outcome, message,
    files_seen, files_read, files_new, files_changed, files_gone, runs_modelled
from lake_builds
