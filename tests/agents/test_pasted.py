import io
import sys

import pytest

from tests.agents.reading import only, said, stored
from tests.fake_secrets import leaks, private_key, token

CHAT = "User: Add a café filter\nAssistant: Done, with npm.\nUser: No, use pnpm here\n"
EXPORT = """\
 ▐▛███▛█   Claude Code v2.1.358

\u276f Run the tests and tell me at great length what is wrong with each one of them,
  so that this wraps

● Looking.

  Read 1 file (ctrl+o to expand)

● Bash(make test)
  ⎿  Error: Exit code 2
     FAIL: cart

● Update(cart.py)
  ⎿  User rejected update to cart.py

● Then I will

∷ Interrupted · What should Claude do instead?

! echo mine
  ⎿  mine

\u276f /model
  ⎿  Set the model

\u276f No, use pnpm

✻ Worked for 3s
"""


@pytest.fixture
def paste(project):
    def save(text, encoding="utf-8"):
        (project / "notes.txt").write_bytes(text.encode(encoding))
        return project / "notes.txt"

    return save


@pytest.mark.parametrize(
    "form",
    [
        "User: {}\nAssistant: {}\nUser: {}",
        "**Human:** {}\n\n**Claude**: {}\n\n**Human:** {}",
        "## User\n\n{}\n\n---\n\n## Assistant\n\n{}\n\n## User\n{}\n",
        "You said:\n{}\nChatGPT said:\n{}\nYou said:\n{}",
        "[10:02] me: {}\n[10:03] AI: {}\n[10:04] me: {}",
        "[user] {}\n[assistant] {}\n[user] {}",
        "ユーザー\uff1a{}\nアシスタント\uff1a{}\nユーザー\uff1a{}",
        "Kim: {}\nCodex: {}\nKim: {}",
        "> {}\n\n⏺ {}\n\n> {}",
    ],
)
def test_speakers_are_told_apart(paste, form):
    _, steps = only(paste(form.format("Add it", "Done.", "No, not there")))

    assert [(step.number, step.kind, step.text) for step in steps] == [
        (1, "person", "Add it"),
        (2, "agent", "Done."),
        (3, "person", "No, not there"),
    ]


def test_a_speaker_quoted_in_code_or_named_in_a_sentence_starts_no_turn(paste):
    text = "User: Fix it\nAssistant: See\n```yaml\nuser: root\n```\nUser input is checked.\nNote: done\n> a\n● b\n"

    assert [step.kind for step in only(paste(text))[1]] == ["person", "agent"]


def test_an_export_gives_prompts_replies_calls_and_interrupts(paste):
    _, steps = only(paste(EXPORT))

    assert [(step.kind, step.text or step.path, step.status) for step in steps[1:]] == [
        ("agent", "Looking.", ""),
        ("call", "make test", "error"),
        ("call", "cart.py", "refused"),
        ("agent", "Then I will", ""),
        ("interrupt", "Turn interrupted", ""),
        ("notice", "echo mine", ""),
        ("notice", "/model", ""),
        ("person", "No, use pnpm", ""),
    ]
    assert steps[0].text.endswith("each one of them, so that this wraps")
    assert (steps[0].line, steps[2].exit_code, steps[2].output) == (3, 2, "FAIL: cart")


def test_a_secret_that_the_terminal_broke_in_two_goes_whole(paste):
    secret = token("anthropic")

    _, steps = only(paste(f"\u276f use {secret[:74]}\n  {secret[74:]} now\n\n● Done.\n"))

    assert said(steps) == ["use [redacted:anthropic] now"]


def test_a_summary_has_a_step_for_each_paragraph_and_item(paste):
    _, steps = only(paste("# Monday\nIt used npm\ntwice.\n\n- Tests ran late\n  again\n- Use pnpm\n"))

    assert [(step.line, step.text) for step in steps if step.kind == "person"] == [
        (2, "It used npm\ntwice."),
        (5, "- Tests ran late\n  again"),
        (7, "- Use pnpm"),
    ]


def test_a_key_with_a_blank_line_stays_one_piece_and_goes(paste):
    first, *rest = private_key("PGP PRIVATE KEY BLOCK")

    _, steps = only(paste("\n".join(["Here:", first, "", *rest[:3]])))

    assert not any(leaks(line, step.text) for line in rest[:3] for step in steps)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_same_words_are_the_same_session_however_they_are_saved(paste, encoding):
    session, steps = only(paste(CHAT))

    again, same = only(paste("\r\n" + CHAT.replace("\n", "\r\n"), encoding))

    assert (again.id, said(same)) == (session.id, said(steps))


def test_stdin_is_marked_as_pasted_and_can_be_cited_later(project, retro, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CHAT.encode())))

    (session,) = retro("sessions", "--from", "-", "--json").json["sessions"]

    assert session["agent"] == "pasted" and session["id"].startswith("pasted-")
    assert "No, use pnpm here" in retro("show", f"{session['id']}:3").out


def test_text_counts_only_where_it_is_named_and_as_it_is_now(paste, project):
    only(paste(CHAT))

    assert said(only(paste("Another day"))[1]) == ["Another day"]
    assert stored(project)[0] == stored()[0] == []


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (" \n", "empty"),
        ("\x7fELF\0\0\0\1", "not a transcript"),
        ('{"name": "shop"}\n', "no conversation in a known format"),
        ("word " * 2_000_000, "over 8 MB"),
    ],
    ids=["blank", "binary", "json", "huge"],
)
def test_what_is_no_text_is_refused_with_the_reason(paste, retro, text, reason):
    assert reason in retro("sessions", "--from", paste(text), expect=3).err
