"""The index follows the transcripts, and outlasts them."""

import json
import os
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_retro.agents import readers
from agent_retro.agents.readers import sniff
from agent_retro.agents.recorder import PAGE_STEPS
from agent_retro.findings import finders
from agent_retro.history import ingest, survey, workers
from agent_retro.signals import analysis
from tests.builders import Claude, Codex


def messages(retro, *scope):
    return [(message["step"], message["text"]) for message in retro("messages", "--json", *scope).json["messages"]]


def steps(retro, session):
    return retro("show", session.id, "--json").json["steps"]


def settle(home, text):
    (home / "retro").mkdir(exist_ok=True)
    (home / "retro/settings.toml").write_text(text)


def test_the_first_run_says_where_history_is_kept(project, home, retro):
    Claude(project).person("Hello").save()

    first, second = retro("sessions"), retro("sessions")

    assert str(home / "retro") in first.err and "outlives the transcripts" in first.err
    assert second.err == ""


@pytest.mark.skipif(os.name == "nt", reason="POSIX modes")
def test_the_data_folder_is_private(project, home, retro):
    Claude(project).person("Hello").save()
    retro("index")

    assert (home / "retro").stat().st_mode & 0o777 == 0o700


def test_only_what_changed_is_read_again_and_transcripts_are_never_written(project, retro):
    sessions = [Claude(project).person("Hello").save() for _ in range(3)]
    assert retro("index", "--json").json["updated"] == 3
    sessions[0].person("More").save()
    before = [(stored.path.read_bytes(), stored.path.stat().st_mtime_ns) for stored in sessions]

    assert [retro("index", "--json").json["updated"] for _ in range(2)] == [1, 0]
    assert [(stored.path.read_bytes(), stored.path.stat().st_mtime_ns) for stored in sessions] == before


def test_numbers_do_not_shift_when_a_subagent_or_the_session_grows(project, retro):
    session = Claude(project).person("Look")
    child = session.subagent("Search").shell("ls")
    session.person("Thanks").save()
    before = {step["step"]: step["text"] for step in steps(retro, session)}
    child.shell("pwd")
    session.agent("Welcome.").save()

    after = {step["step"]: step["text"] for step in steps(retro, session)}

    assert before.items() < after.items() and len(after) == len(before) + 2


@given(agent=st.sampled_from([Claude, Codex]), cuts=st.lists(st.floats(0.3, 1), max_size=3))
def test_reading_a_file_as_it_grows_gives_the_same_steps(project, home, retro, monkeypatch, agent, cuts):
    session = agent(project).person("Build").shell("make", "boom", code=1).refused("rm -r x", "keep it")
    session.edit("a.py").agent("Done.").interrupt().person("Again").save(home / f"{os.urandom(4).hex()}.jsonl")
    whole = session.path.read_bytes()
    results = []
    for lengths in ([1], [*sorted(cuts), 1]):
        monkeypatch.setenv("RETRO_HOME", str(home / os.urandom(4).hex()))
        for share in lengths:
            session.path.write_bytes(whole[: int(len(whole) * share)])
            retro("sessions", "--from", session.path, expect=None)
        # Codex writes a prompt on two lines, and a read that ends between them cites the first.
        results.append([{**step, "line": 0, "time": 0} for step in steps(retro, session)])

    assert results[0] == results[1]


def test_a_half_written_line_is_counted_and_read_next_time(project, retro):
    session = Claude(project).person("One").person("Two").save()
    whole = session.path.read_bytes()
    session.path.write_bytes(whole[:-30])
    assert retro("sessions", "--json").json["coverage"]["bad_lines"] == 1

    session.path.write_bytes(whole)

    assert messages(retro) == [(1, "One"), (2, "Two")]
    assert retro("sessions", "--json").json["coverage"]["bad_lines"] == 0


def test_a_truncated_or_rewritten_file_is_noticed_and_nothing_is_lost(project, retro):
    session = Claude(project).person("One").person("Two").save()
    retro("index")
    del session.records[1]
    session.save()
    assert messages(retro) == [(1, "One"), (2, "Two")]

    session.records.clear()
    session.person("Six").person("Ten").person("End").save()

    assert [text for _, text in messages(retro)] == ["One", "Two", "Six", "Ten", "End"]


def test_a_moved_file_is_cited_in_its_new_place(project, retro):
    session = Claude(project).person("One").save()
    retro("index")
    moved = session.path.rename(session.path.parent.parent / "moved.jsonl")

    (message,) = retro("messages", "--json").json["messages"]

    assert message["file"] == str(moved)


def test_a_session_outlives_its_transcript_and_meets_newer_detectors(project, retro, monkeypatch):
    session = Claude(project).person("Use tabs").shell("make", "boom", code=1).save()
    retro("index")
    session.path.unlink()
    seen = []
    newer = analysis.Analysis("newer", lambda session, steps: seen.extend(step.output for step in steps) or ())
    monkeypatch.setattr("agent_retro.cli.open_history.analysis", lambda: newer)

    listed = retro("sessions", "--json").json

    assert (listed["sessions"][0]["tool_errors"], listed["coverage"]["kept_sessions"]) == (1, 1)
    assert "boom" in seen


def test_a_session_longer_than_a_page_and_a_slice_is_read_to_the_end(project, retro, monkeypatch):
    monkeypatch.setattr(ingest, "SLICE_BYTES", 300_000)
    session = Claude(project)
    for number in range(PAGE_STEPS + 300):
        session.agent(f"Step {number}") if number % 100 else session.person(f"Step {number}")
    session.save()

    assert messages(retro) == [(number + 1, f"Step {number}") for number in range(0, PAGE_STEPS + 300, 100)]


def test_workers_give_the_same_history_as_one_process(project, home, retro, monkeypatch):
    for day in range(6):
        Claude(project, day=day).person(f"No, that is wrong on day {day}").shell("make", "boom", code=1).save()
    alone = retro("messages", "--json").json
    monkeypatch.setenv("RETRO_HOME", str(home / "other"))
    monkeypatch.setattr(workers, "_WORTH_WORKERS_BYTES", 0)
    monkeypatch.setattr(workers, "_BATCH_BYTES", 1)

    assert retro("messages", "--json").json == alone


def test_findings_are_the_same_from_another_process(project, home, retro, monkeypatch):
    for day in range(4):
        Claude(project, day=day).shell("npm install").person("No, never use npm here. Always use pnpm.").save()
    (project / "CLAUDE.md").write_text("- Never run `git push --force`.\n")
    alone = retro("findings", "--json").json["findings"]
    monkeypatch.setenv("RETRO_HOME", str(home / "other"))
    monkeypatch.setattr(finders, "_WORTH_A_PROCESS", 0)

    assert alone and retro("findings", "--json").json["findings"] == alone


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_work_aside_is_done_here_if_its_process_dies(monkeypatch):
    here, done = os.getpid(), []
    monkeypatch.setattr(workers, "_cores", lambda: 2)

    assert workers.aside(os.getpid, lambda: done.append(os.getpid())) != here and done == [here]
    assert workers.aside(lambda: os.getpid() == here or os._exit(1), list) is True
    with pytest.raises(ZeroDivisionError):
        workers.aside(lambda: 1 / 0, list)


def test_retention_deletes_old_text_and_keeps_counts(project, home, retro):
    now = datetime.now(UTC)
    old = Claude(project, start=now - timedelta(days=50)).person("An old wish").shell("make", "boom", code=1).save()
    Claude(project, start=now - timedelta(days=1)).person("A new wish").save()
    retro("index")
    settle(home, "[history]\nretention_days = 30\n")

    listed = retro("sessions", "--json").json

    assert [(row["messages"], row["tool_errors"], row["expired"]) for row in listed["sessions"]] == [
        (1, 1, True),
        (1, 0, False),
    ]
    assert messages(retro) == [(1, "A new wish")]
    assert "wish" not in json.dumps(steps(retro, old)) and "boom" not in json.dumps(steps(retro, old))


def test_retro_disable_records_nothing(project, home, retro, monkeypatch):
    Claude(project).person("Hello").save()
    monkeypatch.setenv("RETRO_DISABLE", "1")

    assert messages(retro) == [(1, "Hello")]
    assert not (home / "retro").exists()


def test_an_excluded_project_is_recorded_by_no_command(project, home, retro, monkeypatch):
    Claude(project).person("A private wish").save()
    Claude("/srv/other").person("An open wish").save()
    settle(home, f"[history]\nexclude = [{json.dumps(str(project))}]\n")

    assert "excluded" in retro("messages", expect=3).err
    assert messages(retro, "--all-projects") == [(1, "An open wish")]
    monkeypatch.chdir(home)
    assert messages(retro, "--from", home / ".claude") == [(1, "An open wish")]
    settle(home, "")
    for path in (home / ".claude").rglob("*.jsonl"):
        path.unlink()
    assert messages(retro, "--all-projects") == [(1, "An open wish")]


def test_a_rewrite_of_the_same_length_is_noticed(project, retro):
    session = Claude(project).person("One").save()
    retro("index")
    session.records.clear()
    session.parent = None
    session.person("Two").save()
    os.utime(session.path, (time.time() + 5, time.time() + 5))

    assert [text for _, text in messages(retro)] == ["One", "Two"]


def test_a_skipped_file_is_tried_again_by_newer_readers(project, retro, monkeypatch):
    Codex(project).person("Hello").save()
    with monkeypatch.context() as patch:
        patch.delitem(readers.AGENTS, "codex")
        patch.setattr(survey, "_readers", lambda: "older")
        retro("messages", "--from", Path.home() / ".codex", expect=3)

    assert messages(retro) == [(1, "Hello")]


def test_a_fault_in_recognising_one_file_costs_only_that_file(project, retro, monkeypatch):
    odd, usual = Claude(project).person("One"), Claude(project, day=1).person("Two")
    odd.save()
    usual.save()

    def faulty(path, *, named):
        if path == str(odd.path):
            raise KeyError(path)
        return sniff(path, named=named)

    monkeypatch.delenv("RETRO_DEBUG")
    monkeypatch.setattr("agent_retro.history.survey.sniff", faulty)
    listed = retro("sessions", "--json").json

    assert [session["id"] for session in listed["sessions"]] == [usual.id]
    assert listed["coverage"]["skipped_files"] == 1


def test_retention_reaches_a_queued_message_and_the_session_can_still_grow(project, home, retro):
    session = Claude(project).person("Start")
    session.raw({"type": "queue-operation", "operation": "enqueue", "content": "a zeppelin"}).save()
    retro("index")
    assert b"zeppelin" in (home / "retro/index.sqlite").read_bytes()
    settle(home, "[history]\nretention_days = 30\n")

    retro("index")

    assert b"zeppelin" not in (home / "retro/index.sqlite").read_bytes()
    session.now = datetime.now(UTC)
    session.agent("Back again.").save()
    assert [step["text"] for step in steps(retro, session)] == ["", "", "Back again."]


def test_a_mistyped_table_stops_recording_rather_than_lose_an_exclusion(project, home, retro):
    Claude(project).person("Hello").save()
    settle(home, '[histroy]\nexclude = ["shop"]\n')

    assert "[histroy] is never read" in retro("index", expect=1).err
    assert not (home / "retro/index.sqlite").exists()
