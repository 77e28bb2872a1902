import pytest

from tests.agents.reading import only, said
from tests.builders import Copilot


@pytest.fixture
def chat(project):
    return Copilot(project).person("Go")


def test_its_home_can_be_moved(chat, tmp_path, monkeypatch):
    monkeypatch.setenv("COPILOT_HOME", str(tmp_path / "moved"))
    chat.save(tmp_path / "moved/session-state/a/events.jsonl")

    assert only()[0].id == chat.id


def test_only_what_was_typed_is_a_persons(chat):
    chat.user("Not on main", delivery="steering").user("Keep going", isAutopilotContinuation=True)
    chat.user("Check the build", source="schedule-1").user("Tools changed", source="system")
    chat.call("ask_user", {"question": "Which?"}, "User responded: The blue one")
    chat.call("ask_user", {"question": "Which?"}, "User selected: Red")
    chat.call("ask_user", {"question": "Which?"}, "User responded: The user is not available to respond.").save()

    people = [(step.text, step.tag) for step in only()[1] if step.kind == "person"]

    assert people == [("Go", "typed"), ("Not on main", "queued"), ("The blue one", "answer")]


def test_a_session_resumed_at_the_terminal_is_attended_from_there_on(project):
    chat = Copilot(project, headless=True).person("By a script").agent("Done.")
    chat.headless = chat.instructed = False
    chat.person("By hand").save()

    assert said(only()[1]) == ["By hand"]


def test_a_slash_command_comes_before_its_skill(chat, project):
    chat.slash("ship", "now", body="Tag it.").save()

    _, (_, typed, body) = only()

    assert (typed.kind, typed.tag, typed.name, typed.text) == ("person", "command", "ship", "/ship now")
    assert (body.tag, body.text, body.path) == ("skill", "Tag it.", f"{project.as_posix()}/.github/skills/ship")


def test_a_background_command_gets_the_result_of_its_later_read(chat):
    chat.call("bash", {"command": "make test"}, "<command started in background with shellId: s1>")
    chat.call("read_bash", {"shellId": "s1"}, "FAIL: cart\n<exited with exit code 3>").save()

    _, (_, call) = only()

    assert (call.text, call.status, call.exit_code, call.output) == ("make test", "error", 3, "FAIL: cart")


def test_rules_and_absent_people_refuse_too(chat):
    chat.call("bash", {"command": "a"}, "Permission was denied due to the following rules", error=True, code="denied")
    chat.call("bash", {"command": "b"}, None)
    unanswered = {"kind": "denied-no-approval-rule-and-could-not-request-from-user"}
    chat.event("permission.completed", toolCallId=chat.last_call, result=unanswered)
    chat.result("Permission denied", error=True, code="denied").save()

    assert [step.refused_by for step in only()[1][1:]] == ["rule", "nobody"]


def test_stopping_a_running_command_interrupts_it(chat):
    chat.call("bash", {"command": "sleep 99"}, None).interrupt().save()

    assert [(step.kind, step.status) for step in only()[1][1:]] == [("call", "interrupted"), ("interrupt", "")]


def test_a_patch_is_one_call_with_a_step_for_each_file(chat):
    chat.call("apply_patch", "*** Begin Patch\n*** Add File: a\n+1\n*** Update File: b\n-2\n+3\n*** End Patch").save()

    session, (_, *steps) = only()

    assert [(step.path, step.added, step.status) for step in steps] == [("a", "1", "ok"), ("b", "3", "ok")]
    assert session.tool_calls == 1


def test_tokens_count_once_where_they_have_records_of_their_own(chat):
    usage = {"model": "m", "inputTokens": 400, "cacheReadTokens": 300, "outputTokens": 42}
    chat.event("session.usage_record", usage=usage).agent("Done.", tokens=42).save()

    session, steps = only()

    assert [(usage.input_tokens, usage.cached_tokens, usage.output_tokens) for usage in session.usage] == [
        (100, 300, 42)
    ]
    assert steps[-1].tokens == 42


def test_loaded_instructions_and_failing_hooks_are_notices(chat):
    loaded = "<system_reminder>\nCustom instructions from web/AGENTS.md. Apply these:\n\na &lt; b\n</system_reminder>"
    chat.user(loaded, source="instruction-discovery")
    failure = {"message": "Error: Hook command failed with code 1\nStderr: \x1b[31msh: not found\x1b[0m\r\n"}
    chat.event("hook.end", hookType="postToolUse", success=False, error=failure).save()

    assert [(step.tag, step.path or step.name, step.text) for step in only()[1][1:]] == [
        ("instructions", "web/AGENTS.md", "a < b"),
        ("hook", "postToolUse", "sh: not found"),
    ]


def test_turns_that_a_rewind_cuts_out_are_abandoned(project):
    chat = Copilot(project).person("One").agent("Yes.").person("Wrong").agent("Done.").save()
    only()
    del chat.records[-2:]
    chat.event("session.info", infoType="rewind").person("Right").save().save(chat.path.with_name("copy.jsonl"))

    assert [step.text for step in only()[1] if step.abandoned] == ["Wrong", "Done."]


def test_a_skills_second_use_has_the_body_of_the_first(project):
    chat = Copilot(project).person("Ship").skill("release", body="Tag it.").save()
    only()
    chat.event("skill.invoked_ref", name="release", path="/s/release/SKILL.md", trigger="agent-invoked").save()

    assert [step.text for step in only()[1] if step.tag == "skill"] == ["Tag it.", "Tag it."]
