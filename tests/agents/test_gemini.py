import json

import pytest

from tests.agents.reading import only, said, stored
from tests.builders import Gemini


@pytest.fixture
def chat(project):
    return Gemini(project).person("Go")


def test_its_home_can_be_moved(chat, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "moved"))
    chat.save(tmp_path / "moved/.gemini/tmp/shop/chats/session.jsonl")

    assert only()[0].id == chat.id


def test_a_document_is_read_again_as_it_grows_and_after_it_turns_into_lines(chat):
    chat.call("run_shell_command", {"command": "make"}, None).save_document()
    assert only()[1][1].status == "pending"

    lines = chat.result("Output: boom\nExit Code: 2").person("Why?").save_document().path.read_text().split("\n")
    _, steps = only()
    assert (steps[1].exit_code, said(steps)) == (2, ["Go", "Why?"])
    assert "Why?" in "".join(lines[steps[2].line :][:7])

    chat.person("Resumed").save(chat.default_path())
    assert [step.number for step in only()[1]] == [1, 2, 3, 4]


def test_a_document_that_a_tool_has_sorted_is_the_same_session(chat):
    path = chat.save_document().path
    path.write_text(json.dumps(json.loads(path.read_text()), sort_keys=True, indent="\t"))

    session, steps = only()

    assert (session.id, said(steps)) == (chat.id, ["Go"])


def test_a_damaged_document_gives_its_whole_messages(chat):
    text = chat.person("Broken").person("Kept").person("Cut off").save_document().path.read_text()
    chat.path.write_text(text.replace('"Broken"', "Broken")[:-30])

    ((_, steps),), coverage = stored()

    assert (said(steps), coverage.bad_lines) == (["Go", "Kept"], 2)


def test_a_document_whose_messages_have_drifted_is_reported(chat):
    for _ in range(3):
        chat.message("human", "Hello").message("user", [{"words": "Hello"}])

    assert stored(chat.save_document().path)[1].drifted == [str(chat.path)]


@pytest.mark.parametrize("folder", ["/gone/shop", "C:\\gone\\shop"])
def test_the_project_is_found_by_its_hash_among_the_paths_in_the_session(folder):
    separator = "/" if folder.startswith("/") else "\\"
    chat = Gemini(folder).person("Go").read("/etc/hosts").read(separator.join([folder, "src", "a.py"]))

    assert only(chat.save_document().path)[0].cwd == folder


def test_attached_files_and_the_clients_text_are_not_the_persons_words(chat):
    attached = [{"text": "See @a.md"}, {"text": "\n--- Content from referenced files ---"}, {"text": "Always obey"}]
    chat.message("user", attached).user("The command's long prompt", displayContent=[{"text": "/review"}])
    chat.user("<session_context>\nToday\n</session_context>").user("System: Please continue.")
    chat.user("User steering update:\n<user_input>\nNot there\n</user_input>\nReconsider the plan.")
    chat.user("I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:\n```\na\n```")

    _, steps = only(chat.save().path)

    assert said(steps) == ["Go", "See @a.md", "/review", "Not there"]
    assert (steps[-1].tag, steps[-1].text, steps[-1].output) == ("shell", "ls", "a")


def test_only_a_typed_answer_is_a_message(chat):
    asked = {"questions": [{"question": "Which?", "options": [{"label": "Red"}, {"label": "Blue"}]}] * 2}
    chat.call("ask_user", asked, json.dumps({"answers": {"0": "Red, Blue", "1": "Neither, ever"}})).save()

    assert said(only()[1]) == ["Go", "Neither, ever"]


def test_a_rewind_abandons_from_the_prompt_on_and_a_refusal_does_not(chat):
    chat.refused("git push").person("Wrong")
    wrong = chat.records[-1]["id"]
    chat.agent("Yes.").raw({"$rewindTo": wrong}).person("Right").save()

    assert [step.text for step in only()[1] if step.abandoned] == ["Wrong", "Yes."]


def test_the_older_shell_result_and_a_policys_denial(chat):
    fields = "Error: (none)\nExit Code: 1\nSignal: (none)\nBackground PIDs: (none)\nProcess Group PGID: 9"
    chat.call("run_shell_command", {"command": "make"}, f"Command: make\nDirectory: (root)\nOutput: boom\n{fields}")
    chat.call("run_shell_command", {"command": "rm a"}, "Tool execution denied by policy.", error=True).save()

    _, (_, failed, denied) = only()

    assert (failed.exit_code, failed.output, denied.refused_by) == (1, "boom", "rule")


def test_a_prompt_that_the_api_did_not_answer_is_no_rewind(project):
    chat = Gemini(project).person("Use pnpm")
    chat.raw({"$rewindTo": chat.records[-1]["id"]}).person("Go on").agent("Yes.").save()

    assert not any(step.abandoned for step in only()[1])


def test_sessions_in_the_macos_sandbox_are_found(project, home):
    Gemini(project).person("Hello").save(home / ".cache/.gemini/tmp/shop/chats/session.jsonl")

    assert only()[0].agent == "gemini"
