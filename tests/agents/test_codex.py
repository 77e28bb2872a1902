"""Codex's rollouts as steps."""

import json

import pytest
import zstandard

from tests.agents.reading import only
from tests.builders import Claude, Codex


def steps(retro, transcript):
    return retro("show", transcript.id, "--json").json["steps"]


def texts(retro):
    return [message["text"] for message in retro("messages", "--json").json["messages"]]


def only_session(retro):
    (session,) = retro("sessions", "--json").json["sessions"]
    return session


def test_what_is_written_as_item_and_event_counts_once(project, retro):
    session = Codex(project).user("<environment_context><cwd>/x</cwd></environment_context>")
    session.person("Fix it").agent("Fixed.").person("Fix it").agent("Fixed.").save()

    assert [step["text"] for step in steps(retro, session)] == ["Fix it", "Fixed."] * 2


def test_the_oldest_rollout_has_bare_items(project, retro):
    session = Codex(project)
    context = f"<environment_context><cwd>{project}</cwd></environment_context>"
    output = json.dumps({"output": "no rule", "metadata": {"exit_code": 2}})
    session.records = [
        {"id": session.id, "timestamp": session.tick(), "instructions": None},
        {"record_type": "state"},
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": context}]},
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Build"}]},
        {"type": "function_call", "name": "shell", "call_id": "c", "arguments": '{"command": ["bash", "-lc", "make"]}'},
        {"type": "function_call_output", "call_id": "c", "output": output},
    ]
    session.save()

    prompt, call = steps(retro, session)

    assert (prompt["text"], call["text"], call["exit_code"], call["output"]) == ("Build", "make", 2, "no rule")


def test_the_current_rollout_reports_calls_as_items(project, retro):
    session = Codex(project, meta={"history_mode": "paginated"})
    session.event("item_completed", item={"type": "UserMessage", "content": [{"type": "text", "text": "Build"}]})
    session.item("custom_tool_call", name="exec", call_id="c", input='await tools.exec_command({cmd: "make"})')
    done = {"id": "e", "command": ["bash", "-lc", "make"], "exit_code": 2, "aggregated_output": "no rule"}
    session.event("item_completed", item={"type": "CommandExecution", **done})
    session.item("custom_tool_call_output", call_id="c", output="Script completed\nOutput:\nno rule").save()

    assert [(step["text"], step["status"]) for step in steps(retro, session)] == [("Build", ""), ("make", "error")]


def test_a_fork_repeats_its_parent_under_new_times_and_counts_once(project, retro):
    session = Codex(project).person("Use tabs").shell("make", "boom", code=1).agent("Done.", tokens=30).save()
    session.fork().person("Now spaces").agent("Done.", tokens=5).save()

    listed = only_session(retro)

    assert (listed["tool_calls"], listed["output_tokens"]) == (1, 35)
    assert texts(retro) == ["Use tabs", "Now spaces"]


@pytest.mark.parametrize("role", [{"other": "guardian"}, "review"])
def test_a_reviewing_thread_is_no_person(project, retro, role):
    session = Codex(project).person("Ship it").save()
    meta = {"source": {"subagent": role}, "parent_thread_id": session.id}
    Codex(project, day=1, meta=meta).person("No, this is wrong: review the change").agent("Fine.").save()

    assert only_session(retro)["id"] == session.id
    assert texts(retro) == ["Ship it"]


def test_codex_exec_is_a_program(project, retro):
    Codex(project, headless=True).person("Never use tabs").shell("make", "boom", code=1).save()

    assert texts(retro) == []
    assert only_session(retro)["tool_errors"] == 1


def test_a_call_blocked_by_a_hook_is_a_refusal(project, retro):
    session = Codex(project).blocked("git push", "not on main").save()

    (call,) = steps(retro, session)

    assert (call["status"], call["refused_by"], call["exit_code"]) == ("refused", "hook", None)


def test_a_long_command_gets_the_result_of_the_call_that_waits_for_it(project, retro):
    session = Codex(project).call("exec_command", {"cmd": "make"}, "Process running with session ID 7\nOutput:\none\n")
    session.call("write_stdin", {"session_id": 7}, "Process exited with code 1\nOutput:\ntwo").save()

    (call,) = steps(retro, session)

    assert (call["status"], call["output"]) == ("error", "one\ntwo")


def test_a_patch_of_two_files_is_one_call(project, retro):
    patch = "*** Begin Patch\n*** Add File: a.py\n+one\n*** Update File: b.py\n-two\n+three\n*** End Patch"
    session = Codex(project).call("apply_patch", {"input": patch}, "Success.").save()

    assert [(step["path"], step["added"]) for step in steps(retro, session)] == [("a.py", "one"), ("b.py", "three")]
    assert only_session(retro)["tool_calls"] == 1


def test_a_rollback_marks_the_turn_that_it_left(project, retro):
    session = Codex(project).person("One").person("Two").event("thread_rolled_back", num_turns=1).person("Two").save()

    assert [step["abandoned"] for step in steps(retro, session)] == [False, True, False]


def test_an_archived_and_compressed_rollout_is_the_same_session(project, home, retro):
    session = Codex(project).person("Fix it").shell("make").agent("Fixed.").save()
    before = steps(retro, session)
    archived = home / ".codex/archived_sessions" / f"{session.path.name}.zst"
    archived.parent.mkdir()
    archived.write_bytes(zstandard.compress(session.path.read_bytes()))
    session.path.unlink()

    assert steps(retro, session) == [{**step, "file": str(archived)} for step in before]
    assert only_session(retro)["output_tokens"] == 10


def cell(session, script, *items, output="Script completed\nOutput:\n"):
    session.last_call = f"call_{len(session.records)}"
    session.item("custom_tool_call", name="exec", input=script, call_id=session.last_call)
    for item in items:
        session.event("item_completed", item={"id": f"exec-{len(session.records)}", **item})
    return session.result(output)


def ran(command, code=0, **fields):
    return {"type": "CommandExecution", "command": ["bash", "-lc", command], "exit_code": code, **fields}


def calls_of(session):
    session.save()
    return [(step.tool, step.status, step.tag) for step in only()[1] if step.kind == "call"]


@pytest.fixture
def paginated(project):
    return Codex(project, meta={"history_mode": "paginated"}).person("Go")


def test_each_call_in_a_cell_is_a_step_with_its_own_result(paginated):
    script = """await tools.exec_command({cmd: "ls"}); await tools.mcp__my_db__query({sql: "x"});
        await tools.exec_command({cmd: "curl x", sandbox_permissions: "require_escalated"})
        await tools.view_image({})"""
    failed = {"type": "McpToolCall", "server": "my-db", "tool": "query", "result": {"isError": True}}

    assert calls_of(cell(paginated, script, ran("ls"), failed, ran("curl x", 6))) == [
        ("exec_command", "ok", ""),
        ("mcp__my-db__query", "error", ""),
        ("exec_command", "error", "unsandboxed"),
        ("view_image", "ok", ""),
    ]


def test_a_command_that_a_hook_blocks_later_in_a_cell_is_kept(paginated):
    script = 'await tools.exec_command({cmd: "ls"}); await tools.exec_command({cmd: "git stash"})'
    cell(paginated, script, ran("ls"), output="Script failed\nOutput:\nCommand blocked by PreToolUse hook: No")

    assert [status for _, status, _ in calls_of(paginated)] == ["ok", "refused"]


def test_a_command_that_outlives_its_cell_is_one_call(paginated):
    cell(paginated, 'await tools.exec_command({cmd: "make"})')
    cell(paginated, "await tools.write_stdin({session_id: 4})", ran("make", 2))

    assert calls_of(paginated) == [("exec_command", "error", "")]


def test_an_older_failed_mcp_call_is_an_error(project):
    session = Codex(project).person("Go").call("search", {}, None)
    session.event("mcp_tool_call_end", call_id=session.last_call, result={"Err": "no such table"}).result("no table")

    assert calls_of(session) == [("search", "error", "")]


def test_the_persons_own_command_is_one_notice(paginated):
    paginated.event("item_completed", item=ran("make", 2, id="own", source="user_shell"))
    paginated.user("<user_shell_command><command>make</command></user_shell_command>").save()

    assert [(step.kind, step.tag, step.text) for step in only()[1][1:]] == [("notice", "shell", "make")]


def test_a_rewind_into_a_new_file_abandons_the_rest_of_the_old_one(project, paginated):
    def save(session, first):
        session.records = [{**record, "ordinal": n} for n, record in enumerate(session.records, first)]
        return session.save(paginated.default_path().with_name(f"rollout-{first}.jsonl"))

    kept = len(paginated.agent("Yes.").records)
    save(paginated.person("Wrong").agent("Done."), 0)
    only()
    base = {"thread_id": paginated.id, "end_ordinal_exclusive": kept}
    again = save(
        Codex(project, id=paginated.id, start=paginated.now, meta={"history_base": base}).person("Right"), kept
    )
    again.save(again.path.with_name("copy.jsonl"))

    assert [step.text for step in only()[1] if not step.abandoned] == ["Go", "Yes.", "Right"]


def test_its_title_is_the_last_name_in_the_index(home, paginated):
    names = (json.dumps({"id": paginated.save().id, "thread_name": name}) for name in ("Old", "New"))
    (home / ".codex/session_index.jsonl").write_text("\n".join(names))

    assert only()[0].title == "New"


@pytest.mark.parametrize("original_is", ["there", "only indexed", "lost"])
def test_an_imported_session_counts_once(original_is, project, home, retro):
    original = Claude(project).person("Use pnpm").save()
    if original_is == "only indexed":
        only()
    if original_is != "there":
        original.path.unlink()
    copy = Codex(project, day=1).event("task_started", turn_id="external-import-turn-1")
    copy.event("user_message", message="Use pnpm").person("Go on").save()
    record = {"source_path": str(original.path), "imported_thread_id": copy.id}
    (home / ".codex/external_agent_session_imports.json").write_text(json.dumps({"records": [record]}))

    assert sorted(texts(retro)) == ["Go on", "Use pnpm"]
