"""Sessions that older readers stored: read again or mended, under the same step numbers."""

import contextlib

import pytest

from agent_retro.agents import authors
from agent_retro.agents.claude import reader as claude_reader
from agent_retro.agents.codex import reader as codex_reader
from agent_retro.agents.codex.running import CallReading
from agent_retro.history import update
from tests.agents.reading import only, said
from tests.builders import Claude, Codex

WRAPPED = "\n# Files mentioned by the user:\n\n## a.png: /a.png\n\n## My request:\nUse pnpm"


@contextlib.contextmanager
def first_release():
    """Readers that keep wrappers, imported turns and no MCP calls, and take an SDK for a program."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(update, "VERSION", 0)
        patch.setattr(authors, "own_words", str.strip)
        patch.setattr(claude_reader, "sender_of", lambda record: "program")
        patch.setattr(codex_reader, "IMPORTED_TURN", "none")
        patch.setattr(CallReading, "completed", lambda self, item: None)
        yield


def numbered(steps):
    return [(step.number, step.kind, step.text) for step in steps]


@pytest.mark.parametrize("gone", [False, True])
def test_a_person_behind_an_sdk_is_found(gone, project, retro):
    chat = Claude(project, headless=True).person("Add tax").shell("make", "boom", code=1).agent("Done.", tokens=7)
    chat.wait(minutes=2).person("No, use pnpm").save()
    with first_release():
        before, steps = only()
    assert said(steps) == []
    if gone:
        chat.path.unlink()

    session, steps = only()

    assert [step.kind for step in steps] == ["person", "call", "agent", "person"]
    assert [message["step"] for message in retro("messages", "--json").json["messages"]] == [1, 4]
    assert (session.messages, session.tool_errors, session.usage) == (2, 1, before.usage)
    assert (session.active_seconds, steps[2].tokens) == (before.active_seconds, 7)


@pytest.mark.parametrize("gone", [False, True])
def test_wrappers_and_imported_turns_are_taken_out(gone, project):
    chat = Codex(project).event("task_started", turn_id="external-import-turn-1").event("user_message", message="Old")
    chat.person(WRAPPED).agent("Yes.").save()
    with first_release():
        assert said(only()[1]) == ["Old", WRAPPED.strip()]
    if gone:
        chat.path.unlink()

    session, steps = only()

    assert numbered(steps) == [(1, "notice", "Old"), (2, "person", "Use pnpm"), (3, "agent", "Yes.")]
    assert session.messages == 1


def test_a_step_that_was_missed_goes_last_and_the_session_goes_on(project):
    chat = Codex(project, meta={"history_mode": "paginated"}).person(WRAPPED)
    chat.event(
        "item_completed", item={"type": "McpToolCall", "id": "e", "server": "a", "tool": "b", "status": "failed"}
    )
    chat.agent("Yes.").save()
    with first_release():
        only()
    only()
    chat.person("More").save().save(chat.path.with_name("copy.jsonl"))

    session, steps = only()

    assert numbered(steps) == [
        (1, "person", "Use pnpm"),
        (2, "agent", "Yes."),
        (3, "call", "{}"),
        (4, "person", "More"),
    ]
    assert (session.tool_errors, session.output_tokens) == (1, 10)


def test_a_fork_whose_parent_is_gone_still_counts_once(project):
    first = Claude(project).person("One").agent("Yes.").save()
    first.fork().person("Two").save()
    with first_release():
        before = [step.number for step in only()[1]]
    first.path.unlink()

    _, steps = only()

    assert ([step.number for step in steps], said(steps)) == (before, ["One", "Two"])
