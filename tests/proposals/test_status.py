"""A finding held against the instructions, and what is drafted for it."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from agent_retro.base.projects import find_project
from agent_retro.findings.model import Finding, Occurrence, finding_id
from agent_retro.findings.status import assign_status
from agent_retro.findings.words.themes import themes
from agent_retro.findings.written.topics import topics
from agent_retro.instructions.loading import load_instructions
from agent_retro.transcripts.model import Session
from tests.builders import FIRST_DAY, Claude

MARCH = FIRST_DAY.timestamp()
APRIL = "2026-04-20T12:00:00Z"


def status(shop, kind, subject, *, key="", agent="claude", when=MARCH, **fields):
    sessions = [Session(name, agent, started=when) for name in "ab"]
    occurrences = [Occurrence(session.id, 1, when) for session in sessions]
    known = {"id": finding_id("preference", key), "title": "", "sessions": ["a", "b"], "evidence": []}
    finding = Finding(**known | fields, kind=kind, occurrences=occurrences, subject=subject)
    assign_status([finding], load_instructions(find_project(shop.project)), sessions)
    return finding.status


def told(shop, text, name="CLAUDE.md", **options):
    shop.write(name, text + "\n")
    shop.commit(**options)


@pytest.mark.parametrize(
    ("theme", "text", "expected"),
    [
        ("red-checks", "Run the linter and the tests\nbefore you push.", "ignored"),
        ("red-checks", "Never commit without running the tests.", "ignored"),
        ("red-checks", "## Before each commit\n```sh\nmake lint\n```", "ignored"),
        ("red-checks", "- コミット前に必ずテストを実行すること。", "ignored"),
        ("red-checks", "## Commands\n```sh\nmake lint\n```", "missing"),
        ("red-checks", "A hook runs the linter before each commit.", "missing"),
        ("red-checks", "<!-- Run the linter before you push. -->", "missing"),
        ("add-tests", "Write a test for every new feature.", "ignored"),
        ("add-tests", "Tests live in tests/. Run them with `make test`.", "missing"),
        ("fold-commits", "Never amend a commit.", "conflicting"),
        ("fold-commits", "Fold each fix into its commit.", "ignored"),
        ("fold-commits", "# Shop\n## Reviews\n- Fold each fix into its commit.", "missing"),
        ("fold-commits", "When you answer a review,\ndo this:\n\n1. Fold each fix into its commit.", "missing"),
        ("ship", "Never push to main without asking.", "missing"),
        ("ship", "Always commit, then push and open a pull request when done.", "missing"),
    ],
)
def test_a_theme_is_written_down_only_by_a_rule_that_says_it(shop, theme, text, expected):
    told(shop, text)

    assert (
        status(
            shop,
            themes()[theme].kind,
            {"skill": theme, "steps": "Push."} if theme == "ship" else {},
            key=theme,
            terms=themes()[theme].terms,
        )
        == expected
    )


@pytest.mark.parametrize(("title", "expected"), [("The shell is zsh", "ignored"), ("The tools are BSD's", "missing")])
def test_a_line_on_one_shell_covers_no_other_fault_of_the_machine(shop, title, expected):
    told(shop, "The shell is zsh: always quote globs.")

    assert status(shop, "failure", {"category": "shell"}, title=title) == expected


def test_another_rule_about_the_same_command_does_not_cover_its_failure(shop):
    told(shop, "Never `git commit --no-verify`. If a hook fails, mend the cause.")

    assert status(shop, "failure", {"category": "git"}, terms=["commit", "git commit"]) == "missing"


def test_every_topic_belongs_to_a_theme_or_a_category():
    assert topics().keys() - themes().keys() == {"lint", "directory", "shell"}


@pytest.mark.parametrize(
    ("phrase", "text", "expected"),
    [
        ("use pnpm, not npm", "Use pnpm.", "ignored"),
        ("use pnpm, not npm", "Always use `npm` for packages.", "conflicting"),
        ("use pnpm, not npm", "The package is published on npm.", "missing"),
        ("why aren't these table-driven tests?", "Write table-driven tests.", "ignored"),
        ("never squash commits", "Always squash commits.", "conflicting"),
        ("never squash commits", "Sign all commits.", "missing"),
    ],
)
def test_a_persons_wish_is_held_against_a_rules_words_and_its_sign(shop, phrase, text, expected):
    told(shop, text)

    assert status(shop, "preference", {"phrase": phrase}) == expected


@pytest.mark.parametrize(
    ("by", "text", "expected"),
    [
        ("person", "Always run `make e2e` first.", "conflicting"),
        ("rule", "Always run `make e2e` first.", "wrong"),
        ("person", "Do not run `make e2e`; it is slow.", "ignored"),
        ("person", "Start the database before `make e2e`.", "missing"),
        ("person", "Never run `make e2e --live`.", "missing"),
        ("person", "Always run `make e2e-quick`.", "missing"),
        ("person", "## Commands\n```\nmake e2e\n```", "missing"),
    ],
)
def test_a_refused_command_is_held_against_what_is_said_of_that_very_command(shop, by, text, expected):
    told(shop, text)

    assert status(shop, "refusal", {"command": "make e2e", "by": by}) == expected


@pytest.mark.parametrize(
    ("path", "right", "text", "expected"),
    [
        ("src/app/db", "src/app/store", "- `app/db/`: the database", "wrong"),
        ("lint.yml", "lint.yaml", "See [the rules](./lint.yml).", "wrong"),
        ("docs/plan.md", "", "Read docs/plan.md first.", "wrong"),
        ("docs/plan.md", "", "Read docs/plan.md if it is there.", "missing"),
        ("settings.local.json", "", "Overrides go into settings.local.json.", "missing"),
        ("db.py", "src/db.py", "The helpers are in `db.py`.", "missing"),
        ("store", "src/store", "The `store` package holds the state.", "missing"),
        ("lint.yml", "lint.yaml", "See ci/lint.yml and my-lint.yml.", "missing"),
        ("lint.yml", "lint.yaml", "There is no `lint.yml`; it is `lint.yaml`.", "ignored"),
    ],
)
def test_a_path_is_wrong_only_where_a_line_sends_the_agent_to_it(shop, path, right, text, expected):
    told(shop, text)

    assert status(shop, "path", {"path": path, "correct_path": right}) == expected


def test_a_path_in_the_users_own_file_may_be_right_in_other_projects(shop, home):
    shop.write(home / ".claude/CLAUDE.md", "Read `lint.yml` first.\n")

    assert status(shop, "path", {"path": "lint.yml", "correct_path": "lint.yaml"}) == "missing"


def test_the_date_of_the_line_tells_covered_from_ignored(shop):
    told(shop, "Use pnpm.", when=APRIL)
    wish = {"phrase": "use pnpm"}

    assert status(shop, "preference", wish) == "covered"
    assert status(shop, "preference", wish, when=time.time()) == "ignored"
    assert status(shop, "preference", wish, when=0) == "missing"


def test_rewording_a_line_does_not_make_it_new(shop):
    told(shop, "Use pnpm whenever you install a dependency.")
    told(shop, "Use pnpm whenever you install a dependency, please.", when=APRIL)

    assert status(shop, "preference", {"phrase": "use pnpm"}) == "ignored"


@pytest.mark.parametrize(
    ("name", "agent"), [("CLAUDE.md", "codex"), ("AGENTS.md", "gemini"), (".claude/skills/setup/SKILL.md", "claude")]
)
def test_an_agent_cannot_ignore_what_it_never_loads(shop, name, agent):
    told(shop, "Use pnpm.", name)

    assert status(shop, "preference", {"phrase": "use pnpm"}, agent=agent) == "missing"


def finding_of(shop, kind):
    return next(one for one in shop.retro("findings", "--all", "--json").json["findings"] if one["kind"] == kind)


def test_a_stale_path_is_mended_in_its_line_and_put_back_byte_for_byte(shop):
    shop.write("config/lint.yaml", "")
    told(shop, "# Shop\r\n\r\n- Read `config/lint.yml` before writing code.\r")
    before = shop.files()
    for day in range(3):
        session = Claude(shop.project, day=day).person(f"Task {day}")
        session.read("config/lint.yml", missing=True).read("config/lint.yaml").save()

    finding = finding_of(shop, "path")
    name = shop.retro("propose", finding["id"], "--json").json["id"]
    shop.retro("apply", name)

    assert (finding["status"], finding["place"]["line"]) == ("wrong", 3)
    assert shop.read("CLAUDE.md") == "# Shop\r\n\r\n- Read `config/lint.yaml` before writing code.\r\n"
    assert finding_of(shop, "path")["status"] == "covered"
    shop.retro("undo", name)
    assert shop.files() == before


def fail_and_recover(shop, **when):
    session = Claude(shop.project, **when).person(f"Task of {when}")
    session.shell("pytest tests", "ModuleNotFoundError: No module named 'shop'", code=2)
    session.shell("uv run pytest tests", "3 passed").save()


def test_a_failing_command_that_the_instructions_prescribe_is_replaced(shop):
    told(shop, "Test with `pytest`.")
    for day in range(3):
        fail_and_recover(shop, day=day)

    proposal = shop.retro("propose", finding_of(shop, "failure")["id"], "--json").json

    assert "-Test with `pytest`.\n+Test with `uv run pytest`.\n" in proposal["diff"]


def test_a_lesson_counts_however_it_is_worded_and_is_not_written_twice(shop):
    for day in range(3):
        fail_and_recover(shop, day=day)
    name = finding_of(shop, "failure")["id"]
    assert "`uv run pytest`" in shop.retro("propose", name, "--dry-run").out

    shop.retro("apply", shop.retro("propose", name, "--lesson", "Go through the venv.", "--json").json["id"])
    assert finding_of(shop, "failure")["status"] == "covered"
    fail_and_recover(shop, start=datetime.now(UTC) + timedelta(minutes=1))

    assert finding_of(shop, "failure")["status"] == "ignored"
    for wording in ((), ("--lesson", "You really must go through the venv.")):
        assert "retro lessons track f-" in shop.retro("propose", name, *wording, expect=1).err
    assert "something new" in shop.retro("propose", name, "--lesson", "Start pytest with `uv run`.").out


def test_lint_rules_that_keep_failing_are_held_against_the_line_that_names_them(shop):
    told(shop, "Mind errcheck and wrapcheck: always handle and wrap errors.")
    report = "a.go:1:2: Error return value is not checked (errcheck)\nb.go:3:4: error is unwrapped (wrapcheck)"
    for day in range(4):
        session = Claude(shop.project, day=day).person(f"Task {day}").edit("a.go").edit("b.go")
        session.shell("golangci-lint run", report, code=1).save()

    assert finding_of(shop, "failure")["status"] == "ignored"


def test_a_routine_becomes_a_skills_skeleton(shop):
    for day in range(4):
        Claude(shop.project, day=day).person(f"Task {day}").agent("Done.").person("commit, push and open a PR").save()

    proposal = shop.retro("propose", finding_of(shop, "routine")["id"], "--json").json

    assert proposal["files"][0] == ".claude/skills/ship/SKILL.md"
    assert "+1. " in proposal["diff"]


def test_a_finding_whose_fix_is_a_setting_says_so(shop):
    for day in range(3):
        session = Claude(shop.project, day=day).person(f"Task {day}")
        session.shell("go test ./...", "listen tcp 127.0.0.1:0: bind: operation not permitted", code=1).save()

    assert "is a setting" in shop.retro("propose", finding_of(shop, "failure")["id"], expect=1).err
