select series_id, run_id, metric, role, label, split, grain, higher_is_better, is_mislabelled
from stg_series
