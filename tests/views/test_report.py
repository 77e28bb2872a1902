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
from tests.judge.judged import Judge, cited, wish
from tests.judge.judged import said as told
from tests.views.story import write_story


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


def test_it_answers_its_questions_in_order_with_the_figures_of_the_other_commands(demo, report, retro):
    content, page = report()

    assert re.findall(r"<h2[^>]*>(.+?)</h2>", page) == [
        *("What should we change?", "Do your rules hold?", "Did the last changes work?"),
        *("Where does the effort go?", "Coverage"),
    ]
    assert [(row["id"], row["status"], row["sessions"], sum(row["weeks"])) for row in content["findings"]] == [
        (row["id"], row["status"], len(row["sessions"]), len(row["sessions"]))
        for row in retro("--json", "--limit", "50").json["findings"]
    ]
    assert [(row["verdict"], row["before"], row["after"]) for row in content["lessons"]] == [
        (row["verdict"], row["before"], row["after"]) for row in retro("lessons", "--json").json["lessons"]
    ]
    tokens = sum(row["output_tokens"] for row in retro("sessions", "--json").json["sessions"])
    assert sum(sum(agent["weeks"]) for agent in content["effort"]["agents"]) == tokens
    assert [(row["state"], row["fired"], sum(row["weeks"])) for row in content["guards"]] == [("warn", 2, 2)]
    assert [(row["name"], row["runs"]) for row in content["skills"]] == [("release", 4)]
    assert [row["faults"] for row in content["memory"]] == [["1 broken link"]]


def test_evidence_stands_among_the_steps_around_it(demo, report):
    quote = report()[0]["findings"][0]["evidence"][0]

    assert [(step["who"], step["status"]) for step in quote["steps"]] == [
        *(("person", ""), ("Read", "error"), ("Bash", ""), ("Read", ""))
    ]
    assert quote["steps"][1]["number"] == quote["step"]


def test_a_closed_retrospective_hides_nothing_and_a_dismissal_does(demo, report, retro):
    first, *rest = [row["id"] for row in report()[0]["findings"]]
    retro("dismiss", first)
    retro("finish")

    content, page = report("--limit", "2")

    assert [row["id"] for row in content["findings"]] == rest[:2]
    assert f"{len(rest) - 2} of lower rank" in page and "1 dismissed" in page


@pytest.mark.parametrize("said", ["the zebrafish ledger", "決済の台帳"])
def test_no_quotes_leaves_out_everything_that_people_typed(project, report, said):
    write_story(project, said)
    quoted, _ = report()

    content, page = report("--no-quotes")

    mark = said.split()[len(said.split()) // 2]
    assert all(mark in str(quoted[part]) for part in ("findings", "lessons", "guards", "skills"))
    assert mark not in page and mark not in str(content)
    assert [row["id"] for row in content["findings"]] == [row["id"] for row in quoted["findings"]]
    assert "DATABASE_URL" in page


def test_no_quotes_keeps_no_lesson_that_is_drafted_from_a_short_request(project, report):
    for day in range(5):
        chat = Claude(project, day=2 * day).person(f"Fix bug {day}").agent("Fixed.")
        chat.person("Can we add a test?").agent("Added.").person("please feed the zebrafish").agent("Fed.").save()
    assert any("zebrafish" in card["title"] for card in report()[0]["findings"])

    content, page = report("--no-quotes")

    assert "zebrafish" not in page
    assert content["findings"]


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
    assert {row["name"]: row["friction"] for row in content["effort"]["agents"]} == {"Claude Code": 1, "Codex": 1}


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


def test_an_empty_transcript_is_no_gap_but_an_unreadable_one_is(project, retro):
    folder = Claude(project).person("Hello").save().path.parent
    (folder / "empty.jsonl").touch()
    assert not retro("report", "--json").json["gaps"]

    (folder / "torn.jsonl").write_text('{"type": "user", "mess\n')
    assert retro("report", "--json").json["gaps"]


def test_lessons_that_cannot_be_judged_yet_do_not_count_as_failing(story, retro, project):
    story.mistakes(3)
    story.lesson()
    story.kept(1)

    retro("report")

    assert "Too early to tell" in (project / "retro-report.html").read_text(encoding="utf-8")


def test_each_rule_has_its_verdict_and_a_personal_file_is_not_quoted_whole(shop, home, daily, retro):
    shop.write("scripts/kept.sh", "")
    shop.write("CLAUDE.md", "# Shop\n\n- Run `scripts/gone.sh` first.\n- Be brief,\n  and kind.\n")
    shop.write(home / ".claude" / "CLAUDE.md", "- Call me zebrafish.\n")
    daily(lambda session, _: session.shell("ls"))

    files = {file["team"]: file["rows"] for file in retro("report", "--json").json["rule_files"]}

    assert [(row["line"], row["verdict"]) for row in files[True]] == [(1, ""), (3, "stale"), (4, "not measurable")]
    assert files[True][2]["text"] == "- Be brief,\n  and kind."
    assert "-- Run `scripts/gone.sh`" in retro(*shlex.split(files[True][1]["command"])[1:]).out
    assert [(row["text"], row["verdict"]) for row in files[False]] == [("", "not measurable")]
    assert "Be brief" not in retro("report", "--json", "--no-quotes").out


def test_percentages_tags_and_weaker_findings_are_named_as_such(demo, report, home):
    assert "tag:" not in report()[1]

    content, page = report("--from", os.path.expanduser("~"))

    assert re.search(r", mistakes: [\d.]+%<", page) and not re.search(r", mistakes: [\d.]+<", page)
    assert "--from tag:" in page and "stands for the path of the transcripts" in page
    weaker = len(content["findings"]) - content["firm_findings"]
    assert weaker and f"{content['firm_findings']} findings, and {weaker} weaker" in page


def test_a_judged_finding_shows_its_cause(project, retro, report, tmp_path):
    cause = "Nothing says where totals come from."
    sessions = [told(project, "No, totals always go through the pricing table.", day) for day in range(3)]
    Judge(retro, tmp_path).answer(wish(*map(cited, sessions), cause=cause))

    assert cause in report()[1] and cause not in report("--no-quotes")[1]
