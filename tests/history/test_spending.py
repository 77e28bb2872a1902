"""Days and weeks are the user's own."""

import time
from datetime import UTC, datetime

import pytest

from agent_retro.agents.model import Session, Usage
from agent_retro.history.scope import Scope
from agent_retro.history.spending import spending
from tests.builders import Claude

pytestmark = pytest.mark.skipif(not hasattr(time, "tzset"), reason="the time zone cannot be changed")


@pytest.fixture
def zone(monkeypatch):
    def move(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield move
    monkeypatch.undo()
    time.tzset()


@pytest.mark.parametrize(
    ("name", "day", "monday"), [("PST12", "2026-03-01", "2026-02-23"), ("NPT-5:45", "2026-03-02", "2026-03-02")]
)
def test_days_and_weeks_follow_the_zone_also_after_a_move(project, retro, zone, name, day, monday):
    zone("UTC0")
    Claude(project).person("Centre the logo.").shell("ls").agent("Done.").save()
    retro("index")

    zone(name)

    spent = retro("sessions", "--json", "--since", day, "--until", day).json
    assert [row["day"] for row in spent["days"]] == [day] == [row["day"] for row in spent["sessions"][0]["usage"]]
    assert spent["total"]["output_tokens"] == spent["sessions"][0]["output_tokens"] > 0
    assert [row["week"] for row in spent["weeks"]] == [monday] == retro("report", "--json").json["weeks"]


def test_a_whole_utc_day_of_an_older_index_is_placed_by_its_session(zone):
    zone("PST8")
    start = datetime(2026, 11, 3, 4, tzinfo=UTC).timestamp()
    evening = Session("s", "claude", started=start, ended=start + 60, usage=[Usage("2026-11-03", "m", 1, 2, 3)])

    assert list(spending([evening], Scope())[0]) == ["2026-11-02"]
