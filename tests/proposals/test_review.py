"""Deciding at a terminal, and without one."""

import io
import sys

import pytest

from tests.proposals.workshop import LESSON


@pytest.fixture
def review(shop, monkeypatch):
    """Runs `retro review` with these lines typed at a terminal."""

    def typing(*lines, expect=0):
        keyboard = io.StringIO("".join(line + "\n" for line in lines))
        keyboard.isatty = lambda: True
        with monkeypatch.context() as patch:
            patch.setenv("NO_COLOR", "1")
            patch.setattr(sys, "stdin", keyboard)
            patch.setattr(type(sys.stdout), "isatty", lambda self: True, raising=False)
            return shop.retro("review", expect=expect).out

    return typing


def journal(shop):
    return [
        (one["state"], one["journal"][-1]["reason"])
        for one in shop.retro("review", "--list", "--json").json["proposals"]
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

    out = review("", "yes?", "a", "d", "after the release", "x", "not true", "q")

    assert out.index(f"+- {LESSON}") < out.index("install everything") < out.index("loaded by Claude Code")
    assert shop.read("CLAUDE.md") == f"## Lessons\n\n- {LESSON}\n"
    assert journal(shop) == [
        ("applied", ""),
        ("deferred", "after the release"),
        ("dismissed", "not true"),
        ("open", ""),
    ]


def test_a_rewording_is_checked_and_shown_before_it_is_approved(shop, review):
    shop.propose()

    out = review("e", "Use /home/mira/pnpm.", "instructions", "e", "Add dependencies with pnpm.", "memory", "a")

    assert "holds a home path" in out
    assert shop.index[0].startswith("- [Add dependencies with pnpm.](")
    assert [state for state, _ in journal(shop)] == ["replaced", "applied"]


@pytest.mark.skipif(sys.platform == "win32", reason="the editor is a shell script")
def test_edits_are_reworded_in_the_editor(shop, review, monkeypatch, tmp_path):
    shop.write("CLAUDE.md", "- Use npm.\n")
    shop.propose(edits=[{"file": "CLAUDE.md", "old": "npm", "new": "yarn"}])
    editor = shop.write(tmp_path / "editor", '#!/bin/sh\nsed s/yarn/pnpm/ "$1" > "$1.new" && mv "$1.new" "$1"\n')
    editor.chmod(0o755)
    monkeypatch.setenv("VISUAL", str(editor))

    review("e", "a")

    assert shop.read("CLAUDE.md") == "- Use pnpm.\n"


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
