"""What `retro report` writes, and what it leaves out."""

import html
import os
import re
import shlex
import webbrowser
from datetime import UTC, datetime

import pytest

from agent_retro.demo.stage import build_demo
from agent_retro.views.report import charts
from tests.builders import Claude, Codex
from tests.report.story import write_story


@pytest.fixture
def report(retro, home):
    """Gives the JSON, and the file's text."""

    def write(*options):
        content = retro("report", "--out", home / "report.html", "--json", *options)
        return content.json, html.unescape((home / "report.html").read_text(encoding="utf-8"))

    return write


@pytest.fixture
def demo(tmp_path):
    with build_demo(tmp_path / "demo").entered():
        yield


def test_it_answers_its_three_questions_in_order_with_the_figures_of_the_other_commands(demo, report, retro):
    content, page = report()

    assert re.findall(r"<h2[^>]*>(.+?)</h2>", page) == [
        *("What should we change?", "Did the last changes work?", "Where does the effort go?", "Coverage")
    ]
    assert [(one["id"], one["status"], one["sessions"], sum(one["weeks"])) for one in content["findings"]] == [
        (one["id"], one["status"], len(one["sessions"]), len(one["sessions"]))
        for one in retro("--json", "--limit", "50").json["findings"]
    ]
    assert [(one["verdict"], one["before"], one["after"]) for one in content["lessons"]] == [
        (one["verdict"], one["before"], one["after"]) for one in retro("lessons", "--json").json["lessons"]
    ]
    tokens = sum(one["output_tokens"] for one in retro("sessions", "--json").json["sessions"])
    assert sum(sum(agent["weeks"]) for agent in content["effort"]["agents"]) == tokens
    assert [(one["state"], one["fired"], sum(one["weeks"])) for one in content["guards"]] == [("warn", 2, 2)]
    assert [(one["name"], one["runs"]) for one in content["skills"]] == [("release", 4)]
    assert [one["faults"] for one in content["memory"]] == [["1 broken link"]]


def test_evidence_stands_among_the_steps_around_it(demo, report):
    quote = report()[0]["findings"][0]["evidence"][0]

    assert [(step["who"], step["status"]) for step in quote["steps"]] == [
        *(("person", ""), ("Read", "error"), ("Bash", ""), ("Read", ""))
    ]
    assert quote["steps"][1]["number"] == quote["step"]


def test_every_command_works_as_printed(demo, report, retro):
    """Without its record and its guard, the ignored line is one that retro does not follow yet."""
    tracked = report()[0]
    os.remove(".retro/lessons/keep-hooks.toml")
    retro("guard", "remove", "no-verify")
    content = report()[0]
    commands = [one["command"] for part in ("findings", "lessons", "guards") for one in content[part]]

    assert "retro lessons show keep-hooks" in [one["command"] for one in tracked["findings"]]
    assert any(line.startswith("retro lessons track f-") for line in commands)
    for line in commands:
        retro(*shlex.split(line)[1:])


def test_a_closed_retrospective_hides_nothing_and_a_dismissal_does(demo, report, retro):
    first, *rest = [one["id"] for one in report()[0]["findings"]]
    retro("dismiss", first)
    retro("finish")

    content, page = report("--limit", "2")

    assert [one["id"] for one in content["findings"]] == rest[:2]
    assert f"{len(rest) - 2} of lower rank" in page and "1 dismissed" in page


@pytest.mark.parametrize("said", ["the zebrafish ledger", "決済の台帳"])
def test_no_quotes_leaves_out_everything_that_people_typed(project, report, said):
    write_story(project, said)
    quoted, _ = report()

    content, page = report("--no-quotes")

    mark = said.split()[len(said.split()) // 2]
    assert all(mark in str(quoted[part]) for part in ("findings", "lessons", "guards", "skills"))
    assert mark not in page and mark not in str(content)
    assert [one["id"] for one in content["findings"]] == [one["id"] for one in quoted["findings"]]
    assert "DATABASE_URL" in page


def test_no_quotes_keeps_retros_own_lessons_and_none_that_is_drafted_from_a_short_request(project, report):
    for day in range(5):
        chat = Claude(project, day=2 * day).person(f"Fix bug {day}").agent("Fixed.")
        chat.person("Can we add a test?").agent("Added.").person("please feed the zebrafish").agent("Fed.").save()
    assert any("zebrafish" in one["change"] for one in report()[0]["findings"])

    content, page = report("--no-quotes")

    assert "zebrafish" not in page
    assert any("test" in one["change"] for one in content["findings"])


def test_no_quotes_holds_for_single_events_too(project, report):
    chat = Claude(project).person("Rename zebrafish").agent("I renamed zebrafish.")
    chat.person("No, that is wrong, keep zebrafish").refused("git push", "never push zebrafish").save()
    assert "zebrafish" in report()[1]

    content, page = report("--no-quotes")

    assert content["events"] and "zebrafish" not in page


def test_no_home_folder_is_named_and_the_projects_own_paths_stay(project, report, tmp_path, monkeypatch):
    home = tmp_path / "staff"
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    for day in range(3):
        chat = Claude("/Users/carol/work/shop", day=day).person(f"See {home}/notes and C:\\Users\\carol\\a.txt")
        chat.read("src/home/gone.ts", missing=True).shell("ls ~/.claude/projects", "-Users-carol-work-shop")
        chat.save(tmp_path / "carol" / f"{day}.jsonl")
    (tmp_path / "carol" / "broken.jsonl").write_text("not a transcript\n")

    _, page = report("--from", tmp_path / "carol")

    assert [words for words in ("~/notes", "src/home/gone.ts", "broken.jsonl") if words not in page] == []
    assert "carol" not in page and str(tmp_path) not in page
    assert "could not see all of this history" in page


def test_friction_counts_a_refusal_once_and_no_routine_failure(project, report):
    chat = Claude(project).person("Ship it").refused("git push", "no, that is wrong")
    chat.call("Edit", {"file_path": "a.py"}, "String to replace not found in file.", error=True).save()
    Codex(project, day=14).person("Build").shell("frob", "bash: frob: command not found", code=127).save()

    content, _ = report()

    assert content["weeks"] == ["2026-03-02", "2026-03-09", "2026-03-16"]
    assert content["effort"]["friction"] == {
        "failed call": [0, 0, 1], "pushback": [0, 0, 0], "refusal": [1, 0, 0], "interrupt": [0, 0, 0]
    }  # fmt: skip
    assert {one["name"]: one["friction"] for one in content["effort"]["agents"]} == {"Claude Code": 1, "Codex": 1}


def test_a_wrong_clock_does_not_stretch_the_charts(project, report):
    for year in (1999, 2025, 2200):
        Claude(project, start=datetime(year, 3, 5, tzinfo=UTC)).person("Hello").agent("Hello.").save()

    assert report()[0]["weeks"] == ["2025-03-03"]


def test_little_and_undated_history_is_no_clean_run(project, home, report):
    (home / "chat.txt").write_text("User: Fix the cart\nAssistant: Done.\n")

    content, page = report("--from", home / "chat.txt")

    assert content["weeks"] == []
    assert all(words in page for words in ("Too little history", "No lessons yet", "No guards", "have no dates"))


def test_without_history_nothing_is_written(project, retro):
    retro("report", expect=3)

    assert not (project / "retro-report.html").exists()


@pytest.mark.parametrize(("out", "advice"), [("CLAUDE.md", "left alone"), ("CLAUDE.md/report.html", "Cannot write")])
def test_a_bad_place_for_it_is_refused(project, retro, out, advice):
    Claude(project).person("Hello").save()
    (project / "CLAUDE.md").write_text("# Shop\n")

    assert advice in retro("report", "--out", out, expect=1).err
    assert (project / "CLAUDE.md").read_text() == "# Shop\n"


@pytest.mark.parametrize("command", ["report", "digest"])
def test_a_missing_folder_is_made(project, retro, command):
    Claude(project).person("Hello").save()

    retro(command, "--out", "not/yet/there.html")

    assert (project / "not" / "yet" / "there.html").stat().st_size


def test_open_shows_it_in_the_users_own_browser_also_from_the_demo(retro, home, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    opened = []
    monkeypatch.setattr(webbrowser, "open", lambda address: opened.append((address, os.environ["HOME"])))

    shown = retro("demo", "report", "--open")

    (report,) = tmp_path.glob("retro-demo-*/retro-demo-report.html")
    assert opened == [(report.as_uri(), str(home))] and not list(home.glob("*.html"))
    assert "No browser could be started" in shown.err


def test_bars_are_as_high_as_their_values_and_stack():
    bars = charts.stacked_bars([[1, 0], [2, 4]], top=4)

    assert [(bar.week, bar.y, bar.height) for bar in bars] == [(0, 75, 25), (0, 25, 50), (1, 0, 100)]
    assert [charts.round_top(value) for value in (0, 0.3, 7, 10, 480_000)] == pytest.approx([1, 0.3, 8, 10, 500_000])
    assert charts.per_hundred([1, 30], [2, 600]) == [0, 5]


def test_a_lessons_file_name_cannot_put_a_command_on_the_clipboard(project, report):
    Claude(project).person("Hello").save()
    (project / ".retro" / "lessons").mkdir(parents=True)
    (project / ".retro" / "lessons" / "a; touch b.toml").write_text('text = "Be brief."')

    content, _ = report()

    assert content["lessons"] == []
    assert "cannot name a lesson" in content["problems"][0]
