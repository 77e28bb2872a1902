"""A finding held against the instructions, and what is drafted for it."""

from datetime import UTC, datetime, timedelta

import pytest

from agent_retro.cli.open_history import open_history
from agent_retro.findings.model import FailedCommand, Finding, MissingPath, Occurrence, RefusedCall, Wish
from agent_retro.findings.status import assign_status
from agent_retro.history.scope import Scope
from agent_retro.instructions.loading import load_instructions
from tests.builders import Claude, Codex

APRIL = "2026-04-20T12:00:00Z"


def status(shop, kind, detail, *, agent=Claude, day=0, folder="", **fields):
    for hour in (0, 1):
        agent(shop.project / folder, day=day + hour / 24).person(f"Task {day} {hour}").save()
    with open_history(Scope(), quiet=True) as history:
        sessions = history.sessions()[-2:]
        finding = Finding(
            id="f-000000",
            kind=kind,
            title="",
            sessions=[session.id for session in sessions],
            evidence=[],
            occurrences=[Occurrence(session.id, 1, session.started) for session in sessions],
            detail=detail,
            **fields,
        )
        assign_status([finding], load_instructions(history.project), history)
    return finding.status


def told(shop, text, name="CLAUDE.md", **options):
    shop.write(name, text + "\n")
    shop.commit(**options)


@pytest.mark.parametrize(("term", "expected"), [("zsh", "ignored"), ("BSD", "missing")])
def test_a_line_on_one_shell_covers_no_other_fault_of_the_machine(shop, term, expected):
    told(shop, "The shell is zsh: always quote globs.")

    assert status(shop, "failure", FailedCommand("shell"), terms=[term]) == expected


@pytest.mark.parametrize(
    ("phrase", "text", "expected"),
    [
        ("use pnpm, not npm", "Use pnpm.", "ignored"),
        ("use pnpm, not npm", "Always use `npm` for packages.", "conflicting"),
        ("use pnpm, not npm", "The package is published on npm.", "missing"),
        ("always write table-driven tests", "Write table-driven tests.", "ignored"),
        ("never squash commits", "Always squash commits.", "conflicting"),
        ("never squash commits", "Sign all commits.", "missing"),
    ],
)
def test_a_persons_wish_is_held_against_a_rules_words_and_its_sign(shop, phrase, text, expected):
    told(shop, text)

    assert status(shop, "preference", Wish(phrase)) == expected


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

    assert status(shop, "refusal", RefusedCall("make e2e", by)) == expected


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

    assert status(shop, "path", MissingPath(path, right)) == expected


def test_a_path_in_the_users_own_file_may_be_right_in_other_projects(shop, home):
    shop.write(home / ".claude/CLAUDE.md", "Read `lint.yml` first.\n")

    assert status(shop, "path", MissingPath("lint.yml", "lint.yaml")) == "missing"


def test_the_date_of_the_line_tells_covered_from_ignored(shop):
    told(shop, "Use pnpm.", when=APRIL)
    wish = Wish("use pnpm")

    assert status(shop, "preference", wish) == "covered"
    assert status(shop, "preference", wish, day=90) == "ignored"


def test_rewording_a_line_does_not_make_it_new(shop):
    told(shop, "Use pnpm whenever you install a dependency.")
    told(shop, "Use pnpm whenever you install a dependency, please.", when=APRIL)

    assert status(shop, "preference", Wish("use pnpm")) == "ignored"


@pytest.mark.parametrize(("name", "agent"), [("CLAUDE.md", Codex), (".claude/skills/setup/SKILL.md", Claude)])
def test_an_agent_cannot_ignore_what_it_never_loads(shop, name, agent):
    told(shop, "Use pnpm.", name)

    assert status(shop, "preference", Wish("use pnpm"), agent=agent) == "missing"


@pytest.mark.parametrize(("folder", "expected"), [("web", "missing"), ("api", "ignored")])
def test_a_packages_rule_counts_only_for_the_sessions_that_were_told_it(shop, folder, expected):
    shop.write("web/README.md", "")
    told(shop, "Use pnpm.", "api/CLAUDE.md")

    assert status(shop, "preference", Wish("use pnpm"), folder=folder) == expected


def finding_of(shop, kind):
    return next(
        finding for finding in shop.retro("findings", "--all", "--json").json["findings"] if finding["kind"] == kind
    )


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
        assert "retro review f-" in shop.retro("propose", name, *wording, expect=1).err
    assert "something new" in shop.retro("propose", name, "--lesson", "Start pytest with `uv run`.").out


def test_lint_rules_that_keep_failing_are_held_against_the_line_that_names_them(shop):
    told(shop, "Mind errcheck and wrapcheck: always handle and wrap errors.")
    report = "a.go:1:2: Error return value is not checked (errcheck)\nb.go:3:4: error is unwrapped (wrapcheck)"
    for day in range(4):
        session = Claude(shop.project, day=day).person(f"Task {day}").edit("a.go").edit("b.go")
        session.shell("golangci-lint run", report, code=1).edit("a.go").shell("golangci-lint run").save()

    assert finding_of(shop, "failure")["status"] == "ignored"


def test_a_finding_whose_fix_is_a_setting_says_so(shop):
    for day in range(3):
        session = Claude(shop.project, day=day).person(f"Task {day}")
        session.shell("go test ./...", "listen tcp 127.0.0.1:0: bind: operation not permitted", code=1).save()

    assert "In Claude Code's settings" in shop.retro("propose", finding_of(shop, "failure")["id"], expect=1).err
