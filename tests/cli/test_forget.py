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
    return sorted(message["text"] for message in result.json.get("messages", []))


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


def holding(home, word):
    return [path.name for path in (home / "retro").rglob("*") if path.is_file() and word.encode() in path.read_bytes()]


@pytest.fixture
def drafted(project, home, retro):
    """Two sessions; a proposal on the first alone, one on both that repeats the first, and one that does not."""
    said = ["No, use pnpm for the Zebrafish client.", "No, install packages with pnpm, always."]
    chats = [Claude(project, day=day).agent("Added.").person(words).save() for day, words in enumerate(said)]
    cited = [{"session": chat.id, "step": 2, "quote": words} for chat, words in zip(chats, said, strict=True)]
    ids = []
    for lesson, evidence in [
        ("Keep the lock file tidy.", cited[:1]),
        ("Zebrafish takes pnpm.", cited),
        ("Always install packages with pnpm.", cited),
    ]:
        (home / "request.json").write_text(json.dumps({"lesson": lesson, "evidence": evidence}))
        ids.append(retro("propose", "--file", home / "request.json", "--json").json["id"])
    retro("finish")
    assert len(holding(home, "Zebrafish")) >= 4
    return chats, ids


def waiting(retro):
    return [proposal["id"] for proposal in retro("review", "--list", "--json").json["proposals"]]


def test_proposals_and_reports_lose_the_words_of_a_forgotten_session(drafted, home, retro):
    chats, ids = drafted

    told = retro("forget", chats[0].id).out

    assert holding(home, "Zebrafish") == []
    assert waiting(retro) == ids[2:] and all(f"{name} was drafted" in told for name in ids[:2])
    assert "Always install packages" in next(home.rglob("retrospectives/*.md")).read_text()


def test_an_applied_proposal_keeps_what_undo_needs_and_its_file_is_named(drafted, project, home, retro):
    retro("apply", drafted[1][2])
    (written,) = [path for path in project.glob("*.md") if "pnpm" in path.read_text()]

    assert written.name in retro("forget", "--project", "--yes").out

    assert holding(home, "Zebrafish") == [] and "pnpm" in written.read_text()
    retro("undo", drafted[1][2])
    assert not written.exists()


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_the_messages_in_a_lessons_record_are_not_kept_for_undo(project, home, retro, ending):
    for day, words in enumerate(
        ["No, use pnpm for Zebrafish, never npm.", "Use pnpm, not npm.", "Again: use pnpm, not npm."]
    ):
        Claude(project, day=day).person("Add a library.").shell("npm install x").person(words).save()
    (finding,) = [found for found in retro("findings", "--json").json["findings"] if "pnpm" in found["title"]]
    name = retro("propose", finding["id"], "--lesson", "Use pnpm.", "--target", "instructions", "--json").json["id"]
    retro("apply", name)
    record = project / f".retro/lessons/{name}.toml"
    record.write_bytes(record.read_bytes().replace(b"\n", ending))

    retro("forget", "--everything", "--yes")

    assert holding(home, "Zebrafish") == []
    retro("undo", name)
    assert not record.exists()


def test_retention_reaches_every_store(drafted, home, retro):
    note = {"kind": "went well", "steps": [2], "text": "It named Zebrafish."}
    retro("inspect", drafted[0][0].id, "--note", json.dumps(note))
    (home / "retro/settings.toml").write_text("[history]\nretention_days = 1\n")

    retro("index")

    assert holding(home, "Zebrafish") == [] and not list(home.rglob("studies/*.jsonl"))


def test_a_damaged_proposal_is_named_and_stops_nothing(drafted, home, retro):
    damaged = next(home.rglob(f"{drafted[1][0]}.json"))
    damaged.write_text(damaged.read_text()[:-9])

    assert str(damaged) in retro("forget", "--everything", "--yes").out
    assert holding(home, "Zebrafish") == [damaged.name]


def test_everything_takes_the_damaged_copies_too(sessions, home, retro):
    (copy := home / "retro/index.sqlite.damaged-1").write_text(WORDS)

    assert str(copy) in retro("forget", sessions[1].id).out
    retro("forget", "--everything", "--yes")

    assert not copy.exists()
