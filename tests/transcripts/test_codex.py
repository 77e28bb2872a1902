"""Codex's rollouts as steps."""

import json

import pytest
import zstandard

from tests.builders import Codex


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
