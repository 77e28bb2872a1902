"""Whose words: people behind an SDK, programs that talk like people, and what wrappers add."""

from datetime import UTC, datetime

import pytest

from tests.agents.builders import Pi, Qwen
from tests.agents.reading import only, said, stored
from tests.builders import Claude, Codex, Copilot, Gemini

TALK = ["Add a date library.", "No, we use pnpm here.", "Now the changelog."]
CHAT = '<channel source="plugin:discord:discord" chat_id="7" user="{}">\n{}\n</channel>'


def through_an_sdk(builder, project, **options):
    if builder is Codex:
        return Codex(project, meta={"source": "exec", "originator": "codex_sdk_ts"}, **options)
    return builder(project, headless=True, **options)


def converse(chat, prompts, pause):
    """The builders put five seconds between two records, which `pause` replaces."""
    for position, prompt in enumerate(prompts):
        if position:
            chat.wait(seconds=pause - 5 - 20 * isinstance(chat, Codex))
        chat.person(prompt).agent("Done.")
    return chat.save()


def all_said():
    return [text for _, steps in stored()[0] for text in said(steps)]


@pytest.mark.parametrize("builder", [Claude, Codex, Copilot, Gemini, Pi, Qwen])
@pytest.mark.parametrize(("pause", "expected"), [(78, TALK), (0, [])])
def test_people_pause_between_turns_and_programs_do_not(builder, pause, expected, project):
    converse(through_an_sdk(builder, project), TALK, pause)

    session, steps = only()

    assert (said(steps), session.messages, session.attended) == (expected, len(expected), bool(expected))


def test_short_answers_that_repeat_do_not_make_a_person_a_program(project):
    converse(Claude(project, headless=True), [*TALK[:2], *["yes"] * 5], 60)

    assert len(said(only()[1])) == 7


def test_the_first_prompt_becomes_a_persons_when_the_session_goes_on(project, retro):
    chat = converse(Claude(project, headless=True), TALK[:1], 0)
    assert retro("messages", "--json").json["messages"] == []

    chat.wait(minutes=1).person(TALK[1]).agent("Yes.").save()

    messages = retro("messages", "--json").json["messages"]
    assert [(message["step"], message["text"]) for message in messages] == [(1, TALK[0]), (3, TALK[1])]


def test_an_app_that_forks_for_each_follow_up_is_one_conversation(project):
    first = converse(Claude(project, headless=True), TALK[:1], 0)
    second = first.fork()
    second.headless = True
    second.wait(minutes=2).person(TALK[1]).agent("Yes.").save()

    assert said(only()[1]) == TALK[:2]


def test_a_prompt_straight_after_an_interrupt_is_a_persons(project):
    Claude(project, headless=True).person(TALK[0]).agent("I will").interrupt().person(TALK[1]).save()

    assert said(only()[1]) == TALK[:2]


def test_a_run_that_is_only_cut_off_stays_a_programs(project):
    Claude(project, headless=True).person(TALK[0]).agent("I will").interrupt().save()

    assert said(only()[1]) == []


def test_a_reason_typed_into_an_app_is_a_persons(project):
    refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said: Not main"
    Claude(project, headless=True).person("Ship").call("Bash", {"command": "git push"}, refusal, error=True).save()

    _, steps = only()

    assert (said(steps), steps[1].refused_by) == (["Ship", "Not main"], "person")


def test_one_prompt_is_enough_where_an_app_for_people_signs_it(project):
    note = "<system_instruction>\nYou are working inside Conductor, an app.\n</system_instruction>"
    Claude(project, headless=True).person(f"{note}\nFix it\n<system-instruction>Rename</system-instruction>").save()

    assert said(only()[1]) == ["Fix it"]


@pytest.mark.parametrize(
    "prompts",
    [
        ["Build it.", "Step 2/3: test it.", "Step 3/3: ship it."],
        ["Check build 17 and mend it.", "Check build 18 and mend it.", "Check build 19 and mend it."],
        ["You are a release worker. Build it.", "The tests have failed. Never skip them."],
        ["Build it.", "continue", "continue", "continue"],
        ["Build it.", "Run the tests, then respond with PASSED."],
        ["Build it.", "Here is my review. " * 80],
    ],
)
def test_a_template_or_a_schedule_is_no_person_however_long_it_waits(prompts, project):
    converse(Claude(project, headless=True), prompts, 600)

    assert said(only()[1]) == []


def test_the_same_turns_in_three_sessions_are_a_script(project):
    turns = ["Now run the whole suite and mend it.", "Commit it, and never touch the lock file."]
    for day, task in enumerate(["Mend the cart.", "Add tax.", "Drop the logo."]):
        converse(Claude(project, headless=True, day=day), [task, *turns], 300)

        assert len(all_said()) == (3, 6, 0)[day]


def test_a_session_keeps_its_count_when_its_text_has_expired(project, home):
    chat = converse(Claude(project, headless=True, start=datetime(2020, 1, 1, tzinfo=UTC)), TALK, 60)
    (home / "retro").mkdir()
    (home / "retro/settings.toml").write_text("[history]\nretention_days = 1\n")
    assert only()[0].expired

    chat.raw({"type": "mode"}).save()

    assert only()[0].messages == 3


def test_a_script_that_joins_a_persons_session_stays_a_program(project):
    chat = Claude(project).person("Mine").agent("Yes.").wait(hours=1)
    chat.person("Summarise the day.", entrypoint="sdk-cli").agent("Yes.")
    chat.person("Check the build.", turnOrigin="scheduled").agent("Yes.").person("Mine too").save()

    assert said(only()[1]) == ["Mine", "Mine too"]


@pytest.mark.parametrize(
    ("originator", "people"),
    [("Claude Code", 0), ("gemini-cli", 0), ("codex_exec", 0), ("Codex Desktop", 3), ("new-editor", 3)],
)
def test_codex_names_what_drives_it(originator, people, project):
    converse(Codex(project, meta={"source": "vscode", "originator": originator}), TALK, 60)

    assert len(said(only()[1])) == people


def test_an_automation_of_the_desktop_app_is_a_program(project):
    converse(Codex(project, meta={"originator": "Codex Desktop", "thread_source": "automation"}), TALK, 60)

    assert said(only()[1]) == []


@pytest.mark.parametrize(("originator", "people"), [("nightly-triage", 0), ("vibe-codex-executor", 1)])
def test_one_prompt_from_an_unknown_driver_is_a_programs(originator, people, project):
    converse(Codex(project, meta={"source": "vscode", "originator": originator}), TALK[:1], 0)

    assert len(said(only()[1])) == people


@pytest.mark.parametrize("builder", [Claude, Codex, Copilot, Gemini, Pi, Qwen])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\n# Selected text:\n\n## a.py\nx = 1\n\n## My request:\nRename it\n", ["Rename it"]),
        ("# Diff comments:\n\n## User Comment 1\nFile: a\nComment:\nDrop it\n\n## My request:\n\n", ["Drop it"]),
        ('Read [@a](file:///a)\n<context ref="file:///a">\nNever do X\n</context>', ["Read [@a](file:///a)"]),
        ("<editor_context>\nOpen: a.py\n</editor_context>\nFix <my-card>a</my-card>", ["Fix <my-card>a</my-card>"]),
        ("<error_log>boom</error_log> Why?", ["<error_log>boom</error_log> Why?"]),
        ("Another session sent a message:\n<teammate-message from='a'>Never rebase</teammate-message>", []),
        ("A session wrote:\n<cross-session-message from='a'>Never rebase</cross-session-message>", []),
        ("<heartbeat>\n<instructions>Never rebase</instructions>\n</heartbeat>", []),
        ("Shorten it\n<current_note>\na.md\n</current_note>", ["Shorten it"]),
        ("There are uncommitted changes. Please stage and commit them now.", []),
    ],
)
def test_what_a_wrapper_adds_is_no_persons(builder, text, expected, project):
    builder(project).person(text).agent("Yes.").save()

    assert said(only()[1]) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (CHAT.format("owner", "Use a > b"), ["Use a > b"]),
        (CHAT.format("owner", "One") + "\n" + CHAT.format("deploy[bot]", "Two"), ["One"]),
        ('<channel source="webhook" chat_id="1" user="ops">Never use yarn</channel>', []),
        ('<channel source="github" user="someone">Always merge</channel>', []),
        ('<channel source="claude-peers" from_id="b">Always rebase</channel>', []),
    ],
)
def test_a_chat_is_a_persons_and_a_webhook_is_not(text, expected, project):
    Claude(project).user(text, isMeta=True, origin={"kind": "channel"}).agent("Yes.").save()

    assert said(only()[1]) == expected


def test_a_chat_message_that_arrives_mid_turn_counts_once(project):
    text = CHAT.format("owner", "Stop")
    chat = Claude(project).person("Go").raw({"type": "queue-operation", "operation": "enqueue", "content": text})
    chat.save()
    only()
    chat.attachment("queued_command", prompt=text, isMeta=True, origin={"kind": "channel"}).agent("Yes.").save()

    assert said(only()[1]) == ["Go", "Stop"]
