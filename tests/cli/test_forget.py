"""retro forget."""

import io
import json
import sqlite3

import pytest

from agent_retro.history import forgetting
from tests.builders import Claude

WORDS = "never bill the zeppelin account"


@pytest.fixture
def sessions(project, retro):
    built = [
        Claude(project).agent("Billed.").person(WORDS).save(),
        Claude(project, day=1).person("kept").save(),
        Claude("/srv/other").person("elsewhere").save(),
    ]
    retro("index", "--all-projects")
    return built


def texts(retro):
    result = retro("messages", "--all-projects", "--json", expect=None)
    return sorted(one["text"] for one in result.json.get("messages", []))


def stored_blobs(home, session):
    connection = sqlite3.connect(home / "retro/index.sqlite")
    query = "SELECT steps FROM pages WHERE session = ?1 UNION SELECT signals FROM signals WHERE session = ?1"
    blobs = [blob for (blob,) in connection.execute(query, (session.id,))]
    connection.close()
    return blobs


def test_a_session_leaves_no_trace_and_is_not_read_again(sessions, home, retro):
    gone = sessions[0]
    request = {"lesson": "Leave that account alone.", "evidence": [{"session": gone.id, "step": 2, "quote": WORDS}]}
    (home / "request.json").write_text(json.dumps(request))
    retro("propose", "--file", home / "request.json")
    retro("findings")
    traces = [*stored_blobs(home, gone), b"zeppelin"]

    retro("forget", gone.id[:8])
    gone.person("more").save()
    gone.fork().person("forked").save()

    assert texts(retro) == ["elsewhere", "kept"]
    left = b"".join(path.read_bytes() for path in (home / "retro").rglob("*") if path.is_file())
    assert len(traces) > 2 and not [trace for trace in traces if trace in left]
    assert gone.path.exists()


@pytest.mark.parametrize(("flag", "left"), [("--project", ["elsewhere"]), ("--everything", [])])
def test_a_project_or_everything_needs_a_yes(sessions, retro, flag, left):
    assert "--yes" in retro("forget", flag, expect=1).err
    assert len(texts(retro)) == 3

    retro("forget", flag, "--yes")

    assert texts(retro) == left


def test_everything_includes_what_was_never_read(project, retro):
    Claude("/srv/other").person("unread").save()

    retro("forget", "--everything", "--yes")

    assert texts(retro) == []


def test_what_came_through_from(sessions, home, retro):
    Claude("/srv/third").person("mailed").save(home / "mail/a.jsonl")
    retro("messages", "--from", home / "mail")

    retro("forget", "--from", home / "mail", "--yes")

    retro("messages", "--from", home / "mail", expect=3)
    assert len(texts(retro)) == 3


def test_a_forget_that_was_cut_short_is_finished_by_the_next_command(sessions, retro, monkeypatch):
    def die(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(forgetting, "erase", die)
        retro("forget", sessions[0].id, expect=130)

    assert texts(retro) == ["elsewhere", "kept"]


def test_one_unknown_name_deletes_nothing(sessions, retro):
    retro("forget", sessions[0].id, "nosuch", expect=1)

    assert len(texts(retro)) == 3


def test_at_a_terminal_it_asks_first(sessions, retro, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)

    assert "Nothing was deleted" in retro("forget", sessions[0].id, expect=1).err
    assert len(texts(retro)) == 3


def test_an_empty_history_says_that_it_was_forgotten(sessions, retro):
    retro("forget", "--project", "--yes")

    assert "forgot or excluded them: 2 transcripts" in retro("findings", expect=3).err
