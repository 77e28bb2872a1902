"""Claude Code's transcripts as steps."""

import json

import pytest

from tests.builders import REFUSAL, Claude


def said(retro):
    return [(message["via"], message["text"]) for message in retro("messages", "--json").json["messages"]]


def steps(retro, transcript):
    return retro("show", transcript.id, "--json").json["steps"]


def only_session(retro):
    (session,) = retro("sessions", "--json").json["sessions"]
    return session


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("<system-reminder>Never mention this.</system-reminder>", {}),
        ("Base directory for this skill: /skills/ship\n\nAlways tag first.", {"isMeta": True}),
        ("Anything at all", {"isMeta": True}),
        ("<task-notification><status>failed</status></task-notification>", {}),
        ('{"task_id": "b1", "status": "failed"}', {}),
        ("The build is done", {"origin": {"kind": "task-notification"}}),
        ("Summary of the work so far", {"isCompactSummary": True}),
        ("This session is being continued from a previous conversation. No, wrong.", {}),
        ("Implement the following plan:\n\n# Never use tabs", {}),
        ("Stop hook feedback:\n[lint.sh]: do not stop yet", {}),
        ("<local-command-stdout>Set the model</local-command-stdout>", {}),
        ("<command-name>/clear</command-name>", {}),
        ("<bash-input>ls</bash-input>", {}),
        ('<teammate-message teammate_id="a">No, redo it</teammate-message>', {}),
        ("Check the queue again", {"isMeta": True, "promptSource": "system"}),
    ],
)
def test_the_clients_text_is_nobodys_message(project, retro, text, fields):
    Claude(project).person("Start").agent("Started.").user(text, **fields).save()

    assert said(retro) == [("typed", "Start")]


@pytest.mark.parametrize(
    "text",
    ["Stop hook is too slow, please look at it", "<div>why is this red?</div>", '{"port": 80}', "/etc/hosts is wrong"],
)
def test_a_persons_text_that_resembles_the_clients_is_kept(project, retro, text):
    Claude(project).person(text).save()

    assert said(retro) == [("typed", text)]


def test_a_reminder_is_cut_from_the_message_that_carries_it(project, retro):
    Claude(project).person("<system-reminder>Be brief.</system-reminder>\nRename the cart").save()

    assert said(retro) == [("typed", "Rename the cart")]


def test_the_reason_for_a_refusal_is_a_message_in_its_place(project, retro):
    session = Claude(project).person("Tidy up").refused("rm -r build", "keep the build folder").agent("Kept.").save()

    _, call, reason, _ = steps(retro, session)

    assert (call["status"], call["refused_by"]) == ("refused", "person")
    assert (reason["kind"], reason["text"], reason["line"]) == ("person", "keep the build folder", 3)


def test_an_interrupt_straight_after_a_refusal_is_the_same_event(project, retro):
    session = Claude(project).person("Go").refused("git push").person("Wait").agent("Well").interrupt().save()

    assert [step["kind"] for step in steps(retro, session)] == ["person", "call", "person", "agent", "interrupt"]


def test_nobody_rejects_a_call_in_a_headless_run(project, retro):
    session = Claude(project, headless=True).person("No, never push")
    session.call("Bash", {"command": "git push"}, REFUSAL, error=True, toolDenialKind="user-rejected").save()

    prompt, call = steps(retro, session)

    assert (prompt["kind"], call["refused_by"]) == ("program", "nobody")
    assert not only_session(retro)["attended"]


@pytest.mark.parametrize(
    ("output", "refuser"),
    [
        ("PreToolUse:Bash hook error: [check.sh]: not on main", "hook"),
        ("Permission to use Bash with command git push has been denied.", "rule"),
        ("Exit code 1\nPermission to use this key was denied", ""),
    ],
)
def test_who_refused(project, retro, output, refuser):
    session = Claude(project).call("Bash", {"command": "git push"}, output, error=True).save()

    assert steps(retro, session)[0]["refused_by"] == refuser


@pytest.mark.parametrize("delivery", ["attachment", "user", "none"])
def test_a_message_typed_mid_turn_counts_once(project, retro, delivery):
    session = Claude(project).person("Build it").call("Bash", {"command": "make"}, None)
    session.raw({"type": "queue-operation", "operation": "enqueue", "content": "use -j4", "timestamp": session.tick()})
    session.result("built")
    session.raw({"type": "queue-operation", "operation": "dequeue" if delivery == "user" else "remove"})
    if delivery == "attachment":
        session.attachment("queued_command", prompt="use -j4", commandMode="prompt")
    elif delivery == "user":
        session.person("use -j4")
    session.agent("Done.").save()

    assert [step["text"] for step in steps(retro, session)] == ["Build it", "make", "use -j4", "Done."]


def test_a_queued_task_notice_is_no_message(project, retro):
    session = Claude(project).person("Build it")
    notice = "<task-notification><status>failed</status></task-notification>"
    session.raw({"type": "queue-operation", "operation": "enqueue", "content": notice})
    session.attachment("queued_command", prompt="The job has ended", commandMode="task-notification").save()

    assert said(retro) == [("typed", "Build it")]


def test_only_a_typed_answer_is_a_message(project, retro):
    questions = [{"question": name, "options": [{"label": "Postgres"}]} for name in ("Which?", "And for tests?")]
    result = {"questions": questions, "answers": {"Which?": "Postgres", "And for tests?": "always a real server"}}
    Claude(project).call("AskUserQuestion", {"questions": questions}, "Answered.", toolUseResult=result).save()

    assert said(retro) == [("answer", "always a real server")]


def test_usage_counts_once_for_each_reply_at_its_largest(project, retro):
    session = Claude(project).agent("One", reply="m1", tokens=2).agent("Two", reply="m1", tokens=90)
    session.agent("Three", reply="m2", tokens=10).save()

    listed = only_session(retro)

    assert (listed["output_tokens"], listed["input_tokens"]) == (100, 200)


@pytest.mark.parametrize("layouts", [["folder"], ["beside"], ["progress"], ["folder", "progress"], ["inline"]])
def test_a_subagents_work_is_part_of_its_session_once(project, retro, layouts):
    session = Claude(project).person("Look around")
    child = session.subagent("Find the cart").shell("ls cart", "No such file", code=2).read("shop.py")
    name = child.fields["agentId"]
    if "folder" not in layouts:
        session.children.clear()
    for record in child.records:
        if "progress" in layouts:
            data = {"type": "agent_progress", "agentId": name, "message": record}
            session.record("progress", data=data, parentToolUseID=session.last_call)
        if "inline" in layouts:
            session.raw({key: value for key, value in record.items() if key != "agentId"})
    session.save()
    if "beside" in layouts:
        child.save(session.path.with_name(f"agent-{name}.jsonl"))

    listed = only_session(retro)

    assert (listed["tool_calls"], listed["tool_errors"], listed["subagents"]) == (3, 1, 1)
    assert said(retro) == [("typed", "Look around")]


def test_a_copy_and_a_fork_are_one_session(project, home, retro):
    session = Claude(project).person("Use tabs").shell("make", "boom", code=1).save()
    fork = session.fork().person("Now spaces").save()
    session.save(home / ".config/claude/projects/copy/other-name.jsonl")

    listed = only_session(retro)

    assert (listed["id"], listed["aliases"], listed["tool_errors"]) == (session.id, [fork.id], 1)
    assert said(retro) == [("typed", "Use tabs"), ("typed", "Now spaces")]


def test_a_fork_that_starts_at_a_compaction_joins_its_parent(project, retro):
    session = Claude(project).person("First").agent("Done.").record("system", subtype="compact_boundary")
    session.person("Second").save()
    fork = session.fork()
    del fork.records[:2]
    fork.person("Third").save()

    assert only_session(retro)["messages"] == 3


def test_a_rewind_marks_the_branch_that_it_left(project, retro):
    session = Claude(project).person("Start").agent("Started.")
    branch_point = session.parent
    session.person("Add a test").agent("Added the wrong one.")
    session.person("Add a test", parentUuid=branch_point).agent("Added.").save()

    assert [step["abandoned"] for step in steps(retro, session)] == [False, False, True, True, False, False]


def test_a_session_left_open_overnight_counts_its_active_time(project, retro):
    Claude(project).person("Start").agent("Done.").wait(hours=14).person("More").agent("Done.").save()

    assert only_session(retro)["active_seconds"] == 5 + 300 + 5


def test_the_first_format_has_no_entry_point_and_plain_content(project, retro):
    session = Claude(project).raw({"type": "summary", "summary": "Old work", "leafUuid": "x"}).person("Hello")
    session.record("assistant", message={"role": "assistant", "content": "Hi."})
    session.records = [
        {k: v for k, v in record.items() if k not in ("entrypoint", "gitBranch")} for record in session.records
    ]
    session.save()

    assert [(step["kind"], step["text"]) for step in steps(retro, session)] == [("person", "Hello"), ("agent", "Hi.")]


def test_a_ten_megabyte_line_is_read_and_its_diagnostic_kept(project, retro):
    output = "ok\n" * 1_700_000 + "error: the disk is full\n" + "ok\n" * 1_000_000
    session = Claude(project).shell("make", output, code=2).person("What happened?").save()

    call, message = steps(retro, session)

    assert len(json.dumps(output)) > 10_000_000
    assert "error: the disk is full" in call["output"] and len(call["output"]) < 5000
    assert message["text"] == "What happened?"


def test_a_fork_does_not_bring_back_the_interrupt_of_a_refusal(project, retro):
    session = Claude(project).person("Go").refused("git push").person("Wait").save()
    session.fork().person("Go on").save()

    assert "interrupt" not in [step["kind"] for step in steps(retro, session)]


@pytest.mark.parametrize(("text", "kept"), [("Tool loaded.", False), ("yes, but only this once", True)])
def test_text_beside_a_result(project, retro, text, kept):
    session = Claude(project).call("ToolSearch", {"query": "x"}, None)
    session.user([{"type": "tool_result", "tool_use_id": session.last_call}, {"type": "text", "text": text}]).save()

    assert said(retro) == [("typed", text)] * kept
