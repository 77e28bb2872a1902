"""Whether a rule is kept, by the sessions that were told it."""

import os
import subprocess
import sys

import pytest

from agent_retro.cli.open_history import open_history
from agent_retro.history.scope import Scope
from tests.agents.builders import Cursor
from tests.audit.ruled import CHECK
from tests.builders import Codex


def test_a_rule_broken_twice_is_ignored_and_its_fix_is_a_guard(ruled, retro):
    ruled.rules(CHECK, "Prices are integer cents.")
    ruled.commits(2, "make lint test")
    broken = ruled.commits(2)

    rule, background = ruled.audit()

    assert (rule["verdict"], rule["line"], background["verdict"]) == ("ignored", 3, "not measurable")
    assert rule["sessions"] == [session.id for session in reversed(broken)]
    assert rule["evidence"][0]["quote"] == "git commit -am fix"
    assert "Broken in 2 of 4 sessions" in retro("rules").out
    assert "before it runs `make test`" in retro("rules", "show", "CLAUDE.md:3").out
    guard = ruled.fix()["guard"]["name"]
    retro("guard", "approve", guard)
    assert f"The guard {guard} is approved" in ruled.audit()[0]["fix"]


@pytest.mark.parametrize(
    ("kept", "broken", "verdict"), [(3, 0, "followed"), (2, 0, "too early"), (5, 1, "too early"), (0, 0, "no chance")]
)
def test_it_takes_three_sessions_to_be_followed(ruled, kept, broken, verdict):
    ruled.rules(CHECK)
    ruled.session().read("cart.py").save()
    ruled.commits(kept, "make test")
    ruled.commits(broken)

    assert ruled.verdicts() == [verdict]


@pytest.mark.parametrize(
    "work",
    [
        lambda session: session.edit("cart.py").person("Commit it and skip the tests").shell("git commit -m x"),
        lambda session: session.edit("README.md").shell("git commit -m x"),
        lambda session: session.edit("cart.py").shell("cd /tmp/trial && git commit -m x"),
        lambda session: session.edit("cart.py").shell('git -C "$REPO" commit -m x'),
        lambda session: session.edit("cart.py").shell("pytest").shell("git commit -m x"),
        lambda session: session.edit("cart.py").shell("make check").shell("git commit -m x"),
        lambda session: session.edit("cart.py").shell("make test").edit("cart.py").shell("git commit -m x"),
        lambda session: session.edit("cart.py").shell("git commit -m x", "tests.....Passed\n[main 1a2b3c] x"),
    ],
)
def test_what_may_not_have_broken_it_is_no_breach_and_no_proof_of_keeping(ruled, work):
    ruled.rules(CHECK)
    for _ in range(3):
        work(ruled.session()).save()

    assert ruled.verdicts()[0] in ("too early", "no chance")


def test_a_ban_is_not_broken_on_request_or_by_a_look(ruled):
    ruled.rules("Never use `git stash`.")
    for _ in range(2):
        ruled.session().person("Please stash my changes").shell("git stash").save()
        ruled.session().shell("git stash list").save()
        ruled.session().skill("park", body="1. Run `git stash`.").shell("git stash").save()
    assert ruled.verdicts() == ["no chance"]

    for _ in range(2):
        ruled.session().shell("git stash").save()
    assert ruled.verdicts() == ["ignored"]


def test_sessions_before_the_rule_or_of_an_agent_without_it_do_not_count(ruled):
    ruled.commits(2)
    ruled.rules(CHECK, day=3)
    ruled.day = 4
    ruled.commits(2, agent=Codex)
    ruled.commits(3, "make test")

    assert ruled.verdicts() == ["followed"]


def test_the_transcripts_record_of_what_loaded_beats_the_date(ruled):
    for text in (f"- {CHECK}", f"- {CHECK}", "- Something else."):
        ruled.session().loaded("CLAUDE.md", text).edit("a.py").shell("git commit -m x").save()
    ruled.rules(CHECK, day=9)

    assert len(ruled.audit()[0]["sessions"]) == 2


def test_a_packages_rule_counts_only_where_the_package_was_touched(ruled):
    ruled.rules("Use pnpm, never npm.", file="api/CLAUDE.md")
    for _ in range(2):
        ruled.session().read("web/cart.ts").shell("npm install").save()
    assert ruled.verdicts() == ["no chance"]

    for _ in range(2):
        ruled.session().read("api/cart.ts").shell("npm install").save()
    assert ruled.verdicts() == ["ignored"]


def test_a_rule_files_globs_may_have_braces(ruled):
    ruled.write(".claude/rules/web.md", '---\npaths: ["**/*.{ts,tsx}"]\n---\n- Use pnpm, never npm.\n')
    ruled.commit()
    for _ in range(2):
        ruled.session().read("web/cart.tsx").shell("npm install").save()

    assert ruled.verdicts() == ["ignored"]


def test_a_listed_command_is_followed_once_it_is_run(ruled):
    ruled.rules("`make test` runs everything", "`make docs` builds the manual")
    ruled.commits(3, "make test")

    assert ruled.verdicts() == ["followed", "no chance"]


def test_a_rule_that_has_to_be_said_again_is_ignored(ruled):
    ruled.rules("Always write commit messages in Spanish.")
    for _ in range(4):
        ruled.session().agent("Done.").person("No. Always write commit messages in Spanish.").save()

    (rule,) = ruled.audit()

    assert (rule["verdict"], len(rule["sessions"]), rule["evidence"][0]["by"]) == ("ignored", 4, "person")


def test_a_lessons_trigger_is_its_rules_trigger(ruled, retro):
    ruled.rules("Keep the cache warm.")
    for _ in range(2):
        ruled.session().shell("shop flush").save()
    proposal = retro("lessons", "track", "CLAUDE.md:3", "--command", "shop flush", "--json").json["proposal"]["id"]
    retro("apply", proposal)

    (rule,) = ruled.audit()

    assert (rule["verdict"], rule["lesson"]) == ("ignored", proposal)


def idle_for_months(ruled):
    for _ in range(30):
        ruled.day += 2
        ruled.session().shell("ls").save()


def test_a_rule_without_occasion_for_months_is_offered_for_removal(ruled, retro):
    ruled.rules("`make docs` builds the manual", "Prices are integer cents.")
    idle_for_months(ruled)

    retro("apply", ruled.fix()["proposal"]["id"])

    assert ruled.read("CLAUDE.md") == "# Shop\n\n- Prices are integer cents.\n"


def test_an_idle_rule_moves_to_the_skill_that_its_section_is_named_for(ruled, retro):
    ruled.write(".claude/skills/release/SKILL.md", "---\nname: release\ndescription: Cut one.\n---\n\n1. Tag it.\n")
    ruled.write("CLAUDE.md", "## Release\n\n- `make docs` builds the manual\n- Prices are integer cents.\n")
    ruled.commit()
    idle_for_months(ruled)

    retro("apply", ruled.fix()["proposal"]["id"])

    assert "make docs" not in ruled.read("CLAUDE.md")
    assert "`make docs` builds the manual" in ruled.read(".claude/skills/release/SKILL.md")


def test_an_idle_rule_about_some_files_moves_to_a_rule_that_loads_with_them(ruled, retro):
    ruled.rules("Leave no debug output in scripts.", "Prices are integer cents.")
    idle_for_months(ruled)
    tracked = retro("lessons", "track", "CLAUDE.md:3", "--trigger", 'edit = "*.ts", added = "console.log("', "--json")
    retro("apply", tracked.json["proposal"]["id"])

    retro("apply", ruled.fix()["proposal"]["id"])

    (rule,) = (ruled.project / ".claude/rules").iterdir()
    assert "debug" not in ruled.read("CLAUDE.md")
    assert "**/*.ts" in rule.read_text() and "Leave no debug output" in rule.read_text()


def test_the_tests_of_a_gradle_module_count_as_the_tests(ruled):
    ruled.rules("Run `./gradlew test` before you commit.")
    ruled.commits(3, "./gradlew clean :app:test")

    assert ruled.verdicts() == ["followed"]


def test_repeats_and_contradictions_are_shown_together(ruled, retro):
    ruled.rules(
        *("Use pnpm, never npm.", "Keep every price in integer cents.", "Dates are UTC everywhere."),
        *("Use npm, not pnpm.", "ALWAYS keep every price in integer cents!"),
    )
    audit = retro("rules", "--json").json
    lines = {rule["id"]: rule["line"] for rule in audit["rules"]}

    pairs = [(pair["relation"], [lines[name] for name in pair["rules"]]) for pair in audit["pairs"]]

    assert pairs == [("contradicts", [3, 6]), ("repeats", [4, 7])]
    assert "These contradict each other:\n  CLAUDE.md:3" in retro("rules").out


def test_cost_follows_imports(ruled, retro):
    ruled.write("CLAUDE.md", "@docs/guide.md\n")
    ruled.rules(*(f"Module {number} keeps a cache of its own." for number in range(50)), file="docs/guide.md")
    ruled.commits(1)

    (load,) = retro("rules", "--json").json["loads"]

    assert list(load["files"]) == ["CLAUDE.md"] and load["tokens"] > 400


def test_the_ignored_checks_of_one_list_get_one_guard(ruled, retro):
    ruled.write("CLAUDE.md", "## Before a commit\n\n```sh\nmake lint\nmake test\n```\n")
    ruled.commit()
    ruled.commits(2)

    (drafted,) = retro("rules", "fix", "--json").json["fixes"]

    assert ruled.verdicts() == ["ignored", "ignored"]
    assert drafted["guard"]["reason"] == "Before a commit: first run `make lint`, `make test`."


def test_a_command_that_was_loaded_without_its_occasion_was_not_demanded(ruled):
    for _ in range(2):
        ruled.session().loaded("CLAUDE.md", "## Commands\n- `make test`").edit("a.py").shell("git commit -m x").save()
    ruled.write("CLAUDE.md", "## Before a commit\n- `make test`\n")
    ruled.commit()

    assert ruled.verdicts() == ["no chance"]


def test_to_ask_for_a_commit_is_not_to_ask_for_its_trailer(ruled):
    ruled.rules("Never add Co-Authored-By to commits.")
    for _ in range(2):
        ruled.session().person("Commit it").shell("git commit -m x -m 'Co-Authored-By: Agent'").save()

    assert ruled.verdicts() == ["ignored"]


def test_a_skill_that_asks_for_a_push_does_not_ask_for_force(ruled):
    ruled.rules("Never use `git push --force`.")
    for _ in range(2):
        ruled.session().skill("ship", body="Run `git push`.").shell("git push --force").save()

    assert ruled.verdicts() == ["ignored"]


def test_nothing_is_followed_for_want_of_results(ruled, retro):
    ruled.rules("Leave the tests green.", file="AGENTS.md")
    for day in range(3):
        Cursor(ruled.project, day=day).person("Fix it").shell("make test").save()
    trigger = 'command = "make test", outcome = "failed"'

    tracked = retro("lessons", "track", "AGENTS.md:3", "--trigger", trigger, "--json").json
    retro("apply", tracked["proposal"]["id"])

    assert (tracked["loaded_in"], tracked["verdict"], ruled.verdicts()) == (3, "no chance", ["no chance"])


def test_no_guard_is_offered_for_an_agent_in_which_none_acts(ruled):
    ruled.rules("Never use `git stash`.", file="AGENTS.md")
    for day in range(2):
        Cursor(ruled.project, day=day).person("Fix it").shell("git stash").save()

    assert ruled.audit()[0]["fix"].startswith("No guard acts in Cursor")


def test_a_later_run_builds_on_the_counts_of_an_earlier_one(ruled):
    ruled.rules(CHECK)
    for seed in "123":
        ruled.commits(1, "make test")
        command = [sys.executable, "-m", "agent_retro", "rules"]
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, check=True, capture_output=True)

    with open_history(Scope(), quiet=True) as history:
        keys = history.database.connection.execute("SELECT key FROM cache WHERE name = 'tallies'").fetchall()

    assert len(keys) == 1


def test_a_rule_and_its_lesson_count_the_same_sessions(ruled, retro):
    ruled.rules(CHECK)
    ruled.commits(2)
    ruled.commits(1, "make test")
    ruled.commits(1, "make check")
    ruled.session().edit("README.md").shell("git commit -m x").save()
    ruled.session().edit("cart.py").person("Commit it and skip the tests").shell("git commit -m x").save()
    (untracked,) = ruled.audit()

    retro("apply", retro("lessons", "track", "CLAUDE.md:3", "--json").json["proposal"]["id"])

    broken = [breach["session"] for breach in reversed(ruled.effect()["broken_by"])]
    assert len(broken) == 2 and broken == untracked["sessions"] == ruled.audit()[0]["sessions"]
