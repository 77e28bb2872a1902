"""OpenCode's database and its exports."""

import contextlib
import json
import sqlite3

import pytest

from tests.agents.builders import OpenCode
from tests.agents.reading import only, said, stored
from tests.builders import Claude

REJECTED = "The user rejected permission to use this specific tool call"


def work(chat):
    chat.person("Fix the café", {"type": "text", "text": "Called the Read tool", "synthetic": True})
    chat.shell("make", "boom", code=2).call("read", {"filePath": "no.py"}, "File not found", error=True)
    chat.call("bash", {"command": "git push"}, f"{REJECTED} with the following feedback: Not yet", error=True)
    return chat.agent("I will").interrupt().person("No, use pnpm")


def outline(steps):
    return [(step.kind, step.text or step.path, step.status, step.exit_code) for step in steps]


EXPECTED = [
    ("person", "Fix the café", "", None),
    ("call", "make", "error", 2),
    ("call", "no.py", "error", None),
    ("call", "git push", "refused", None),
    ("person", "Not yet", "", None),
    ("agent", "I will", "", None),
    ("interrupt", "Turn interrupted", "", None),
    ("person", "No, use pnpm", "", None),
]


def test_only_this_projects_sessions_are_taken_from_the_database(project, tmp_path):
    OpenCode(tmp_path / "elsewhere").person("Another project").save()
    chat = work(OpenCode(project)).save()

    session, steps = only()

    assert (session.id, session.agent, session.title, outline(steps)) == (chat.id, "opencode", "Cart", EXPECTED)
    assert (session.input_tokens, session.cached_tokens, session.output_tokens) == (525, 150, 40)


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: f"Exporting session: ses_1\n{text}".encode("utf-8-sig"),
        lambda text: f"```json\n{text}\n```".encode(),
        lambda text: json.dumps(json.loads(text), sort_keys=True).encode(),
    ],
)
def test_an_export_is_the_same_session(saved, project, tmp_path):
    chat = work(OpenCode(project)).save(tmp_path / "backup.sqlite")
    (tmp_path / "export.json").write_bytes(saved(chat.export()))

    assert outline(only(tmp_path / "export.json")[1]) == EXPECTED
    session, steps = only(tmp_path / "export.json", chat.path)
    assert (outline(steps), session.output_tokens) == (EXPECTED, 40)


def test_an_export_that_was_cut_short_gives_what_it_can(project, tmp_path):
    (tmp_path / "export.json").write_text(work(OpenCode(project)).export()[:-60], encoding="utf-8")

    ((_, steps),), coverage = stored(tmp_path / "export.json")

    assert (outline(steps), coverage.bad_lines) == (EXPECTED[:-1], 1)


def test_a_reply_is_read_when_it_is_finished(project):
    chat = OpenCode(project).person("Go")
    running = {"type": "tool", "tool": "bash", "state": {"status": "running", "input": {"command": "make"}}}
    writing = {"type": "text", "text": "It fai", "time": {"start": chat.moment()}}
    started = {"created": chat.moment()}
    chat.reply(running, writing, time=started).save()
    assert outline(only()[1])[1:] == [("call", "make", "pending", None)]

    running["state"] |= {"status": "completed", "metadata": {"exit": 1}}
    writing["text"], started["completed"] = "It failed.", chat.moment()
    chat.save()

    assert outline(only()[1])[1:] == [("call", "make", "error", 1), ("agent", "It failed.", "", None)]


def test_a_fork_and_a_sub_agent_are_threads_of_one_session(project):
    chat = OpenCode(project).person("Look")
    child = OpenCode(project, parent=chat.id, start=chat.now).person("Find it").shell("ls nope", code=2).save()
    chat.call("task", {"prompt": "Find it", "subagent_type": "explore"}, "Done", sessionId=child.id).save()
    chat.fork().person("Again").save()

    session, steps = only()

    threads = [(thread.kind, thread.agent_type, thread.parent_step) for thread in session.threads]
    assert threads == [("main", "", 0), ("subagent", "explore", 2), ("fork", "", 0)]
    assert (said(steps), session.tool_calls, session.output_tokens) == (["Look", "Again"], 2, 20)


def test_an_undone_turn_is_abandoned(project):
    chat = OpenCode(project).person("One").agent("Yes.").person("Wrong").agent("Done.").save()
    only()
    del chat.records[2:]
    chat.person("Right").save()
    only()
    chat.agent("Fine.").person("Next").save()

    assert [step.text for step in only()[1] if step.abandoned] == ["Wrong", "Done."]


def test_a_headless_run_has_nobody_to_refuse(project):
    OpenCode(project, headless=True).person("Ship").call("bash", {"command": "ls"}, f"{REJECTED}.", error=True).save()

    _, (prompt, call) = only()

    assert (prompt.kind, call.refused_by) == ("program", "nobody")


def test_only_typed_answers_and_no_own_commands_count(project):
    chat = OpenCode(project).person(
        "", {"type": "text", "text": "The following tool was executed by the user", "synthetic": True}
    )
    chat.shell("make", code=1).person("Ask")
    chat.call("question", {"questions": [{"options": [{"label": "npm"}]}]}, answers=[["npm"], ["bun, always"]]).save()

    session, steps = only()

    assert (steps[0].tag, said(steps), session.tool_errors) == ("shell", ["Ask", "bun, always"], 0)


def test_it_is_read_while_opencode_writes_and_nothing_is_left_behind(project):
    chat = OpenCode(project).person("One").save()
    with contextlib.closing(sqlite3.connect(chat.path, isolation_level=None)) as running:
        running.execute("PRAGMA journal_mode = WAL")
        running.execute("SELECT * FROM part").fetchall()
        chat.person("In the log").save()
        running.execute("BEGIN IMMEDIATE")
        running.execute("DELETE FROM part")

        assert said(only()[1]) == ["One", "In the log"]

    before = chat.person("Later").save().path.read_bytes()
    assert said(only()[1])[-1] == "Later"
    assert (list(chat.path.parent.iterdir()), chat.path.read_bytes()) == ([chat.path], before)


def test_a_locked_database_is_named_and_read_next_time(project, retro):
    Claude(project).person("Hello").save()
    chat = OpenCode(project).person("One").save()
    stored()
    chat.person("Two").save()
    with contextlib.closing(sqlite3.connect(chat.path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")

        sessions, coverage = stored()

    assert (len(sessions), coverage.kept_sessions) == (2, 0)
    assert "opencode.db: cannot be read (the database is locked" in coverage.describe()
    assert len(retro("messages", "--json").json["messages"]) == 3


def test_a_damaged_database_is_named_and_costs_no_other_session(project):
    Claude(project).person("Hello").save()
    path = OpenCode(project).person("One").save().path
    path.write_bytes(b"\xff" * 200 + path.read_bytes()[200:])

    ((session, _),), coverage = stored()

    assert session.agent == "claude"
    assert "opencode.db: the database is damaged" in coverage.describe()


def test_a_damaged_row_costs_only_itself(project):
    chat = OpenCode(project).person("One").agent("Lost").person("Two").save()
    with contextlib.closing(sqlite3.connect(chat.path)) as connection, connection:
        connection.execute("UPDATE part SET data = x'7bff' WHERE data LIKE '%Lost%'")

    ((_, steps),), coverage = stored()

    assert (said(steps), coverage.bad_lines) == (["One", "Two"], 1)
