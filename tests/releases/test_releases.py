"""What each release stored opens whole, with its transcripts gone."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from agent_retro import __version__

RELEASES = {path.parent.name: path.parent for path in Path(__file__).parent.glob("*/expected.json")}


@pytest.fixture(params=sorted(RELEASES))
def release(request, project, home):
    folder = RELEASES[request.param]
    shutil.copytree(folder / "data", home / "retro")
    shutil.copytree(folder / "shop", project, dirs_exist_ok=True)
    subprocess.run(["git", "remote", "add", "origin", "https://example.com/demo/shop"], check=True)
    return folder


def test_this_release_has_its_folder():
    assert __version__ in RELEASES


@pytest.mark.parametrize(
    ("command", "fields"),
    [
        ("sessions", ("id", "agent", "started", "messages", "tool_calls", "output_tokens")),
        ("messages", ("session", "step", "file", "line", "text")),
    ],
)
def test_the_history(release, retro, command, fields):
    expected = json.loads((release / "expected.json").read_text())[command]

    listed = retro(command, "--json").json[command]

    assert [[row[name] for name in fields] for row in listed] == [[row[name] for name in fields] for row in expected]


def test_the_decisions(release, retro):
    assert "docker compose up" in retro("review", "--list").out
    assert "We only use pnpm now." in retro("dismiss", "--list").out
    assert retro("findings", "--json").json["findings"] == []
    assert len(retro("findings", "--all", "--limit", "20", "--json").json["findings"]) >= 4


def test_an_applied_proposal_can_be_undone(release, project, retro):
    stored = [json.loads(path.read_text()) for path in release.glob("data/projects/*/proposals/*.json")]
    (applied,) = [row for row in stored if row["journal"][-1]["state"] == "applied" and row["finding"]]
    assert "src/api/routes.ts" not in (project / "CLAUDE.md").read_text()

    retro("undo", applied["id"])

    assert "src/api/routes.ts" in (project / "CLAUDE.md").read_text()


def test_lessons_guards_and_the_teams_folder(release, retro):
    lessons = [lesson["id"] for lesson in retro("lessons", "--json").json["lessons"]]

    assert {path.stem for path in release.glob("shop/.retro/lessons/*.toml")} == set(lessons) != set()
    assert "git-stash" in retro("guard", "test", "git stash").out
    assert "no-verify" in retro("guard", "test", "git commit --no-verify").out
    retro("doctor", "--ci")


def test_the_study_the_label_the_batch_and_the_bundle(release, retro):
    (log,) = release.glob("data/studies/*.jsonl")

    assert "It read first." in retro("inspect", log.stem, "--log").out
    assert log.stem[:8] in retro("label").out
    assert "logged-session" in retro("batch", "--json").out
    assert retro("sessions", "--from", release / "bundle.jsonl", "--json").json["coverage"]["bad_lines"] == 0


@pytest.mark.parametrize("release", [name for name in sorted(RELEASES) if name != "0.1.0"], indirect=True)
def test_what_the_judge_read_and_saw(release, retro):
    page = retro("findings", "--all", "--json").json

    assert "You keep having to stop edits to old migrations" in [finding["title"] for finding in page["findings"]]
    assert page["unread"]["messages"] == 0
