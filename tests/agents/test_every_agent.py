"""What every reader has to do. A new agent joins by adding its builder to AGENTS.

Cursor has no results and OpenCode no lines, so their own files hold them to the same.
"""

import json

import pytest

from agent_retro.agents import known
from tests.agents.builders import Cursor, OpenCode, Pi, Qwen
from tests.agents.reading import only, said, stored
from tests.builders import Claude, Codex, Copilot, Gemini

AGENTS = [Claude, Codex, Copilot, Gemini, Pi, Qwen]


@pytest.fixture(params=AGENTS)
def chat(request, project):
    return request.param(project)


def work(chat):
    chat.person("Fix the cart, s'il te plaît 日本語").agent("Looking.").shell("make test", "FAIL: cart", code=2)
    return chat.edit("cart.py").refused("git push", "Not yet").shell("make test", "ok").agent("Done.").person("Thanks")


def outline(steps):
    return [(step.number, step.kind, step.text, step.status, step.exit_code, step.output) for step in steps]


def test_every_reader_has_a_builder():
    assert {builder.__name__.lower() for builder in [*AGENTS, Cursor, OpenCode]} == set(known.AGENTS)


def test_a_session_is_found_in_the_agents_own_folder_and_only_by_its_project(chat, project, tmp_path):
    type(chat)(tmp_path / "elsewhere").person("Another project").agent("Yes.").save()
    chat.person("Hello").agent("Hi.", tokens=7).wait(hours=9).person("Again").agent("Yes.", tokens=5).save()

    session, steps = only()

    assert (session.id, session.agent, session.project) == (chat.id, type(chat).__name__.lower(), project.as_posix())
    assert [(step.number, step.kind) for step in steps] == [(1, "person"), (2, "agent"), (3, "person"), (4, "agent")]
    assert session.output_tokens == 12
    assert session.attended and session.active_seconds < 600 < session.ended - session.started


def test_a_message_cites_the_line_that_holds_it(chat, retro):
    lines = chat.person("One").agent("Yes.").person("Two").save().path.read_text().split("\n")

    messages = retro("messages", "--json").json["messages"]

    assert [(message["text"], message["file"]) for message in messages] == [
        ("One", str(chat.path)),
        ("Two", str(chat.path)),
    ]
    assert all(f'"{message["text"]}"' in lines[message["line"] - 1] for message in messages)


def test_a_command_has_its_text_exit_code_and_bare_output(chat):
    chat.person("Test").shell("make lint", "clean").shell("make test", "FAIL: cart\nExit Code: 9\nend", code=2).save()

    session, (_, good, bad) = only()

    assert (good.action, good.text, good.status, good.output) == ("shell", "make lint", "ok", "clean")
    assert (bad.status, bad.exit_code, bad.output) == ("error", 2, "FAIL: cart\nExit Code: 9\nend")
    assert (session.tool_calls, session.tool_errors) == (2, 1)


def test_edits_have_their_path_and_text(chat):
    chat.person("Edit").edit("src/cart.py", "a = 1", "a = 2").write("notes.md", "Hello").save()

    session, (_, *calls) = only()

    assert [(call.action, session.relative(call.path, call.cwd), call.removed, call.added) for call in calls] == [
        ("edit", "src/cart.py", "a = 1", "a = 2"),
        ("write", "notes.md", "", "Hello"),
    ]


@pytest.mark.parametrize("reason", ["", "Use the staging branch"])
def test_a_refusal_is_one_event_and_no_error(chat, reason):
    chat.person("Ship").refused("git push", reason).save()

    session, steps = only()

    assert [step.kind for step in steps] == ["person", "call"] + ["person"] * bool(reason)
    assert (steps[1].status, steps[1].refused_by, session.tool_errors) == ("refused", "person", 0)
    assert said(steps)[1:] == [reason] * bool(reason)


def test_a_hook_refuses_and_a_person_interrupts(chat):
    chat.person("Go").blocked("git stash", "No stashing").agent("Then I will").interrupt().save()

    _, (_, call, _, last) = only()

    assert (call.status, call.refused_by, last.kind) == ("refused", "hook", "interrupt")
    assert "No stashing" in call.output


def test_a_headless_prompt_is_no_persons_but_its_calls_count(chat, project):
    type(chat)(project, headless=True).person("Review this").shell("make", "boom", code=1).save()

    session, steps = only()

    assert (steps[0].kind, session.attended, session.messages, session.tool_errors) == ("program", False, 0, 1)


def test_the_clients_own_text_is_no_persons(chat):
    chat.person("Mine").agent("Yes.").user("<system-reminder>\nNever do that again.\n</system-reminder>").save()

    assert said(only()[1]) == ["Mine"]


def test_the_same_words_twice_are_two_messages(chat):
    chat.person("again").agent("Done.").person("again").agent("Done.").save()

    assert [step.text for step in only()[1]] == ["again", "Done.", "again", "Done."]


def test_a_copy_under_any_name_is_the_same_session(chat, tmp_path):
    work(chat).save(tmp_path / "kept/a.jsonl")
    expected = outline(only(tmp_path / "kept")[1])

    chat.save(tmp_path / "kept/rollout-of-another-agent.txt")

    assert outline(only(tmp_path / "kept")[1]) == expected


@pytest.mark.parametrize("builder", [builder for builder in AGENTS if hasattr(builder, "fork")])
def test_a_fork_adds_only_what_is_new(builder, project):
    first = builder(project).person("One").shell("make", "boom", code=1).refused("git push").save()
    first.fork().person("Two").save()

    session, steps = only()

    assert (session.id, said(steps), session.tool_errors) == (first.id, ["One", "Two"], 1)
    assert [step.kind for step in steps] == ["person", "call", "call", "person"]


@pytest.mark.parametrize("builder", [builder for builder in AGENTS if hasattr(builder, "subagent")])
def test_a_sub_agent_is_a_thread_of_its_session(builder, project):
    chat = builder(project).person("Look")
    chat.subagent("Find the cart", kind="Explore").shell("ls nope", "No such file", code=2)
    chat.save()

    session, steps = only()

    _, thread = session.threads
    assert (thread.kind, thread.agent_type, thread.parent_step, thread.errors) == ("subagent", "Explore", 2, 1)
    assert said(steps) == ["Look"]


@pytest.mark.parametrize("builder", [builder for builder in AGENTS if hasattr(builder, "skill")])
def test_a_skill_is_a_call_and_its_body(builder, project):
    builder(project).person("Ship").skill("release", body="Tag it.").save()

    _, (_, call, body) = only()

    assert (call.action, call.name, body.kind, body.tag, body.name) == (
        "skill",
        "release",
        "notice",
        "skill",
        "release",
    )
    assert "Tag it." in body.text


def test_reading_piece_by_piece_gives_what_reading_at_once_does(chat, retro, monkeypatch, tmp_path):
    content = work(chat).save().path.read_bytes()
    whole, expected = only()
    monkeypatch.setenv("RETRO_HOME", str(tmp_path / "second"))

    for end in [*range(0, len(content), len(content) // 17), len(content)]:
        chat.path.write_bytes(content[:end])
        found, coverage = stored()

    ((session, steps),) = found
    assert outline(steps) == outline(expected)
    assert (session.output_tokens, session.tool_errors, coverage.bad_lines) == (whole.output_tokens, 1, 0)


@pytest.mark.parametrize("builder", [Codex, Gemini])
def test_a_copy_does_not_repeat_a_rewind(builder, project):
    chat = builder(project).person("Wrong")
    if builder is Codex:
        chat.event("thread_rolled_back", num_turns=1)
    else:
        chat.agent("Yes.").raw({"$rewindTo": chat.records[-2]["id"]})
    chat.person("Right").save().save(chat.path.with_name("copy.jsonl"))

    assert said(step for step in only()[1] if step.abandoned) == ["Wrong"]


def test_a_session_outlives_its_transcript(chat):
    work(chat).save()
    expected = outline(only()[1])

    chat.path.unlink()

    assert outline(only()[1]) == expected


RESAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "no last line feed": lambda text: text.rstrip().encode(),
    "two values on a line": lambda text: text.replace("\n", "", 3).encode(),
}


@pytest.mark.parametrize("form", RESAVED)
def test_a_file_saved_another_way_reads_the_same(chat, form, monkeypatch, tmp_path):
    work(chat).save()
    expected = outline(only()[1])
    monkeypatch.setenv("RETRO_HOME", str(tmp_path / "second"))

    chat.path.write_bytes(
        RESAVED[form]("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in chat.records))
    )

    ((_, steps),), coverage = stored()
    assert (outline(steps), coverage.bad_lines) == (expected, 0)


def test_damage_is_counted_and_the_rest_is_read(chat):
    chat.person("Before\u2028it").raw(b'{"type": "us').raw(b"\xff\xfe\x00junk").raw(b"[" * 100_000)
    chat.person("Half \ud83d a pair").person("After").save()

    ((_, steps),), coverage = stored()

    assert said(steps) == ["Before\u2028it", "Half \ufffd a pair", "After"]
    assert coverage.bad_lines == 3


def test_a_damaged_first_line_costs_only_that_line(chat):
    chat.person("Lost, perhaps").agent("Yes.").person("Kept").records[0] = b'{"cut off'

    ((_, steps),), coverage = stored(chat.save().path)

    assert (said(steps)[-1], coverage.bad_lines) == ("Kept", 1)


def renamed(record):
    return {**record, "type": f"v2/{record['type']}"}


def test_one_unknown_record_is_counted_without_alarm(chat):
    work(chat).raw(renamed(chat.records[-1])).save()

    _, coverage = stored()

    assert (coverage.unknown_records, coverage.drifted) == (1, [])


def test_a_format_that_has_drifted_is_reported(chat, retro):
    known = len(chat.person("Hello").agent("Hi.").records)
    work(work(chat))
    chat.records[known:] = [renamed(record) for record in chat.records[known:] if "type" in record]
    chat.save()

    result = retro("sessions")

    assert "unknown format" in result.out + result.err
    assert retro("sessions", "--json").json["coverage"]["drifted"] == [str(chat.path)]


def test_a_file_that_is_all_unknown_is_not_a_quiet_week(chat, retro):
    opening = len(chat.records)
    work(chat)
    chat.records[opening:] = [renamed(record) for record in chat.records[opening:] if "type" in record]
    chat.save()

    result = retro("sessions", expect=3)

    assert "unknown format" in result.err or "no conversation in a known format" in result.err
