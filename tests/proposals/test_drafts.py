"""What retro words by itself, as the owner reads it."""

import re
import shlex
import subprocess

import pytest

from agent_retro.instructions.memory import cut_text
from agent_retro.instructions.titles import name_for, title_of
from tests.builders import Claude, Codex
from tests.proposals.workshop import LESSON


def finding_of(shop, kind, *options):
    return next(
        finding for finding in shop.retro("findings", "--json", *options).json["findings"] if finding["kind"] == kind
    )


@pytest.mark.parametrize(
    ("lesson", "name"),
    [
        ("Never force-push to a shared branch.", "never-force-push-to-shared-branch"),
        ("Review plans with the large model, not the fast one.", "review-plans-with-large-model"),
        ("Note: don't edit a migration that has run.", "dont-edit-migration-that-has-run"),
        ("The shell is fish: write `set x 1; and y`.", "shell-is-fish"),
        ("依存関係は必ず入れる。そのあとで試す。", "依存関係は必ず入れる"),
        ("???", "lesson"),
    ],
)
def test_a_name_is_a_whole_phrase_that_keeps_its_sense(lesson, name):
    assert name_for(title_of(lesson)) == name


def test_an_entry_without_a_why_and_a_how_gets_them_from_its_evidence(shop):
    shop.apply(target="memory", why="", trigger={"command": "npm install"})

    entry = shop.read(shop.memory / "retro_feedback_install-packages-with-pnpm.md")
    assert "**Why:** The user wrote on 2026-03-02: “install everything with pnpm”" in entry
    assert "**How to apply:** When you are about to run `npm install`, make this your default" in entry
    assert shop.index == ["- [Install packages with pnpm.](retro_feedback_install-packages-with-pnpm.md)"]


def test_a_lesson_that_cannot_be_a_links_text_does_not_repeat_its_title(shop):
    applied = shop.apply(target="memory", lesson="The shell is fish: quote each `[`.")

    assert shop.index == ["- [The shell is fish](retro_feedback_shell-is-fish.md) — quote each `[`."]
    assert applied["notes"] == []


def test_a_cut_line_does_not_end_in_an_open_bracket():
    assert cut_text("Quote globs (`--include='*.py'`).", 20) == "Quote globs…"


def test_a_roles_entry_is_the_teams_and_quotes_nobody(shop):
    shop.write(".agents/workflow.md", "")

    assert "install everything" not in shop.propose(role="qa", why="")["diff"]


@pytest.mark.parametrize(
    ("agent", "target", "file"), [(Claude, "memory", "shell-is-zsh.md"), (Codex, "user", "~/.codex/AGENTS.md")]
)
def test_a_fact_about_the_machine_goes_where_its_agent_loads_it(shop, agent, target, file):
    for day in range(3):
        session = agent(shop.project, day=day).person(f"Task {day}")
        session.shell("grep -r x --include=*.py .", "zsh: no matches found: --include=*.py", code=1).save()

    proposal = shop.retro("propose", finding_of(shop, "failure")["id"], "--json").json

    assert proposal["files"][0].endswith(file)
    assert proposal["warnings"] == []
    assert "in 3 sessions from 2026-03-02 to 2026-03-04" in proposal["reason"]


@pytest.mark.parametrize("settings", ["{}", '{"permissions": {"deny": ["Bash(rm -rf *)"]}}'])
def test_a_permission_rule_is_the_teams_only_if_the_repository_holds_it(shop, settings):
    shop.write(".claude/settings.json", settings)
    denial = "Permission to use Bash with command rm -rf build has been denied."
    for day in range(3):
        Claude(shop.project, day=day).person("Go").call("Bash", {"command": "rm -rf build"}, denial, error=True).save()

    (finding,) = shop.retro("findings", "--limit", "20", "--json").json["findings"]

    proposal = shop.retro("propose", finding["id"], "--lesson", "Leave the build folder in place.", "--json").json

    assert ("CLAUDE.md" in proposal["files"]) == ("deny" in settings)


def test_where_there_is_no_draft_the_printed_command_works_once_it_is_completed(shop):
    shop.write("CLAUDE.md", "# Shop\n\n- The rates are in `app/rates.py`.\n")
    shop.commit()
    for day in range(3):
        Claude(shop.project, day=day).person(f"Task {day}").read("app/rates.py", missing=True).save()
    scope = ("--since", "2026-03-01", "--until", "2026-03-09", "--agent", "claude")

    error = shop.retro("propose", finding_of(shop, "path", *scope)["id"], *scope, expect=1).err
    _, *typed = shlex.split(error.splitlines()[-1].replace("`app/rates.py`", "the database"))

    assert "--agent" in typed and "--until" in typed
    assert "+- The rates are in the database.\n" in shop.retro(*typed).out


def test_the_command_printed_for_an_ignored_finding_works_as_it_stands(shop):
    shop.write("CLAUDE.md", "- The shell is zsh: always quote globs.\n")
    shop.commit()
    for day in range(3):
        session = Claude(shop.project, day=day).person(f"Task {day}")
        session.shell("grep -r x --include=*.py .", "zsh: no matches found: --include=*.py", code=1).save()

    error = shop.retro("propose", finding_of(shop, "failure")["id"], expect=1).err

    assert "retro guard propose" in shop.retro(*shlex.split(error.splitlines()[-1])[1:]).out


def test_the_pull_request_counts_lines_as_git_does(shop):
    shop.write("CLAUDE.md", "# Shop\n")
    shop.commit()

    described = shop.apply()["pull_request"]

    added, removed, _ = subprocess.check_output(["git", "diff", "--numstat"], text=True).split()
    assert f"`CLAUDE.md`: {added} lines added, {removed} removed" in described


def test_rewording_says_that_the_id_is_new(shop):
    first = shop.propose()["id"]

    out = shop.retro("propose", first, "--lesson", LESSON.replace("Install", "Add")).out

    assert re.search(rf"p-\w+ takes the place of {first}", out)
