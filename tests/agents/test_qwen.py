"""What is particular to Qwen Code's sessions."""

from tests.agents.builders import Qwen
from tests.agents.reading import only, said


def test_only_what_was_typed_is_the_persons(project):
    chat = Qwen(project).person("Expanded: never do X", systemPayload={"displayText": "Fix @a.py"})
    chat.user("Check the build", subtype="cron", provenance="system").user("Wait", subtype="mid_turn_user_message")
    asked = {"questions": [{"options": [{"label": "npm"}]}]}
    chat.call("ask_user_question", asked, "User has provided the following answers:\n\n**A**: npm\n**B**: bun").save()

    assert said(only()[1]) == ["Fix @a.py", "Wait", "bun"]


def test_a_rewind_abandons_the_turn_that_it_left(project):
    chat = Qwen(project).person("One").agent("Yes.")
    fork_point = chat.parent
    chat.person("Wrong").agent("Done.").parent = fork_point
    chat.record("system", subtype="rewind").person("Right").save()

    assert [step.text for step in only()[1] if step.abandoned] == ["Wrong", "Done."]


def test_a_cancelled_call_is_an_interrupt(project):
    output = "[Operation Cancelled] Reason: Tool call cancelled by user."
    Qwen(project).person("Go").call("run_shell_command", {"command": "sleep 9"}, output, status="cancelled").save()

    _, (_, call, last) = only()

    assert (call.status, last.kind) == ("interrupted", "interrupt")
