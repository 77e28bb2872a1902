"""No secret gets past the door: not into the index, its WAL, an event log, a file that retro writes, or its output."""

import contextlib
import json
import os
import sqlite3

import pytest
import zstandard

from agent_retro.agents import excerpt
from agent_retro.base.events import read_events
from agent_retro.base.redaction import LONGEST_END
from agent_retro.history.database import index_file
from tests.builders import Claude, Codex, Copilot, Gemini
from tests.fake_secrets import PLACES, TOKENS, escaped, placed, private_key, token
from tests.hooks.client import Hooks

ZSTANDARD_FRAME = b"\x28\xb5\x2f\xfd"
CANARY = "canary-in-the-open"
PIECE = 12


def readable(content):
    """The bytes, and whatever lies compressed anywhere in them, freed pages included."""
    yield content
    start = content.find(ZSTANDARD_FRAME)
    while start >= 0:
        with contextlib.suppress(zstandard.ZstdError):
            yield zstandard.ZstdDecompressor().decompressobj().decompress(content[start : start + (1 << 20)])
        start = content.find(ZSTANDARD_FRAME, start + 1)


def everything_in(*folders):
    contents = [file.read_bytes() for folder in folders for file in folder.rglob("*") if file.is_file()]
    # A long record lies in several pages of the file, and is whole only when SQLite hands it out.
    with contextlib.closing(sqlite3.connect(index_file())) as index:
        for (table,) in index.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            contents += [cell for row in index.execute(f"SELECT * FROM {table}") for cell in row if type(cell) is bytes]
    return b"\n".join(piece for content in contents for piece in readable(content)).decode("utf-8", "replace")


def leaked(secrets, text):
    """Those of which the start or the end is in the text. The first characters may be a provider's public prefix."""
    starts = (min(14, max(0, len(secret) - PIECE)) for secret in secrets)
    return [
        made for made, at in zip(secrets, starts, strict=True) if made[at : at + PIECE] in text or made[-PIECE:] in text
    ]


def straddling(secret, limit):
    """Texts in which the secret lies across the end of the kept start, and across the start of the kept end."""
    filler = "word " * (limit // 2)
    for kept in (limit, limit - limit // 3):
        yield f"{filler[: kept - 30]} {secret} {filler}"
    yield f"{filler} {secret} {filler[: limit // 3 - 20]}"


@pytest.fixture
def watched(project, retro):
    """An idle reader keeps the WAL from being folded into the index and removed."""
    Claude(project).person("Hello").save()
    retro("index")
    with contextlib.closing(sqlite3.connect(index_file())) as reader:
        reader.execute("SELECT count(*) FROM sessions").fetchall()
        yield


def test_no_secret_is_stored_or_shown(project, home, retro, watched, tmp_path):
    cut, key = token("github", "cut"), private_key()
    texts = [f"use {token(kind)}" for kind in TOKENS] + [placed(place)[0] for place in PLACES] + ["\n".join(key)]
    secrets = [*map(token, TOKENS), *(placed(place)[1] for place in PLACES), *key[1:-1], cut]
    everything = "\n".join([CANARY, *texts])
    chats = [builder(project, day=day) for day, builder in enumerate((Claude, Codex, Copilot, Gemini))]
    for chat in chats:
        chat.person("Deploy").agent("Done.").person(f"No, never print {cut} again. That is wrong.").person(everything)
        for start in range(0, len(texts), 20):
            text = "\n".join(texts[start : start + 20])
            chat.agent(text).shell(text, escaped(text), code=1).write(".env", text).call(
                "mcp__vault", {"a": text}, text
            )
        chat.shell(f"deploy --key {cut}", f"error: {cut} was refused", code=1).refused(f"echo {cut}", f"Not {cut}")
        chat.edit(f"{cut}.txt", cut, cut).save()
    cuts = Claude(project, day=5, fields={"gitBranch": cut})
    Codex(project, day=6, meta={"git": {"repository_url": f"https://ci:{cut}@example.com/a"}}).person("Hi").save()
    cuts.subagent(f"{'a ' * 85}{cut}")
    for limit, add in [
        (excerpt.MAX_TEXT["person"], cuts.person),
        (excerpt.MAX_TEXT["agent"], cuts.agent),
        (excerpt.MAX_COMMAND, cuts.shell),
        (excerpt.MAX_ADDED, lambda text: cuts.write("a", text)),
        (excerpt.MAX_REMOVED, lambda text: cuts.edit("a", text)),
        (200, lambda text: cuts.call("Grep", {"pattern": "a"}, text)),
        (600, lambda text: cuts.call("mcp__vault", {}, text)),
        (1200, lambda text: cuts.shell("make", text * 3)),
    ]:
        for text in straddling(cut, limit):
            add(text)
    cuts.shell("make", f"{'a ' * 2000}\nerror: {'b ' * 100}{cut}\n{'c ' * 2000}", code=1)
    cuts.shell("make", f"{'a ' * (LONGEST_END // 2 - 15)}error {cut} {'c ' * LONGEST_END}{cut} error{' d' * 124_985}")
    cuts.raw({"type": "custom-title", "customTitle": cut}).raw(
        {"type": "queue-operation", "operation": "enqueue", "content": f"Still waiting with {cut}"}
    ).save()
    hooks = Hooks(project, chats[0].id)
    for text in [*texts, *(f"{'a' * length} {cut}" for length in range(50, 1000, 25))]:
        hooks.prompt(text).shell(f"echo {text}", f"error: {text}", failed=True)
    hooks.work().stop()
    (tmp_path / "pasted.txt").write_text(f"User: {everything}\nAssistant: Yes.")
    written = tmp_path / "written"
    written.mkdir()
    commands = [
        *([name] for name in ("findings", "digest", "sessions", "messages", "skills", "lessons", "batch", "doctor")),
        *([name, chat.id] for name in ("show", "inspect") for chat in (*chats, cuts)),
        ["search", "use"],
        ["findings", "--judge-preview"],
        ["messages", "--from", tmp_path / "pasted.txt"],
        ["guard", "replay", "--command", "deploy"],
        ["report", "--out", written / "report.html"],
        ["export", "--out", written / "bundle.jsonl"],
        ["export", "--full", "--out", written / "full.jsonl"],
        ["finish"],
    ]

    results = [retro(*command, *form, expect=None) for command in commands for form in ([], ["--json"])]

    assert [result for result in results if result.code > 1] == []
    shown = "".join(result.out + result.err for result in results)
    assert os.path.getsize(f"{index_file()}-wal") > 0
    kept = everything_in(home / "retro", written, project / ".retro")
    assert CANARY in shown and CANARY in kept and "[redacted:github]" in kept
    assert leaked(secrets, everything) == secrets[:-1]
    assert leaked(secrets, shown) == leaked(secrets, kept) == []


def test_a_new_pattern_also_cleans_what_is_stored(project, home, retro):
    badge = "ACME-493817265"
    chat = Claude(project).person(f"No, use {badge}").shell(f"login {badge}", f"error: {badge}", code=1)
    chat.skill(badge).save()
    hooks = Hooks(project, chat.id).shell(f"login {badge}", "error", failed=True).shell(f"echo {badge}{'0' * 9} now")
    hooks.work().stop()
    retro("findings")
    retro("batch")
    evidence = [{"session": chat.id, "step": 1, "quote": f"use {badge}"}]
    (home / "request.json").write_text(json.dumps({"lesson": "Log in with your badge.", "evidence": evidence}))
    retro("propose", "--file", home / "request.json")
    retro("inspect", chat.id, "--note", json.dumps({"kind": "went well", "steps": [2], "text": f"Tried {badge}."}))
    assert all(badge in everything_in(home / "retro" / name) for name in ("batches", "projects", "studies"))
    chat.path.unlink()

    (home / "retro/settings.toml").write_text("[privacy]\npatterns = ['ACME-\\d+']\n")
    retro("index")

    assert badge not in everything_in(home / "retro")
    assert "No, use [redacted:custom]" in retro("messages").out
    assert [event["command"] for event in read_events(chat.id) if "command" in event] == [
        "?",
        "echo [redacted:custom] now",
    ]
