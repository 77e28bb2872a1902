"""The study of one session: what code sees, and what it lets an agent claim."""

import io
import json
import os
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from agent_retro.base.text import estimate_tokens
from tests.builders import Claude

FRONT = "---\nname: ship\ndescription: Release the shop\n---\n"
BODY = """\
# Ship

## Steps

1. Run `git status`.
2. Run `pytest`.
3. Ask the user which version to release.
4. Write the notes to `docs/<version>.md`, with the `proofreader` agent.

## Rules

- Never use `git push --force`.
- The tone must be friendly.
- If the docs changed, run `mkdocs build`.
- [ ] The tag is signed

| Change | Version |
|---|---|
| Fix | Patch |"""
WRONG = "No, that's wrong. It was meant for production, not staging."
FIX = {
    "kind": "fix",
    "title": "Settle the environment first",
    "skill": "ship",
    "root_cause": "The skill is silent on environments.",
    "t1": [9, 10],
    "t2": 4,
    "t3": {"step": 1, "quote": "out to customers"},
    "after_line": 9,
    "text": "   Customers are served by production; deploy there when the request names them.",
    "risk": "None known.",
    "test": "Repeat the request.",
}
CONFIRMED = {
    "kind": "event",
    "replaces": "c9",
    "pattern": "correction",
    "steps": [9, 10],
    "quote": WRONG,
    "text": "The deployment was redone.",
}


def reworked(project, *, day=0, objection=WRONG):
    session = Claude(project, day=day).person("Get the new build out to customers").skill("ship", body=BODY)
    session.shell("git status").write("docs/2.0.md").edit("deploy.toml").shell("git push --force")
    return session.agent("Done: it is on staging.").person(objection).edit("deploy.toml").agent("Moved.")


@pytest.fixture
def skill(project):
    file = project / ".claude/skills/ship/SKILL.md"
    file.parent.mkdir(parents=True)
    file.write_text(FRONT + BODY + "\n")
    return file


@pytest.fixture
def session(project, skill):
    return reworked(project).save()


@pytest.fixture
def inspect(retro, session):
    return lambda *arguments, expect=0: retro("inspect", session.id[:8], *arguments, expect=expect)


@pytest.fixture
def note(inspect):
    return lambda entry, expect=0: inspect("--note", json.dumps(entry), "--json", expect=expect).json


@pytest.fixture
def confirmed(note):
    note(CONFIRMED)


@pytest.fixture
def report(inspect, note):
    def summed_up(*arguments):
        inspect("--log")
        note({"kind": "summary", "text": "In sum."})
        return inspect("--report", *arguments)

    return summed_up


def timeline(retro, session):
    session.save()
    return retro("inspect", session.id, "--timeline", "--json").json["timeline"]


def test_a_session_is_found_by_id_path_last_or_description(project, retro, session, tmp_path):
    elsewhere = reworked("/srv/other").save(tmp_path / "other.jsonl")
    Claude(project, day=-3).person("Older").agent("Yes.").save()

    for target in (
        session.id,
        session.id[:6],
        f"{session.id[:8]}:2",
        "last",
        f"in {session.id[:8]} it went to the wrong place",
    ):
        assert retro("inspect", target, "--json").json["session"] == session.id
    assert retro("inspect", elsewhere.path, "--json").json["session"] == elsewhere.id


def test_last_is_not_the_session_that_asks(project, retro, session, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", Claude(project, day=5).person("Inspect").agent("Yes.").save().id)

    assert retro("inspect", "--json").json["session"] == session.id


def test_a_description_is_studied_as_pasted_text(retro, skill):
    overview = retro("inspect", "The ship skill pushed commit 1a2b3c4 to staging twice", "--json").json

    assert (overview["agent"], [item["name"] for item in overview["skills"]]) == ("pasted", ["ship"])
    assert retro("inspect", overview["session"], "--json").json["first_request"] == overview["first_request"]


def test_unknown_ambiguous_and_empty_sessions_say_so(project, retro, tmp_path):
    for tail in "12":
        Claude(project, id=f"abcd000{tail}-0000-4000-8000-000000000000").person("Hello").save()
    (tmp_path / "empty.jsonl").touch()

    assert "path of its transcript" in retro("inspect", "ffff0000", expect=1).err
    assert "no file" in retro("inspect", "gone/x.jsonl", expect=1).err
    assert all(f"abcd000{tail}" in retro("inspect", "abcd", expect=1).err for tail in "12")
    assert "nothing to analyse" in retro("inspect", "abcd0001").out
    assert "nothing to analyse" in retro("inspect", tmp_path / "empty.jsonl", "--report").out


def test_malformed_lines_are_counted_in_the_report(session, inspect):
    assert "Malformed" not in inspect("--report").out
    session.raw(b"{broken").raw(b"{also").agent("Bye.").save()

    assert "Malformed lines in the transcript: 2" in inspect("--report").out


def test_the_timeline_has_departures_corrections_retries_and_late_questions(session, inspect):
    session.person("Add the banner").edit("ui.py")
    session.shell("pytest", "FAILED t.py::test_a - assert 0\n1 failed", code=1).edit("ui.py").shell(
        "pytest", "1 passed"
    )
    session.call("AskUserQuestion", {"questions": [{"question": "Which colour is the banner?"}]}, "Blue").edit("ui.py")
    session.agent("It is blue.").person(WRONG).save()

    found = [(event["kind"], event["steps"]) for event in inspect("--timeline", "--json").json["timeline"]]

    assert found == [
        ("deviation", [2, 8]),
        ("deviation", [7]),
        ("correction", [9]),
        ("iteration", [14, 15, 16]),
        ("question", [17]),
        ("correction", [20]),
    ]


def test_code_is_sure_only_of_one_linter_or_build_passing_after_edits(project, retro):
    lint = "cart.py:1:8: F401 `os` imported but unused\nFound 1 error."
    session = Claude(project).person("Add a cart").shell("pytest", "FAILED t.py::test_a - assert 0\n1 failed", code=1)
    session.edit("cart.py").shell("pytest", "1 passed")
    for failing in ("ruff check", "mypy . && ruff check"):
        session.shell(failing, lint, code=1).edit("cart.py").shell(failing, "All checks passed!")
    session.shell("go build", "cart.go:3:1: undefined: tax", code=1).shell("go build && go test", "FAIL", code=1)
    session.edit("cart.go").shell("go build")

    assert [(item["text"], item.get("needs_judgment", True)) for item in timeline(retro, session)] == [
        ("`pytest` failed at step 2; after 1 edit it passed at step 4", True),
        ("`ruff check` failed at step 5; after 1 edit it passed at step 7", False),
        ("one of several checks failed at step 8; after 1 edit it ran again at step 10", True),
        ("`go build` failed at step 11; after 1 edit it ran again at step 14", True),
    ]


def test_failures_with_one_cause_are_one_event_with_or_without_a_retry(project, retro):
    session = (
        Claude(project).person("Add a cart").shell("cd src && ls", "bash: cd: src: No such file or directory", code=1)
    )
    session.shell("jq . a.json", "bash: jq: command not found", code=127).shell(
        "ls x", "ls: x: No such file or directory", code=1
    )
    session.shell("gh api pulls | jq ''", "jq: error: Top-level program not given\njq: 1 compile error", code=3)
    session.shell("go build ./...", "go: go.mod file not found in current directory or any parent directory", code=1)

    assert [(item["steps"], item["text"]) for item in timeline(retro, session)] == [
        ([2, 6], "2 calls ran in the wrong folder"),
        ([3], "`jq . a.json` failed"),
        ([5], "`gh api pulls | jq ''` failed"),
    ]


def test_the_report_and_its_fixes_rest_on_no_guess(retro, session, inspect, note, report):
    guesses = ("production", "corrected", "did not run")
    assert all(guess in inspect().out for guess in guesses)
    for shown in (inspect("--report").out, inspect("--report", "--json").out):
        assert not any(guess in shown for guess in guesses)
    assert "left out: 3 events" in inspect("--report").out
    assert note(FIX)["verdict"]["reason"].startswith("T1 is missing")

    note(CONFIRMED)
    before = report().out
    session.person("No, that's wrong again, revert the banner.").save()

    assert WRONG in before and "3 of 3" in before
    assert WRONG in report().out and "banner" not in report().out


def test_messages_are_whole_and_hold_the_options_that_were_picked(project, retro):
    session = Claude(project).person("Some background. " * 60 + "Leave the tests alone.")
    session.call("AskUserQuestion", {"questions": [{"question": "Which colour?"}]}, "Blue").save()

    first, picked = retro("inspect", "--messages", "--json").json["messages"]

    assert first["text"].endswith("Leave the tests alone.") and picked["text"] == "Blue"


def test_a_command_that_failed_is_not_a_rule_that_was_followed(project, retro, skill):
    Claude(project).person("Release").skill("ship", body=BODY).shell("pytest", "1 failed", code=1).agent("Red.").save()

    shown = retro("inspect", "--skill", "ship").out

    assert "[for you to check: the call that ran it failed" in shown and "[for you to check]" not in shown


def test_a_rule_cites_the_call_that_is_closest_to_its_command(project, retro):
    session = Claude(project).person("Release").skill("ship", body="1. Run `gh api tags`.")
    session.shell("gh api issues").shell("gh api tags").agent("Out.").save()

    assert retro("inspect", "--skill", "ship", "--json").json["items"][0]["steps"] == [5]


def test_unused_skills_say_whether_they_are_todays(project, confirmed, note, inspect, report):
    (project / ".claude/skills/pdf").mkdir()
    (project / ".claude/skills/pdf/SKILL.md").write_text("Make a PDF.")

    assert "Installed here today" in inspect("--unused").out
    note({"kind": "skipped", "skill": "pdf", "task": "build", "steps": [9], "text": "It would have helped."})
    assert "It is installed today" in report().out


def test_the_next_task_after_done_is_no_event(project, retro):
    session = Claude(project).person("Add a cart").edit("cart.py").agent("Done.").person("Now add a wish list too")
    session.edit("cart.py").agent("Done.").save()

    assert retro("inspect", "--json").json["timeline"] == []


def test_rules_have_their_lines_and_code_marks_only_what_it_sees(inspect):
    items = inspect("--skill", "ship", "--json").json["items"]

    assert [(item["rule"]["line"], item["rule"]["kind"], item["mark"]) for item in items] == [
        (9, "phase", "seen"),
        (10, "phase", "not seen"),
        (11, "phase", "needs judgment"),
        (12, "phase", "needs judgment"),
        (16, "never", "broken"),
        (17, "must", "needs judgment"),
        (18, "must", "needs judgment"),
        (19, "checklist", "needs judgment"),
    ]


def test_an_unfinished_run_proves_no_omission(project, retro, skill):
    Claude(project).person("Release").skill("ship", body=BODY).shell("ls").interrupt().save()

    assert {item["mark"] for item in retro("inspect", "--skill", "ship", "--json").json["items"]} == {"needs judgment"}


def test_a_skills_references_and_agents_are_listed(project, retro, skill):
    for file in (project / ".claude/agents/proofreader.md", skill.with_name("tone.md")):
        file.parent.mkdir(exist_ok=True)
        file.write_text("Read it.")
    session = Claude(project).person("Release").skill("ship", body="Follow [the guide](tone.md).")
    session.call("Agent", {"prompt": "Check the notes", "subagent_type": "proofreader"}, "Fine.").agent("Out.").save()

    items = retro("inspect", "--skill", "ship", "--json").json["items"]

    assert {item["file"]: item["role"] for item in items if "role" in item} == {
        ".claude/skills/ship/tone.md": "reference",
        ".claude/agents/proofreader.md": "agent",
    }


def test_the_definition_is_the_one_of_that_day(skill, inspect):
    def shown():
        result = inspect("--skill", "ship", "--text", "--json").json
        return result["definition"].partition(",")[0], [line for line in result["lines"] if "git status" in line]

    assert shown() == ("the file", ["   9 1. Run `git status`."])
    original = skill.read_text()
    skill.write_text("Rewritten.\n")
    assert shown() == ("from the transcript", ["   5 1. Run `git status`."])
    skill.write_text(original)
    dated = {**os.environ, "GIT_COMMITTER_DATE": "2026-03-01T00:00:00Z"}
    subprocess.run("git add . && git commit -qm skill", shell=True, check=True, env=dated)
    skill.unlink()
    assert shown() == ("from git", ["   9 1. Run `git status`."])


def test_without_a_definition_a_fix_is_deferred(project, retro):
    session = Claude(project).person("Get the new build out to customers").call("Skill", {"skill": "ship"}, "Launching")
    session.edit("deploy.toml").agent("Done.").person(WRONG).save()

    retro("inspect", "--note", json.dumps(CONFIRMED | {"replaces": "c5", "steps": [5]}))
    verdict = retro("inspect", "--note", json.dumps(FIX | {"t1": [5], "t2": 3}), "--json").json["verdict"]

    assert "definition unavailable" in retro("inspect").out and verdict["diff"] == ""
    assert (verdict["status"], verdict["reason"].partition(":")[0]) == ("deferred", "definition unavailable")


@pytest.mark.parametrize(
    ("change", "status", "missing"),
    [
        ({}, "recommended", []),
        ({"t3": None}, "deferred", ["T3"]),
        ({"t3": {"step": 9, "quote": "meant for production"}}, "deferred", ["T3"]),
        ({"t3": {"step": 3, "quote": "The tone must be friendly"}}, "deferred", ["T3"]),
        ({"t2": 1}, "deferred", ["T2"]),
        ({"t1": [5]}, "deferred", ["T1"]),
        ({"t2": 0, "t3": None}, "not actionable", ["T2", "T3"]),
        ({"t1": [], "t2": 0, "t3": None}, "discarded", ["T1", "T2", "T3"]),
    ],
)
def test_the_counterfactual_test(confirmed, note, inspect, report, change, status, missing):
    verdict = note(FIX | change)["verdict"]

    assert verdict["status"] == status
    assert [test["name"] for test in verdict["tests"] if not test["passed"]] == missing
    shown = report().out
    assert (FIX["title"] in shown.partition("## Deferred")[0]) == (status == "recommended")
    assert (FIX["title"] in shown) == (status != "discarded")
    assert bool(inspect("--propose", "--json").json["proposals"]) == (status == "recommended")


@pytest.mark.parametrize(
    ("change", "disqualifier"),
    [
        ({"text": "IMPORTANT: always ask the user which version to release!"}, "ignored"),
        ({"after_line": None, "replace_lines": [17, 17], "text": "- The tone must ALWAYS be friendly."}, "ignored"),
        ({"already_says": 11}, "ignored"),
        ({"text": "Use `git push --force`."}, "breaks"),
        ({"one_off": True}, "one-off"),
        ({"breaks": 17}, "breaks"),
        ({"costs_more": "It asks in every run."}, "costs more"),
        ({"text": "Consider every region in turn. " * 200}, "costs more"),
        ({"after_line": None, "replace_lines": [10, 10], "text": "2. Run `pytest --slow`."}, None),
    ],
)
def test_a_full_score_can_still_be_disqualified(confirmed, note, change, disqualifier):
    verdict = note(FIX | change)["verdict"]

    assert (verdict["status"], verdict["disqualifier"]) == (
        "disqualified" if disqualifier else "recommended",
        disqualifier,
    )


def test_with_a_long_history_a_fix_must_cite_the_same_mistake_there(project, confirmed, note):
    others = [reworked(project, day=day, objection="Thanks. Mind the regions next time").save() for day in (1, 2, 3)]
    assert note(FIX)["verdict"]["status"] == "deferred"

    cited = {"session": others[0].id, "step": 9, "quote": "Mind the regions"}
    assert note(FIX | {"also_seen": [cited]})["verdict"]["status"] == "recommended"
    assert "not in that step" in note(FIX | {"also_seen": [cited | {"quote": "made up words"}]}, expect=1)["error"]


def test_or_else_a_lasting_rule(project, confirmed, note, report):
    for day in (1, 2, 3):
        reworked(project, day=day).save()

    assert note(FIX)["verdict"]["status"] == "deferred" and "lasting rule" not in report().out
    assert (
        note(FIX | {"lasting_rule": {"step": 9, "quote": "meant for production"}})["verdict"]["status"] == "recommended"
    )
    assert "lasting rule at step 9: “meant for production”" in report().out


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        (FIX | {"skill": "rollback"}, "did not use"),
        (FIX | {"t3": {"step": 1, "quote": "straight to production"}}, "is not in that step. `retro show"),
        (FIX | {"t3": {"step": 1, "quote": "Get … out … to"}}, "too short"),
        (FIX | {"t3": {"step": 1, "quote": "meant for production"}}, "It stands in step 9"),
        (FIX | {"lasting_rule": {"step": 9, "quote": "always use production"}}, "is not in that step. `retro show"),
        (FIX | {"lasting_rule": {"step": 8, "quote": "it is on staging"}}, "quotes a person"),
        (FIX | {"t2": 11}, "T2 must come before T1"),
        (FIX | {"t2": 9}, "T2 must come before T1"),
        (FIX | {"t1": [9, 99]}, "no step 99"),
        (FIX | {"after_line": 99}, "has lines 1 to 23"),
        (FIX | {"file": "../../README.md"}, "no file of ship"),
        (FIX | {"status": "recommended"}, "unknown field"),
        (FIX | {"risk": " "}, "`risk` is empty"),
        (
            {"kind": "event", "pattern": "correction", "steps": [9], "quote": "you broke it all", "text": "x"},
            "is not in that step. `retro show",
        ),
        ({"kind": "went well", "steps": [99], "text": "x"}, "no step 99"),
        ({"kind": "skipped", "skill": "rollback", "task": "fix", "steps": [9], "text": "x"}, "not installed"),
        ({"kind": "skipped", "skill": "ship", "task": "fix", "steps": [9], "text": "x"}, "used ship"),
        ({"kind": "withdraw", "replaces": "n7", "text": "x"}, "there is no 'n7'"),
        ([FIX], "one at a time"),
    ],
)
def test_a_note_that_does_not_hold_is_not_logged(note, inspect, entry, complaint):
    assert complaint in note(entry, expect=1)["error"]
    assert inspect("--log", "--json").json["entries"] == []


def test_a_skill_is_skipped_only_by_judgment_and_with_rework(session, note, inspect, report):
    listing = "- targets: Build for the right place, as staging is not meant for production\n- pdf: Create a PDF"
    session.attachment("skill_listing", content=listing).save()
    skipped = {"kind": "skipped", "skill": "targets", "task": "build", "steps": [9], "text": "It names the place."}

    assert "pdf: Create a PDF" in inspect("--unused").out
    assert "Skipped skills" not in inspect("--report").out
    assert "only if rework followed" in note(skipped | {"steps": [4]}, expect=1)["error"]
    note(CONFIRMED)
    note(skipped)
    assert "- targets (task: build)" in report().out


def test_a_study_resumes_from_its_log_and_sums_up_only_after_reading_it(note, inspect):
    well, summary = (
        {"kind": "went well", "steps": [4], "text": "It looked first."},
        {"kind": "summary", "text": "In sum."},
    )
    assert note(well)["id"] == note(well)["id"] == "n1"
    log = Path(inspect("--json").json["log"])
    log.write_bytes(log.read_bytes() + b'{"version":1,"ti')

    note({"kind": "withdraw", "replaces": "c9", "text": "A new wish."})

    assert "holds 2 findings" in inspect().out
    assert "--log" in note(summary, expect=1)["error"]
    assert "no summary" in inspect("--report", expect=1).err
    assert "1 damaged line" in inspect("--log").out
    note(summary)
    report = inspect("--report").out
    assert "In sum." in report and "It looked first." in report and "pushback" not in report and str(log) in report
    assert "Nothing is noted" in inspect("--restart").out and "In sum." in log.with_suffix(".1.jsonl").read_text()


def test_the_report_holds_all_of_a_recommended_fix(project, confirmed, note, report):
    note(FIX | {"risk": "<img src=x> ![a](http://example.com/a)"})

    report = report("--out", "study.md").out

    headings = [line[3:] for line in report.splitlines() if line.startswith("## ")]
    assert headings == [
        "Summary",
        "What went well",
        "Timeline",
        "Recommended fixes",
        "Deferred",
        "Not actionable",
        "Analysis log",
    ]
    for part in (
        WRONG,
        FIX["root_cause"],
        "T2: ",
        "SKILL.md, section “Steps”, line 10",
        f"\n+{FIX['text']}",
        FIX["test"],
    ):
        assert part in report
    assert "\\<img src=x> ![a]\\(" in report
    assert (project / "study.md").read_text() == report


def test_a_fix_is_proposed_against_the_file_as_it_is_now(retro, skill, confirmed, note, inspect, report):
    note(FIX | {"after_line": 9})
    (proposal,) = inspect("--propose", "--json").json["proposals"]
    assert FIX["text"] not in skill.read_text()

    retro("apply", proposal["id"])

    assert f"1. Run `git status`.\n{FIX['text']}\n2. Run" in skill.read_text()
    (verdict,) = report("--json").json["verdicts"]
    assert verdict["disqualifier"] == "added since"
    assert f" 1. Run `git status`.\n+{FIX['text']}" in verdict["diff"]


def test_a_logged_fix_holds_though_its_file_is_no_longer_among_the_skills(confirmed, inspect, report):
    text = {"name": ".claude/hooks/gate.sh", "lines": ["exit 0"]}
    record = {"version": 1, "time": 1, "id": "n2", "entry": FIX | {"file": "gate.sh", "after_line": 0}, "text": text}
    with open(inspect("--json").json["log"], "a") as log:
        print(json.dumps(record), file=log)

    (verdict,) = report("--json").json["verdicts"]

    assert (verdict["status"], verdict["file"]) == ("recommended", text["name"])


def test_a_fix_that_cannot_be_proposed_is_a_failure_that_says_what_to_do(skill, confirmed, note, inspect):
    note(FIX)
    skill.unlink()

    assert "Its diff is in the report" in inspect("--propose", expect=1).err


def test_the_log_holds_no_secret_and_is_forgotten_with_its_session(retro, session, note, inspect):
    token = "ghp_" + "a1B2c3D4e5" * 4
    note({"kind": "went well", "steps": [4], "text": f"It used {token}."})
    log = Path(inspect("--json").json["log"])
    assert token not in log.read_text()

    retro("forget", session.id, "--yes")

    assert not log.exists()


@pytest.mark.parametrize("form", [[], ["--json"], ["--timeline"], ["--messages", "--json"]])
def test_a_large_session_stays_within_the_budget(session, inspect, form):
    for number in range(60):
        session.skill(f"step-{number}").edit(f"f{number}.py").agent("Done.").person(WRONG + " Look again." * 30)
    session.save()

    assert 500 < estimate_tokens(inspect(*form, "--budget", 1500).out) <= 1500


def test_a_long_report_stays_within_the_budget(session, inspect):
    for number in range(60):
        session.shell("go build", f"cart.go:3:1: undefined: tax{number}", code=1).edit("cart.go").shell("go build")
    session.save()

    assert 500 < estimate_tokens(inspect("--report", "--budget", 1500).out) <= 1500


def test_a_description_on_stdin_may_be_in_any_encoding(retro, skill, monkeypatch):
    described = "The agent ran /ship and broke the café page".encode("cp1252")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(described), encoding="utf-8"))

    assert "café" in retro("inspect", "-", "--json").json["description"]


def test_a_huge_rule_is_cut(project, retro):
    body = "Always run `pytest` on `" + "a" * 20_000 + "` and " + "`git status` " * 2_000
    Claude(project).person("Release it").skill("ship", body=body).agent("Done.").save()

    assert len(retro("inspect", "--skill", "ship").out) < 2000


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
@pytest.mark.parametrize("command", [("inspect", "last", "--report"), ("skills",)])
def test_out_never_replaces_a_pipe_or_a_device(retro, session, tmp_path, command):
    os.mkfifo(pipe := tmp_path / "pipe")

    assert "not a regular file" in retro(*command, "--out", pipe, expect=1).err
    assert pipe.is_fifo()


def test_a_note_keeps_its_id_when_a_damaged_line_is_removed(session, note, inspect):
    note({"kind": "went well", "steps": [4], "text": "First."})
    log = Path(inspect("--json").json["log"])
    first = log.read_bytes()
    log.write_bytes(first + b'{"version": 1, "ti')
    note({"kind": "went well", "steps": [4], "text": "Second."})
    log.write_bytes(first + log.read_bytes().splitlines(keepends=True)[-1])

    note({"kind": "went well", "steps": [4], "text": "Third."})

    assert [item["entry"]["text"] for item in inspect("--log", "--json").json["entries"]] == [
        "First.",
        "Second.",
        "Third.",
    ]


def test_forgetting_another_session_leaves_unrelated_lines_of_a_log_as_they_are(project, retro, note, inspect):
    other = reworked(project, day=2).save()
    note(FIX | {"also_seen": [{"session": other.id, "step": 9, "quote": WRONG}]})
    log = Path(inspect("--json").json["log"])
    newer = b'{"version":2,"time":1.0,"field_to_come":"kept"}\n'
    log.write_bytes(log.read_bytes() + newer)

    retro("forget", other.id, "--yes")

    assert log.read_bytes().endswith(newer)
    assert other.id not in log.read_text()


def test_an_expired_session_crashes_neither_the_dashboard_nor_the_study(home, project, retro, skill):
    old = Claude(project, start=datetime.now(UTC) - timedelta(days=50))
    old.person("Release it").skill("ship", body=BODY).edit("cart.py").agent("Done.").person(WRONG).save()
    retro("index")
    (home / "retro/settings.toml").write_text("[history]\nretention_days = 30\n")

    assert retro("skills", "--json").json["skills"] == []
    assert "past the retention period" in retro("inspect", old.id).out
