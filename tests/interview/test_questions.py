"""The questions name what happened, and the answers become evidence."""

import io
import re
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

from agent_retro.base.memory_index import default_memory_folder
from agent_retro.base.waiting import waiting_sessions
from tests.builders import Claude
from tests.fake_secrets import token

ANSWER = "Money is always in whole cents here, because floats broke the invoices"


def questions(retro):
    return [question["text"] for question in retro("batch", "--json").json["questions"]]


@pytest.fixture
def waiting(hooks, clock):
    hooks.edit(*["cart.py"] * 6, "tax.py").stop()
    return hooks


def test_questions_come_strongest_first_and_end_with_an_open_one(retro, waiting):
    for _ in range(3):
        waiting.shell("cd app && alembic upgrade head", "error: two heads", failed=True)
    waiting.shell("git reset --hard HEAD~1")

    asked = questions(retro)

    assert [re.split(r"\. [IW]", text)[0] for text in asked[:-1]] == [
        '`alembic upgrade` failed 3 times ("error: two heads")',
        "Work was thrown away with `git reset --hard HEAD~1`",
        "`cart.py` was edited 6 times",
    ]
    assert "does not show" in asked[-1]


def test_a_question_about_another_day_has_its_date(retro, waiting, clock):
    clock.wait(days=2)

    assert questions(retro)[0].startswith("On Monday 2026-03-02, `cart.py` was edited 6 times.")


def test_nothing_is_asked_about_routine_work(retro, hooks):
    hooks.edit("a.py", "b.py", "c.py").shell("pytest", failed=True).shell("pytest").shell("grep -r x .", failed=True)
    hooks.shell("npm install").shell("pip install -r requirements.txt").stop()

    assert len(questions(retro)) == 1


def test_the_index_adds_what_no_hook_sees(retro, project, waiting, clock):
    transcript = Claude(project, id=waiting.session, start=datetime.fromtimestamp(clock.now, UTC)).person("Ship it")
    transcript.refused("git push --force", "never force-push to this branch")
    for _ in range(2):
        transcript.shell("yarn build | tail", "bash: yarn: command not found")
    transcript.save()

    refusal, failure, *_ = retro("batch", "--json").json["questions"]

    assert refusal["text"] == (
        'You refused `git push --force` and wrote "never force-push to this branch". '
        "Was that for this task only, or should it hold from now on, and why?"
    )
    assert "git push --force" in retro("show", f"{refusal['session']}:{refusal['step']}", "-C", 0).out
    assert "failed 2 times" in failure["text"] and "yarn: command not found" in failure["text"]


def asked_about(retro, session):
    """The questions but the open one, about a session that is worthy for its edits."""
    session.edit("a.py").edit("b.py").edit("c.py").save()
    batch = retro("batch", "--json").json
    assert batch["sessions"]
    return [question["text"] for question in batch["questions"][:-1]]


@pytest.mark.parametrize(
    "reason",
    [
        "are we sure that this is the right branch?",
        "The release branch is shared with the mobile team, who rebase on it every morning, "
        "so a forced push would cost them a day.",
        "go on",
    ],
)
def test_a_refusal_that_the_transcript_explains_is_not_asked_about(retro, project, reason):
    assert asked_about(retro, Claude(project).person("Ship it").refused("git push --force", reason)) == []


def test_the_message_after_a_refusal_is_its_reason_and_a_lead_in_is_not_quoted(retro, project):
    session = Claude(project).person("Ship it").refused("git push").person("see this:\n\nopen a pull request instead")

    [question] = asked_about(retro, session)

    assert 'you refused `git push` and wrote "open a pull request instead". Was that for this task only' in question


def test_a_refusal_without_a_word_is_asked_about(retro, project):
    [question] = asked_about(retro, Claude(project).person("Ship it").refused("git push"))

    assert "What was wrong with it" in question


def test_red_checks_and_failures_that_the_agent_got_past_are_not_asked_about(retro, project):
    session = Claude(project).person("Ship it")
    for _ in range(4):
        session.shell("npx markdownlint-cli2 docs", "docs/a.md:3:121 error MD013/line-length Line length", code=1)
        session.shell("alembic upgrade head", "error: two heads", code=1)
    session.shell("alembic upgrade heads").shell("git reset --hard origin/main").shell("git commit -m 'Add the tax'")

    assert asked_about(retro, session) == []


def test_the_recap_names_the_projects_files_the_final_commits_and_what_is_left(retro, project):
    Claude(project).person("Long ago").edit("old.py").save()
    session = Claude(project, day=30).person("Go").edit("/var/scratch/plan.md").edit("a.py").edit("b.py")
    session.shell("git commit -m 'Ad tax'").shell("git commit --amend -m 'Add tax'").save()

    recap = retro("batch").out

    assert "Files: a.py, b.py\n" in recap and 'Commits: "Add tax"\n' in recap
    assert "for the next time" not in recap and "Too old to ask about: 1 session." in recap


def test_an_answer_is_a_step_that_a_proposal_cites(retro, project, waiting):
    retro("batch")
    retro("batch", "answer", 2, "Nothing notable.")
    retro("batch", "answer", 2, "The staging data is stale")

    result = retro("batch", "answer", 1, ANSWER, "--lesson", "Keep money in integer cents.", "--json").json

    [cited] = result["evidence"]
    shown = retro("show", f"{cited['session']}:{cited['step']}", "-C", 1).out
    assert (cited["step"], cited["quote"]) == (4, ANSWER)
    assert "`cart.py` was edited 6 times" in shown and ANSWER in shown
    memory = Path(default_memory_folder(str(project)))
    assert not memory.exists()
    retro("apply", result["proposal"]["id"])
    assert "Keep money in integer cents" in (memory / "MEMORY.md").read_text()


def test_an_answer_is_not_passed_off_as_a_session(retro, waiting):
    retro("batch")
    name = retro("batch", "answer", 1, ANSWER, "--lesson", "Keep money in cents.", "--json").json["proposal"]["id"]

    moved = retro("propose", name, "--target", "instructions", "--json").json["id"]

    assert "- Evidence: an interview\n" in retro("apply", moved).out


def test_a_repeated_command_stores_the_answer_once(retro, waiting):
    retro("batch")

    assert [retro("batch", "answer", 1, ANSWER, "--json").json["evidence"][0]["step"] for _ in range(2)] == [2, 2]


def test_an_agent_cannot_make_an_answer_up(retro, project, waiting, monkeypatch):
    asking = Claude(project).person("/retro:retro").agent("Why?").person(ANSWER + "!").save()
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", asking.id)
    retro("batch")

    assert "did not write that" in retro("batch", "answer", 1, "Always use decimals", expect=1).err
    assert "Stored" in retro("batch", "answer", 1, "money is always in whole cents").out


def test_a_secret_in_an_answer_is_not_kept(retro, home, waiting):
    secret = token("github")
    retro("batch")

    printed = retro("batch", "answer", 1, f"The deploy needs {secret} exported").out

    stored = b"".join(path.read_bytes() for path in (home / "retro").rglob("*") if path.is_file())
    assert "The deploy needs" in printed and secret not in printed and secret.encode() not in stored


def test_an_unknown_question_is_refused(retro, waiting):
    retro("batch")

    assert "this batch has 1 to 2" in retro("batch", "answer", 9, ANSWER, expect=1).err


@pytest.fixture
def typed(monkeypatch, capsys):
    """Makes the command believe in a terminal, at which these lines are typed."""

    def type_lines(*lines):
        monkeypatch.setattr(sys, "stdin", io.StringIO("".join(line + "\n" for line in lines)))
        monkeypatch.setattr("click.getchar", input)
        for stream in (sys.stdin, sys.stdout):
            monkeypatch.setattr(stream, "isatty", lambda: True)

    return type_lines


def test_the_interview_runs_at_a_terminal_and_goes_on_after_an_interruption(retro, project, waiting, typed):
    typed(ANSWER, "Keep money in integer cents.", "When you touch a price.")
    retro("interview", expect=130)
    assert list(waiting_sessions(str(project))) == [waiting.session]

    typed("nothing notable", "a")
    out = retro("interview").out

    [entry] = Path(default_memory_folder(str(project))).glob("retro_*.md")
    assert "1 of 2. " not in out and "Interview finished on 2026-03-02" in out
    assert all(text in entry.read_text() for text in ("integer cents", ANSWER, "When you touch a price."))
    assert waiting_sessions(str(project)) == {}


@pytest.mark.parametrize(
    ("answer", "rule"),
    [
        ("Yes, from now on.", "never push to main"),
        ("From now on. It deploys at once.", "never push to main: It deploys at once."),
        ("Yes, always. Open a pull request, and never push to main.", "Open a pull request, and never push to main."),
    ],
)
def test_an_answer_is_saved_with_the_rule_in_it(retro, project, typed, answer, rule):
    session = Claude(project).person("Ship it").refused("git push", "never push to main")
    assert len(asked_about(retro, session)) == 1
    typed(answer, "", "", "", "a")

    retro("interview")

    index = Path(default_memory_folder(str(project)), "MEMORY.md").read_text()
    assert rule.lower().rstrip(".") in index.lower()


def test_no_answer_is_a_clean_batch(retro, project, waiting, typed):
    typed("", "")

    assert "a clean batch" in retro("interview").out
    assert retro("review", "--json").json["proposals"] == []


def test_without_a_terminal_the_questions_are_only_listed(retro, project, waiting):
    assert "Run this at a terminal" in retro("interview").out
    assert list(waiting_sessions(str(project))) == [waiting.session]
