"""What is particular to Pi's sessions."""

from tests.agents.builders import Pi
from tests.agents.reading import only, said


def test_a_branch_abandons_the_turn_that_it_left(project):
    chat = Pi(project).person("One").agent("Yes.")
    fork_point = chat.parent
    chat.person("Wrong").agent("Done.").save()
    only()
    chat.parent = fork_point
    chat.entry("branch_summary", summary="Tried").person("Right").save().save(chat.path.with_name("copy.jsonl"))

    assert [step.text for step in only()[1] if step.abandoned] == ["Wrong", "Done."]


def test_an_old_file_that_pi_gives_ids_is_the_same_session(project):
    chat = Pi(project).person("One").shell("make", "boom", code=1).person("Two")
    current = chat.records
    chat.records = [
        current[0],
        *({k: v for k, v in entry.items() if k not in ("id", "parentId")} for entry in current[1:]),
    ]
    chat.save()
    only()
    chat.records = current
    chat.person("Three").save()

    session, steps = only()

    assert (said(steps), session.tool_errors, any(step.abandoned for step in steps)) == (
        ["One", "Two", "Three"],
        1,
        False,
    )


def test_skills_own_commands_and_extensions_are_not_the_persons_words(project):
    chat = Pi(project).person('<skill name="ship" location="/s/ship/SKILL.md">\nTag it.\n</skill>\n\nnow')
    chat.message("bashExecution", None, command="make", output="boom", exitCode=1)
    chat.entry("custom_message", content="Always plan first").entry("session_info", name="Release").save()

    session, steps = only()

    assert [(step.kind, step.tag, step.text) for step in steps] == [
        ("person", "command", "/ship now"),
        ("notice", "skill", "Tag it."),
        ("notice", "shell", "make"),
        ("program", "", "Always plan first"),
    ]
    assert (session.title, session.tool_errors) == ("Release", 0)


def test_an_extensions_sub_agent_is_a_thread(project):
    child = Pi(project).person("Find it").shell("ls nope", code=2)
    run = {"agent": "scout", "messages": [entry["message"] for entry in child.records[1:]]}
    Pi(project).person("Look").call("subagent", {"task": "Find it"}, "Done", details={"results": [run]}).save()

    session, steps = only()

    _, thread = session.threads
    assert (said(steps), thread.agent_type, thread.parent_step, thread.errors) == (["Look"], "scout", 2, 1)
