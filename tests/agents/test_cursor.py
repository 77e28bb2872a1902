"""Cursor's transcripts, which have no ids, folders or results."""

import os
from datetime import UTC, datetime

from tests.agents.builders import Cursor
from tests.agents.reading import only, said, stored

PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-x\n+y\n*** Add File: b.py\n+z\n*** End Patch"


def test_only_the_query_is_the_persons(project):
    skill = "<manually_attached_skills>\nSkill Name: ship\nPath: /s/ship/SKILL.md\nSKILL.md content:\nTag it.\n"
    chat = Cursor(project).person("Fix it", before="<rules>Never push</rules>\n").call("ApplyPatch", PATCH).interrupt()
    chat.person("/ship now", before=f"{skill}</manually_attached_skills>\n")
    chat.person("Tell the user", before="<system_notification>Task 3 ended</system_notification>\n").save()

    session, steps = only()

    assert (session.agent, session.project, session.tool_calls) == ("cursor", project.as_posix(), 1)
    assert [(step.kind, step.name, step.path or step.text) for step in steps] == [
        ("person", "", "Fix it"),
        ("call", "", "a.py"),
        ("call", "", "b.py"),
        ("interrupt", "", "Turn interrupted"),
        ("person", "ship", "/ship now"),
        ("notice", "ship", "/s/ship"),
        ("notice", "", "Task 3 ended"),
    ]


def test_its_folder_is_found_from_another_project(project, tmp_path, monkeypatch):
    other = (tmp_path / "my_app.v2").resolve()
    other.mkdir()
    Cursor(other).person("Hello").save()
    assert stored()[0] == []

    monkeypatch.chdir(other)

    assert only()[0].cwd == str(other)


def test_coverage_says_what_is_missing_and_no_call_is_called_good(project, retro):
    Cursor(project).person("Test").shell("make test").agent("Done.").save()

    ((_, steps),), coverage = stored()

    assert (steps[1].status, coverage.lacking) == ("pending", {"cursor": ["times", "results", "tokens"]})
    assert "no tool results" in retro().out and "no tool results" in retro("failures").out


def test_its_time_is_the_prompts_or_else_the_files(project):
    undated = Cursor(project).person("One").save()
    os.utime(undated.path, (1_700_000_000, 1_700_000_000))
    Cursor(project).person("Two", before="<timestamp>Monday, Mar 2, 2026, 2:30 PM (UTC+5:30)</timestamp>\n").save()

    times = sorted((session.started, steps[0].time) for session, steps in stored()[0])

    nine = datetime(2026, 3, 2, 9, tzinfo=UTC).timestamp()
    assert times == [(1_700_000_000, 0), (nine, nine)]


def test_it_grows_and_an_edited_prompt_is_a_rewind(project):
    chat = Cursor(project).person("again").shell("make").save()
    only()
    chat.person("again").shell("make").person("Wrong").agent("Done.").save()
    only()
    del chat.records[-2:]
    chat.person("Right").save()

    _, steps = only()

    assert [step.text for step in steps if not step.abandoned] == ["again", "make", "again", "make", "Right"]


def test_a_copied_chat_counts_once_and_a_like_one_twice(project):
    for last in ("One", "Two"):
        Cursor(project).person("Plan").agent("A long plan. " * 40).person(last).save()
        Cursor(project).person("Test").agent("Done.").save()

    assert sorted(said(steps)[0] for _, steps in stored()[0]) == ["Plan", "Test", "Test"]


def test_a_sub_agent_is_a_thread_of_its_session(project):
    chat = Cursor(project).person("Look").call("Subagent", {"prompt": "Find it", "subagent_type": "explore"}).save()
    Cursor(project).person("Find it").shell("ls").save(chat.path.parent / "subagents/b.jsonl")

    session, steps = only()

    assert (said(steps), session.threads[1].agent_type, session.threads[1].parent_step) == (["Look"], "explore", 2)


def test_a_damaged_file_is_named(project):
    Cursor(project).person("Hello").save()
    damaged = Cursor(project).raw(b"\xff\x00junk").save()

    sessions, coverage = stored()

    assert (len(sessions), list(coverage.skipped)) == (1, [str(damaged.path)])
