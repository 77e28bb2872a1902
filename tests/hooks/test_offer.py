"""Which sessions are worthy, and when the user hears of it."""

import subprocess
from pathlib import Path

import pytest

from agent_retro.base.events import log_file
from agent_retro.base.memory_index import default_memory_folder
from agent_retro.base.waiting import waiting_sessions
from tests.hooks.client import Hooks, write_settings


def reasons(hooks):
    hooks.stop()
    return waiting_sessions(str(hooks.cwd)).get(hooks.session, (0, []))[1]


def repeat(times, act):
    for _ in range(times):
        act()


@pytest.mark.parametrize(
    ("almost", "enough", "reason"),
    [
        (lambda h: h.edit("a", "a", "a"), lambda h: h.edit("b"), "4 edits across 2 files"),
        (lambda h: h.edit("a", "b"), lambda h: h.edit("b", tool="Write"), "3 edits across 2 files"),
        (lambda h: h.shell("git add ."), lambda h: h.shell("git commit -m Fix"), "a commit"),
        (lambda h: h.edit("a").shell("pytest"), lambda h: h.edit("a"), "tests run with 2 edits"),
        (lambda h: repeat(29, lambda: h.shell("ls")), lambda h: h.shell("ls"), "30 calls"),
        (lambda h: repeat(2, lambda: h.shell("x", failed=True)), lambda h: h.shell("x", failed=True), "3 failed calls"),
        (lambda h: h.prompt("No, not that").prompt("Nothing else"), lambda h: h.prompt("違う"), "2 corrections"),
    ],
)
def test_each_threshold_makes_a_session_worthy(hooks, almost, enough, reason):
    almost(hooks)
    assert reasons(hooks) == []

    enough(hooks)
    assert reasons(hooks) == [reason]


def test_minutes_are_active_minutes(hooks, clock):
    hooks.shell("ls")
    clock.wait(hours=14)
    assert reasons(hooks.shell("ls")) == []

    repeat(4, lambda: (clock.wait(minutes=4), hooks.shell("ls")))
    assert reasons(hooks) == ["21 minutes"]


def test_a_commit_by_hand_counts(hooks):
    hooks.edit("a")
    subprocess.run(["git", "commit", "-q", "--allow-empty", "-m", "By hand"], check=True)

    assert reasons(hooks) == ["a commit"]


def test_thresholds_are_settings_of_the_team_and_the_user(hooks, project):
    (project / ".retro").mkdir()
    (project / ".retro/settings.toml").write_text("[plugin]\nedits = 0\ncalls = 100\n")
    assert reasons(hooks.work()) == []

    write_settings("calls = 3")
    assert reasons(hooks) == ["3 calls"]


@pytest.mark.parametrize("variable", ["CLAUDE_CODE_SESSION_ATTENDED=0", "CLAUDE_CODE_ENTRYPOINT=sdk-cli"])
def test_a_headless_run_does_not_count(hooks, monkeypatch, variable):
    monkeypatch.setenv(*variable.split("="))

    assert reasons(hooks.work()) == []


@pytest.mark.parametrize(("source", "counts"), [("exec", False), ("cli", True)])
def test_codex_counts_only_with_a_person_there(hooks, home, source, counts):
    write_settings('offer = "session"')
    rollout = home / "rollout-1.jsonl"
    rollout.write_text(f'{{"type": "session_meta", "payload": {{"source": "{source}"}}}}\n')
    hooks.fields["transcript_path"] = str(rollout)

    assert hooks.work().stop().endswith("type $retro:retro") == counts


def test_the_retrospective_s_own_work_does_not_count(hooks, clock):
    hooks.prompt("/retro:mine").shell("retro digest").work()
    repeat(8, lambda: (clock.wait(minutes=4), hooks.prompt("No, leave that one")))
    assert reasons(hooks) == []

    assert reasons(hooks.prompt("Now the cart").work()) == ["3 edits across 2 files"]


def test_a_malformed_line_is_skipped(hooks):
    hooks.edit("a")
    with open(log_file(hooks.session), "ab") as log:
        log.write(
            b'\xff\x00\n[1]\n{"v":1,"time":"noon","action":"edit"}\n{"v":1,"time":5,"action":"edit","path":7}\n{"v'
        )

    assert reasons(hooks.edit("a", "b")) == ["3 edits across 2 files"]


def test_the_offer_waits_for_three_sessions_and_the_afternoon_and_comes_once_a_day(hooks, project, clock):
    clock.wait(hours=8)
    assert [Hooks(project).work().stop() for _ in range(2)] == ["", ""]
    clock.wait(hours=22, minutes=55)
    assert hooks.work().shell("git commit -m Fix").stop() == ""

    clock.wait(minutes=6)
    assert hooks.fire("Stop") == {
        "systemMessage": "retro: 3 sessions are waiting (this one: 3 edits across 2 files, a commit). "
        "For a short retrospective, type /retro:retro"
    }
    assert Hooks(project).work().stop() == ""
    clock.wait(days=1)
    assert "4 sessions are waiting" in hooks.stop()


def test_one_session_is_offered_after_a_week(hooks, project, clock):
    clock.wait(hours=8)
    Hooks(project).work().stop()
    clock.wait(days=6)
    assert hooks.stop() == ""

    clock.wait(days=1)
    assert "a session is waiting, for 7 days (3 edits across 2 files)" in hooks.stop()


def test_other_projects_sessions_do_not_bring_the_offer(hooks, home, clock):
    clock.wait(hours=8)
    repeat(2, lambda: Hooks(home).work().stop())

    assert hooks.work().stop() == ""


def test_a_setting_offers_once_for_each_worthy_session(hooks):
    write_settings('offer = "session"')

    assert hooks.edit("a").stop() == ""
    assert hooks.edit("a", "b").stop() == "retro: 3 edits across 2 files. For a short retrospective, type /retro:retro"
    assert hooks.work().stop() == ""


def test_a_session_that_has_had_its_retrospective_hears_no_offer(hooks):
    write_settings('offer = "session"')
    hooks.work().shell("retro batch").prompt("Back to work").work()
    hooks.fire("PreCompact")

    assert (hooks.start("compact"), hooks.stop()) == ("", "")


def test_compaction_suggests_one_at_the_next_start_and_says_nothing_to_the_summariser(hooks):
    assert hooks.fire("PreCompact", trigger="auto") == {}
    assert hooks.fire("SessionStart", source="compact") == {
        "systemMessage": "retro: this session was compacted. To keep what it taught you, type /retro:retro"
    }
    assert hooks.stop() == ""


@pytest.fixture
def full_memory(project):
    index = Path(default_memory_folder(str(project)), "MEMORY.md")
    index.parent.mkdir(parents=True)
    index.write_text("- A fact\n" * 201)
    return index


def test_memory_over_budget_is_named_once_a_day(hooks, project, clock, full_memory):
    assert f"{full_memory} (201 of 200 lines" in hooks.start()
    assert Hooks(project).start() == ""
    clock.wait(days=1)
    assert "over budget" in Hooks(project).start()


def test_off_silences_every_unasked_message_and_still_queues(hooks, project, clock, full_memory):
    write_settings('offer = "off"')
    clock.wait(hours=8)
    hooks.fire("PreCompact")

    assert {hooks.start(), hooks.start("compact"), *(Hooks(project).work().stop() for _ in range(3))} == {""}
    assert len(waiting_sessions(str(project))) == 3
