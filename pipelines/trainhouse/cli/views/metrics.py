"""The metric and the target that a person means."""

import difflib
from decimal import Decimal, InvalidOperation

from duckdb import DuckDBPyConnection

from trainhouse.cli.display import number
from trainhouse.cli.views.records import fetch
from trainhouse.errors import UsageError

SUGGESTIONS = 8
# Metrics before labels, as in cost_to_target; then the most used.
NAMES = """
select name
from (
    select metric as name, 0 as rank, run_id from dim_series
    union all select label, 1, run_id from dim_series where not is_mislabelled
)
group by name
order by min(rank), count(distinct run_id) desc, name
"""
RANGE = """
select min(min_value) as lowest, max(max_value) as highest, list(distinct coalesce(role, label)) as meanings
from dim_series
join metric_summary using (series_id)
where dim_series.metric = $metric or (label = $metric and not is_mislabelled)
"""


def find_metric(connection: DuckDBPyConnection, text: str) -> str:
    """A metric or a label, in any letter case."""
    names: list[str] = [row["name"] for row in fetch(connection, NAMES)]
    if found := text if text in names else next((name for name in names if name.lower() == text.lower()), None):
        return found
    similar = [
        *difflib.get_close_matches(text.lower(), names, 3, 0.7),
        *(n for n in names if text.lower() in n.lower()),
    ]
    if similar:
        hint = f"Did you mean {' or '.join(list(dict.fromkeys(similar))[:3])}?"
    else:
        hint = f"The most used are {', '.join(names[:SUGGESTIONS])}." if names else "The warehouse has no metrics."
    raise UsageError(f"No run has the metric {text!r}. {hint}")


def read_target(connection: DuckDBPyConnection, metric: str, text: str) -> tuple[float, bool]:
    """The target on the scale of the stored values, and whether those are an accuracy."""
    from trainhouse.vocabulary import understand  # late: it loads numpy, which listing runs does not need

    has_percent_sign = text.strip().endswith("%")
    target = _decimal(text)
    (stored,) = fetch(connection, RANGE, metric=metric)
    is_share = (stored["highest"] or 0) <= 1 + 1e-6
    is_accuracy = is_share and all(str(understand(name).quantity).endswith("accuracy") for name in stored["meanings"])
    if has_percent_sign and not is_share:
        raise UsageError(
            f"{metric} is kept as it was logged, from {number(stored['lowest'])} to {number(stored['highest'])}. "
            "Give the target on that scale, without %."
        )
    if has_percent_sign or (is_accuracy and target > 1):
        target /= 100
    if is_accuracy and not 0 <= target <= 1:
        raise UsageError(f"{text} is no accuracy. Give one from 0 to 100%, as 93% or 0.93.")
    return float(target), is_accuracy


def _decimal(text: str) -> Decimal:
    """Decimal, because 93.1 / 100 is not 0.931 in floating point."""
    try:
        target = Decimal(text.strip().removesuffix("%"))
    except InvalidOperation:
        target = Decimal("nan")
    if not target.is_finite() or target.adjusted() > 300:
        raise UsageError(f"The target {text!r} is not a number. Write it with a decimal point, as 0.93 or 93%.")
    return target
