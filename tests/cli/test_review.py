"""Deciding at a terminal, and without one."""

import io
import sys

import pytest

from tests.proposals.workshop import LESSON


def journal(shop):
    return [
        (proposal["state"], proposal["journal"][-1]["reason"])
        for proposal in shop.retro("review", "--list", "--json").json["proposals"]
    ]


def test_without_a_terminal_it_lists_and_writes_nothing(shop, monkeypatch):
    proposal = shop.propose()
    monkeypatch.setattr(sys, "stdin", io.StringIO("a\n"))

    out = shop.retro("review").out

    assert f"retro apply {proposal['id']}" in out
    assert shop.files() == {}


def test_each_proposal_is_shown_and_decided(shop, review):
    for lesson in (LESSON, "Lint with biome.", "Use Node 22.", "Sort imports."):
        shop.propose(lesson=lesson)

    out = review("", "yes?", "a", "s", "x", "q")

    assert out.index("install everything") < out.index(f"+- {LESSON}") < out.index("loaded by Claude Code")
    assert shop.read("CLAUDE.md") == f"## Lessons\n\n- {LESSON}\n"
    assert journal(shop) == [
        ("applied", ""),
        ("deferred", ""),
        ("dismissed", ""),
        ("open", ""),
    ]


def test_a_rewording_is_checked_and_shown_before_it_is_approved(shop, review):
    shop.propose()

    out = review("e", "Use /home/mira/pnpm.", "e", "Add dependencies with pnpm.", "m", "2", "a")

    assert "holds a home path" in out
    assert shop.index[0].startswith("- [Add dependencies with pnpm.](")
    assert [state for state, _ in journal(shop)] == ["replaced", "replaced", "applied"]


def test_one_changed_line_is_reworded_at_the_prompt_and_keeps_its_indentation(shop, review):
    shop.write("CLAUDE.md", "- Tools:\n  - Use npm.\n")
    shop.propose(edits=[{"file": "CLAUDE.md", "old": "npm", "new": "yarn"}])

    review("e", "- Use pnpm.", "a")

    assert shop.read("CLAUDE.md") == "- Tools:\n  - Use pnpm.\n"


def test_a_rule_that_the_lesson_contradicts_is_shown_and_can_be_replaced(shop, review):
    shop.write("CLAUDE.md", "- Install packages with npm.\n")
    shop.propose(lesson="Install packages with pnpm, never npm.")

    out = review("r", "a")

    assert out.count("contradicts:") == 1
    assert shop.read("CLAUDE.md") == "- Install packages with pnpm, never npm.\n"


@pytest.fixture
def editor(shop, monkeypatch, tmp_path):
    """Makes a sed script the user's editor. Returns the file that holds what it was last shown."""

    def editing(script):
        lines = f'#!/bin/sh\ncp "$1" "$0.seen"; sed \'{script}\' "$0.seen" > "$1"\n'
        shop.write(tmp_path / "editor", lines).chmod(0o755)
        monkeypatch.setenv("VISUAL", str(tmp_path / "editor"))
        return tmp_path / "editor.seen"

    if sys.platform == "win32":
        pytest.skip("the editor is a shell script")
    return editing


def test_the_editor_shows_only_the_lines_as_they_will_be(shop, review, editor):
    shop.write("CLAUDE.md", "- Use npm, and run npx.\n- Be brief.\n- Cache with npm ci.\n- Old advice.\n")
    changes = [("Use npm", "Use yarn"), ("npx", "yarn dlx"), ("npm ci", "yarn")]
    edits = [{"file": "CLAUDE.md", "old": old, "new": new} for old, new in changes]
    shop.propose(edits=[*edits, {"file": "CLAUDE.md", "old": "Old advice.", "delete": True}])
    seen = editor("s/yarn/pnpm/g; s/Cache/Restore/")

    review("e", "a")

    shown = [line for line in seen.read_text().splitlines() if line and not line.startswith("<!--")]
    assert shown == ["- Use yarn, and run yarn dlx.", "- Cache with yarn."]
    assert shop.read("CLAUDE.md") == "- Use pnpm, and run pnpm dlx.\n- Be brief.\n- Restore with pnpm.\n"


def test_a_moved_line_and_a_skills_steps_are_reworded_too(shop, review, editor):
    shop.write("CLAUDE.md", "- Be brief.\n- Use yarn in web.\n")
    shop.propose(edits=[{"file": "CLAUDE.md", "old": "- Use yarn in web.", "move_to": "web/CLAUDE.md"}])
    shop.propose(lesson="Release the shop.", target="skill", skill="release", steps=["Run yarn build.", "Tag it."])
    editor("s/yarn/pnpm/")

    review("e", "a", "e", "a")

    assert shop.read("CLAUDE.md") == "- Be brief.\n" and "- Use pnpm in web." in shop.read("web/CLAUDE.md")
    assert "Run pnpm build." in shop.read(".claude/skills/release/SKILL.md")


def test_a_refused_edit_says_so_and_is_offered_again(shop, review, editor):
    shop.write("CLAUDE.md", "- Use npm.\n")
    shop.propose(edits=[{"file": "CLAUDE.md", "old": "npm.", "new": "yarn.\n- Be brief."}])
    editor("s,/home/mira/,,; s,yarn,/home/mira/pnpm,")

    out = review("e", "e", "a")

    assert out.count("Your edit was not taken") == 1
    assert shop.read("CLAUDE.md") == "- Use pnpm.\n- Be brief.\n"


def test_any_other_key_explains_the_choices_and_quitting_says_what_changed(shop, review):
    for lesson in (LESSON, "Lint with biome.", "Use Node 22."):
        shop.propose(lesson=lesson)

    out = review("?", "a", "x", "q")

    assert "the next review asks again" in out
    changed = out.partition("What changed")[2]
    assert "Approved p-" in changed and "Dismissed." in changed and "the 1 that you left for later" in changed


def test_long_lines_break_between_words_and_the_record_shows_on_request(shop, review, monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")
    shop.propose(lesson="Install every package of this repository with pnpm instead.", trigger={"command": "npm i"})

    brief, whole = review("v", "q").split("[q] quit")[:2]

    assert max(map(len, brief.splitlines()[:-1])) < 50 and "\n    pnpm instead." in brief
    assert ".retro/lessons/" in brief and "[trigger]" not in brief and "+[trigger]" in whole


def test_a_proposal_of_another_project_is_said_to_be_there(shop, tmp_path, monkeypatch):
    name = shop.apply()["id"]
    (tmp_path / "other" / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "other")

    assert f"belongs to {shop.project.name}, not to other" in shop.retro("undo", name, expect=1).err


def test_the_end_of_input_approves_nothing(shop, review):
    shop.propose()

    review(expect=130)

    assert shop.files() == {}


def test_a_dismissed_proposal_is_applied_only_once_it_is_restored(shop):
    name = shop.propose()["id"]
    shop.retro("dismiss", name, "--reason", "We are moving to bun.")

    assert "moving to bun" in shop.retro("dismiss", "--list").out
    assert "--restore" in shop.retro("apply", name, expect=1).err
    shop.retro("dismiss", "--restore", name)
    shop.retro("apply", name)
    assert LESSON in shop.read("CLAUDE.md")
