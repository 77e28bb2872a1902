"""What is proposed for a lesson that does not work. Nothing is written before its approval."""

import time
from pathlib import Path

from agent_retro.base.memory_index import default_memory_folder
from tests.builders import FIRST_DAY, Codex
from tests.effect.story import CORRECTION, RULE
from tests.hooks.client import Hooks


def approve(story):
    rung = story.climb()
    story.retro("apply", rung["proposal"]["id"])
    return rung["rung"]["rung"], rung["rung"]["kind"]


def test_a_lesson_for_another_agent_is_brought_to_that_one(story):
    story.lesson()
    story.mistakes(2, agent=Codex)
    story.climb()
    assert not (story.project / "AGENTS.md").exists()

    assert approve(story) == (1, "promote")
    assert RULE in story.read("AGENTS.md") and RULE in story.read("CLAUDE.md")
    assert story.effect()["verdict"] == "too early"


def test_the_file_that_hides_a_lesson_is_mended(story):
    story.write("CLAUDE.md", "# Notes\n")
    story.lesson(file="AGENTS.md")
    story.mistakes(2)

    assert approve(story) == (1, "import")
    assert "@AGENTS.md" in story.read("CLAUDE.md")
    assert story.effect()["verdict"] == "too early"


def test_a_teams_line_past_the_limit_pushes_no_other_out(story):
    filler = "".join(f"- Fact number {number} about the shop and its ways.\n" for number in range(900))
    story.lesson(file="AGENTS.md", content=f"# Shop\n\n{filler}- {RULE}\n")
    story.mistakes(2, agent=Codex)
    assert "it stops before line" in story.effect()["reason"]

    rung = story.climb()

    assert "proposal" not in rung and "Shorten AGENTS.md, or raise" in rung["rung"]["text"]


def test_a_memory_past_the_limit_is_made_to_load_and_stays_personal(story, retro):
    index = Path(default_memory_folder(str(story.project)), "MEMORY.md")
    index.parent.mkdir(parents=True)
    full = "".join(f"- Fact {number}\n" for number in range(200)) + f"- {RULE}\n"
    index.write_text(full)
    story.mistakes(2)
    tracking = ("lessons", "track", f"{index}:201", "--command", "pip install", "--added", "2026-03-01", "--json")
    retro("apply", retro(*tracking).json["proposal"]["id"])
    assert story.effect()["verdict"] == "never loaded"

    assert approve(story) == (1, "promote")
    assert (
        index.read_text() == full
        and f"In {story.project.name}: {RULE}" in (Path.home() / ".claude/CLAUDE.md").read_text()
    )
    assert story.effect()["verdict"] == "too early"
    assert [path.name for path in story.project.iterdir()] == [".git"]


def test_a_lesson_about_some_files_moves_to_a_rule_for_them(story):
    story.lesson({"edit": "*.txt", "added": "pip"})
    for _ in range(2):
        story.session().edit("setup.txt", new="pip install x").save()

    assert approve(story) == (2, "rule")
    (rule,) = (story.project / ".claude/rules").iterdir()
    assert "**/*.txt" in rule.read_text() and RULE in rule.read_text()
    assert RULE not in story.read("CLAUDE.md")


def test_a_lesson_that_is_broken_in_a_skill_moves_into_it(story):
    story.write(".claude/skills/deps/SKILL.md", "---\nname: deps\ndescription: Add one\n---\n1. Install it.\n")
    story.lesson()
    story.mistakes(2, fields={"attributionSkill": "deps"})

    assert approve(story) == (2, "skill")
    assert RULE in story.read(".claude/skills/deps/SKILL.md")


def test_a_failure_gets_a_hint_with_what_worked_last_time(story, retro):
    failure = "bash: python: command not found"
    story.lesson({"command": "python", "error": "*: python"})
    for _ in range(2):
        story.session().shell("python tools/gen.py", failure, code=127).shell("python3 tools/gen.py").save()

    rung = story.climb()
    retro("guard", "approve", rung["guard"]["name"])
    call = {"tool_name": "Bash", "tool_input": {"command": "python x.py"}, "error": f"Exit code 127\n{failure}"}
    hint = Hooks(story.project).fire("PostToolUseFailure", **call)["hookSpecificOutput"]["additionalContext"]

    assert (rung["rung"]["rung"], rung["rung"]["kind"]) == (2, "hint")
    assert "Last time, this worked: `python3" in hint


def test_an_ignored_lesson_gets_a_guard_that_is_tightened_if_its_warning_is_ignored_too(story, retro):
    story.lesson()
    story.mistakes(1)
    assert story.effect()["next"] is None

    story.mistakes(1)
    rung = story.climb()
    assert (rung["guard"]["state"], rung["guard"]["reason"], rung["guard"]["replay"]["clean"]) == (
        "waiting",
        RULE,
        True,
    )
    assert "permission rule" in rung["rung"]["notes"][0]
    assert story.climb()["rung"]["command"] == "retro guard approve pip-install"

    retro("guard", "approve", "pip-install")
    assert "is approved" in story.effect()["next"]["text"]
    story.day = max(story.day, int((time.time() - FIRST_DAY.timestamp()) // 86400) + 1)
    story.mistakes(2)
    assert story.effect()["next"]["command"] == "retro guard set pip-install deny"
    assert story.read("CLAUDE.md").count(RULE) == 1


def test_no_guard_is_proposed_if_its_replay_is_not_clean(story, retro):
    story.lesson({"command": "pip"})
    story.mistakes(2)
    story.session().shell("pip list").save()

    assert story.climb()["rung"]["text"].startswith("No guard")
    assert retro("guard", "--json").json["guards"] == []


def test_no_guard_is_proposed_for_what_no_hook_can_see(story):
    story.lesson({"says": CORRECTION})
    story.mistakes(2)

    assert "cannot recognise this before" in story.climb()["rung"]["text"]


def test_a_lesson_and_its_guard_are_retired_when_their_files_have_gone(story, retro):
    story.write("legacy/a.py", "")
    story.lesson({"edit": "legacy/"})
    story.commit()
    retro("guard", "propose", "--lesson", "p-aaaaaa")
    retro("guard", "approve", "legacy")
    story.kept(3)
    assert story.effect()["next"] is None

    story.git("rm", "-r", "legacy")
    story.commit()

    assert approve(story) == (0, "retire")
    assert RULE not in story.read("CLAUDE.md") and retro("lessons", "--json").json["lessons"] == []
    assert retro("guard", "--json").json["guards"][0]["retire"] == "its lesson was retired"


def test_files_are_not_taken_for_gone_when_git_cannot_list_them(story, project):
    story.write("legacy/a.py", "")
    story.write("legacy/b.py", "b")
    story.lesson({"edit": "legacy/*.py"})
    story.commit()
    story.git("rm", "legacy/a.py")
    story.commit()
    story.kept(3)

    (project / ".git/index").write_bytes(b"damaged")

    assert story.effect()["next"] is None


def test_a_lesson_with_no_chance_for_months_is_retired_and_one_that_is_kept_is_not(story):
    story.lesson()
    story.day += 60
    for _ in range(30):
        story.session().shell("ls").save()
    assert story.effect()["next"]["kind"] == "retire"

    story.kept(1)
    assert story.effect()["next"] is None
