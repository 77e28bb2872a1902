"""An ignored finding leads somewhere, whatever has been done about it so far."""

import os
import re
import shlex

import pytest

from agent_retro.base.projects import find_project
from agent_retro.instructions.loading import load_instructions
from agent_retro.triggers.checklists import checklist_at
from tests.builders import FIRST_DAY
from tests.effect.story import RULE
from tests.hooks.client import Hooks

CHECKLIST = """# Shop

## Before Every Commit

**CI will fail if you skip these:**

```sh
make lint  # finds slips
make test
```

Or in one: `make check`
"""


def written_early(story, content):
    story.write("CLAUDE.md", content)
    os.utime(story.project / "CLAUDE.md", (FIRST_DAY.timestamp(),) * 2)


def suggestion(retro):
    """The page's command for its ignored finding, which `show` and the report give too."""
    (finding,) = [one for one in retro("findings", "--json").json["findings"] if one["status"] == "ignored"]
    command = re.search(r"`(retro [^`]+)`", retro().out.partition("ignored: CLAUDE.md")[2])[1]
    assert command in retro("show", finding["id"]).out
    assert command in [one["command"] for one in retro("report", "--json").json["findings"]]
    return shlex.split(command)[1:]


@pytest.fixture
def skipped_checks(story):
    written_early(story, CHECKLIST)
    for _ in range(5):
        story.session().edit("app.py").shell("git commit -m x").agent("Done.").shell("ls").shell("ls").shell(
            "ls"
        ).person("the tests are failing").save()
    return story


def test_failing_checks_lead_to_a_guard_in_two_commands(skipped_checks, retro, project):
    tracking = suggestion(retro)
    assert tracking[:2] == ["lessons", "track"]
    assert "ignored  Before Every Commit\n" in retro(*tracking).out

    assert suggestion(retro) == ["guard", "approve", "git-commit"]
    retro("guard", "approve", "git-commit")

    hooks = Hooks(project)
    hooks.edit("app.py")
    assert "first run `make lint`, `make test`" in str(hooks.before("git commit -m x"))
    assert not hooks.before("make lint && make test && git commit -m x")


def test_a_line_is_tracked_once(skipped_checks, retro):
    tracking = suggestion(retro)
    proposal = retro(*tracking, "--json").json["proposal"]["id"]
    retro("guard", "approve", "git-commit")
    assert suggestion(retro) == ["apply", proposal]
    assert f"retro apply {proposal}" in retro("lessons", "next").out
    assert f"retro apply {proposal}" in retro("lessons").out
    assert f"retro apply {proposal}" in retro("lessons", "show", proposal, expect=1).err

    retro("apply", proposal)

    assert suggestion(retro) == ["lessons", "show", proposal]
    for again in (tracking, ["lessons", "track", "CLAUDE.md:9"], ["lessons", "track", proposal]):
        assert f"already tracked, as {proposal}" in retro(*again).out
        assert retro(*again, "--json").json["proposal"] is None


def test_no_guard_is_promised_for_what_only_messages_show(story, retro):
    written_early(story, "# Shop\n\n- Always add tests for every new feature.\n")
    for _ in range(5):
        story.session().edit("app.py").agent("Done.").person("Please add tests for this").save()

    *command, placeholder = suggestion(retro)

    assert (command[0], placeholder) == ("propose", "…")
    assert "retro lessons" not in retro().out
    retro(*command, "Put a failing case under tests/api before you change a route handler.")
    assert suggestion(retro)[0] == "apply"


def test_a_findings_trigger_does_not_displace_its_lines_own(retro):
    page = retro("demo", "findings", "--json").json
    (finding,) = [one for one in page["findings"] if one["status"] == "ignored"]

    tracked = retro("demo", "lessons", "track", finding["id"], "--json").json

    assert tracked["proposal"] is None
    assert tracked["before"] == retro("demo", "lessons", "show", tracked["id"], "--json").json["before"]


def test_only_the_written_demand_excuses_silence_and_a_waiver_is_a_false_block(story, retro):
    story.session().edit("app.py").shell("git commit -m x").save()
    story.session().edit("app.py").person("Commit it, and skip the tests").shell("git commit -m x").save()
    order = 'command = "git commit", needs = [{command = "make lint"}, {command = "make test"}], since = {edit = "**"}'
    replay = ("guard", "replay", "--trigger", order)
    assert "Likely false blocks (2)" in retro(*replay).out

    story.write("CLAUDE.md", CHECKLIST)

    said = retro(*replay).out
    assert "Nobody objected, but CLAUDE.md:3 forbids it (1)" in said
    assert "Likely false blocks (1)" in said and "not clean: 1 of 2" in said


@pytest.mark.parametrize(
    ("text", "command", "needs"),
    [
        ("- Run `ruff check .` and `pytest -q` before you push.", "git push", ["ruff check", "pytest"]),
        ("- Never commit without running `npm test`.", "git commit", ["npm test"]),
        (
            "Before committing:\n\n1. `cargo fmt`\n2. `cargo test`\n3. `git add .`",
            "git commit",
            ["cargo fmt", "cargo test"],
        ),
        ("## Pre-commit\n- `make lint`\n- If the API changed, `make test`", "git commit", ["make lint"]),
        ("Before a commit, run `npm test` or `yarn test`.", "git commit", [["npm test", "yarn test"]]),
        ("Vor jedem Commit `make test` ausführen.", "git commit", ["make test"]),
        ("コミット前に `make test` を実行する。", "git commit", ["make test"]),
        ("Don't run `make test` before committing.", None, None),
        ("If you changed Go files, run `go test` before committing.", None, None),
        ("## Before a commit\nIf you changed Go files:\n- `go test`", None, None),
        ("- Ask before you commit.\n- `make test` runs the tests.", None, None),
        ("Run `make test` often.", None, None),
    ],
)
def test_a_line_that_names_checks_brings_its_trigger(story, project, text, command, needs):
    story.write("CLAUDE.md", text + "\n")

    found = checklist_at(load_instructions(find_project(project)).file("CLAUDE.md").lines[0])

    assert (found and found.trigger["command"]) == command
    assert (found and [need["command"] for need in found.trigger["needs"]]) == needs


def test_no_sessions_is_not_too_early(story):
    story.lesson()

    assert story.effect()["verdict"] == "not measurable"
    assert "No session was read" in story.effect()["reason"]


def test_errors_say_what_is_wrong_and_their_examples_work(story, retro):
    written_early(story, f"# Shop\n\n- {RULE}\n")
    track = ("lessons", "track", "--command", "x")
    assert "has no line 99: it has 3 lines" in retro(*track, "CLAUDE.md:99", expect=1).err
    assert "is blank" in retro(*track, "CLAUDE.md:2", expect=1).err
    assert "There is no lesson 'p-000000'" in retro("lessons", "show", "p-000000", expect=1).err

    examples = re.findall(r"  retro (.+)", retro("lessons", "track", "CLAUDE.md:3", expect=1).err)

    assert len(examples) == 3
    for example in examples:
        assert retro(*shlex.split(example), "--json").json["proposal"]


def test_a_fall_and_a_trigger_on_messages_are_put_in_plain_words(story, retro):
    story.mistakes(6)
    story.lesson()
    story.kept(6)

    said = retro("lessons", "show", "p-aaaaaa").out
    assert re.search(r"between \d+ fewer and \d+ fewer mistakes in 100 chances", said)
    assert "p =" not in said and "rung" not in retro("lessons", "next").out
    said = retro("lessons", "track", "p-aaaaaa", "--trigger", 'asks = "red-checks"', "--dry-run").out
    assert "“the linter is failing”" in said and "red-checks" not in said


def test_a_mistake_that_was_never_made_cannot_fall(story):
    story.kept(2)
    story.lesson()
    story.kept(2)

    assert story.effect()["reason"].endswith("The mistake was never made before the lesson, so no fall can show.")
