"""What 0.1.0 could store and its first fixture lacks. That release's own code wrote `0.1.0-more`; never edit it."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.builders import Claude

FOLDER = Path(__file__).parent / "0.1.0-more"
IDS = json.loads((FOLDER / "ids.json").read_text())


@pytest.fixture(autouse=True)
def stored(project, home):
    shutil.copytree(FOLDER / "data", home / "retro")
    shutil.copytree(FOLDER / "home", home, dirs_exist_ok=True)
    shutil.copytree(FOLDER / "shop", project, dirs_exist_ok=True)
    subprocess.run(["git", "remote", "add", "origin", "https://example.com/demo/shop"], check=True)


def test_every_session_opens_and_the_forgotten_one_stays_out(project, retro):
    Claude(project, id=IDS["forgotten"]).person("Plan the surprise party.").save()

    assert sorted(session["id"] for session in retro("sessions", "--json").json["sessions"]) == IDS["sessions"]
    assert "The staging database is shared" in retro("search", "staging database").out


def test_a_secret_that_the_release_missed_goes_though_its_transcript_is_gone(retro):
    (match,) = retro("search", "DB_PW", "--json").json["matches"]

    assert "DB_PW=[redacted:password]" in match["text"]


def test_a_lesson_whose_trigger_names_a_theme_is_still_measured(retro):
    lessons = {lesson["id"]: lesson for lesson in retro("lessons", "--json").json["lessons"]}

    assert sorted(lessons) == IDS["lessons"]
    assert lessons[IDS["asks"]]["before"]["mistakes"] == 4
    assert lessons[IDS["personal"]]["trigger"] == {"asks": ["brevity"]}
    assert lessons[IDS["personal"]]["before"]["mistakes"] == 4
    retro("doctor", "--ci")


def test_a_personal_and_a_shared_lesson_can_be_undone(project, home, retro):
    files = (home / ".claude/CLAUDE.md", project / "CLAUDE.md")
    lines = ("Keep answers short.", "Add a test with every change.")
    assert all(line in file.read_text() for line, file in zip(lines, files, strict=True))

    retro("undo", IDS["personal"])
    retro("undo", IDS["asks"])

    assert not any(file.exists() and line in file.read_text() for line, file in zip(lines, files, strict=True))


@pytest.mark.parametrize(("state", "line"), [("open", "docker compose up"), ("undone", "Add packages with pnpm.")])
def test_a_proposal_that_is_not_in_force_can_be_applied(project, retro, state, line):
    retro("apply", IDS[state])

    assert line in (project / "CLAUDE.md").read_text()


def test_a_dismissed_preference_stays_away(retro):
    assert "The linter checks that." in retro("dismiss", "--list").out
    assert "migration" not in json.dumps(retro("findings", "--all", "--json").json["findings"])


def test_the_judges_wording_stays_until_its_sessions_are_forgotten(home, retro):
    assert "The tests need the database" in retro("show", IDS["judged"]).out

    retro("forget", IDS["sessions"][0])

    assert "The tests need the database" not in retro("show", IDS["judged"]).out


def test_an_interviewed_session_is_not_asked_about_again(retro):
    assert "interviewed-session" not in retro("batch", "--json").out
