"""Whatever happens to a team's files, the warehouse shows what really happened. See team_events.py for the model."""

from building import build, public_rows
from team_events import Team, live_through


def test_no_run_point_or_dollar_is_lost_or_doubled(tmp_path):
    live_through(Team(tmp_path, seed=0), events=80, most_between_builds=7)


def test_the_warehouse_after_random_events_equals_one_rebuilt_from_the_lake(tmp_path):
    team = Team(tmp_path, seed=7)
    for _ in range(3):
        live_through(team, events=12, most_between_builds=12)
    incremental = public_rows(team.warehouse)

    build([], team.warehouse, rebuild=True)

    assert public_rows(team.warehouse) == incremental
