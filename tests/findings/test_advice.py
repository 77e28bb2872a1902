"""A lesson names the cause that the evidence shows, and can be pasted as it stands."""

import pytest

from tests.builders import Claude, Codex
from tests.findings.finding import failing, found, only


def outside_the_sandbox(session, command):
    again = {"cmd": command, "sandbox_permissions": "require_escalated"}
    session.call("exec_command", again, "Process exited with code 0\nOutput:\n9 passed")


@pytest.mark.parametrize("working", ["mise exec -- go test", "GOFLAGS=. go test"])
def test_the_command_that_worked_is_kept_whole(daily, working):
    daily(lambda s, _: s.shell("go test ./...", "--- FAIL: TestClock (2s)", code=1).shell(f"{working} ./...", "ok"))

    assert only().lesson == f"When `go test` fails with “--- FAIL: TestClock (2s)”, run `{working}`."


def test_the_projects_own_folder_in_a_variable_becomes_relative(project, daily):
    error = "ModuleNotFoundError: No module named 'shop'"
    daily(lambda s, _: s.shell("python a.py", error, code=1).shell(f"PYTHONPATH={project} python a.py"))

    assert only().lesson == "Run `PYTHONPATH=. python` for code that imports `shop`."


def test_an_option_that_mends_it_is_named(daily):
    def work(session, day):
        session.shell("cargo build", "error: no storage backend was chosen", code=1)
        session.shell("cargo build --verbose --all-features")

    daily(work)

    assert only().lesson == "When `cargo build` fails with “no storage backend was chosen”, give it `--all-features`."


def test_a_warning_that_the_tool_got_past_is_not_the_cause(daily):
    def work(session, day):
        output = "Update check failed, using cached copy: getaddrinfo ENOTFOUND example.com\nExit code: SIGABRT"
        session.shell("npm test", output, code=1)
        if day == 2:
            outside_the_sandbox(session, "npm test")

    daily(work, agent=Codex)

    assert (only().title, len(only().sessions)) == ("The sandbox stops `npm test`", 3)
    assert "network" not in only().advice


@pytest.mark.parametrize(
    ("denied", "advice"),
    [
        ("/home/ana/.cache/pip/http/1f", "add `~/.cache/pip` to `sandbox.filesystem.allowWrite`"),
        (
            "/home/ana/.ssh/known_hosts",
            "to `sandbox.excludedCommands` in Claude Code's settings. That lifts the whole sandbox",
        ),
        (
            "/home/ana/notes.txt",
            "to `sandbox.excludedCommands` in Claude Code's settings. That lifts the whole sandbox",
        ),
    ],
)
def test_sandbox_advice_opens_a_tools_own_folder_and_never_the_home(daily, denied, advice):
    daily(failing("pip install rich", f"open {denied}: Operation not permitted"))

    assert advice in only().advice


@pytest.mark.parametrize(
    ("output", "rule"),
    [
        ("a.go:3:1: error is not wrapped: sig: func x() (wrapcheck)", "wrapcheck"),
        ("a.py:1:1: B904 Raise with a cause", "B904"),
        ("  3:1  error  Unexpected console statement  no-console", "no-console"),
        ("a.ts:1:2 lint/style/noVar  FIXABLE ━━━\n\n  × Use let or const.", "noVar"),
        ("error: this loop never ends\n  = help: see rust-clippy/1/index.html#endless", "endless"),
    ],
)
def test_a_lint_lesson_names_the_rule_and_cites_only_where_the_agent_mended_it(daily, output, rule):
    daily(lambda s, _: s.shell("make lint", output, code=1).edit("a.py").shell("make lint"))
    daily(failing("make lint", output), [3, 4])

    assert (only().lesson, len(only().sessions)) == (f"Follow the lint rule `{rule}` as you write code.", 3)


def test_the_task_that_formats_is_learned_only_where_the_check_then_passed(daily):
    def work(session, day):
        session.shell("npm run lint", "Code style issues found", code=1).shell("npm run lint:fix")
        (session if day else session.edit("a.js")).shell("npm run lint")

    daily(work, range(4))

    assert (only().lesson, len(only().sessions)) == ("Run `npm run lint:fix` before `npm run lint`.", 3)


def test_shell_lessons_hold_the_slips_that_were_made_and_no_others(daily):
    daily(failing("grep -r --include=*.rb tax .", "zsh:1: no matches found: --include=*.rb"))
    daily(failing("cat -A a.rb", "cat: illegal option -- A"))
    daily(failing("echo (a", "zsh:1: parse error near `)'"), [3])

    assert [(finding.lesson, len(finding.sessions)) for finding in found()] == [
        ("The shell is zsh: quote `*`, `?` and brackets in arguments.", 3),
        ("The tools here are BSD's: do not use `cat -A`.", 3),
    ]


def test_what_a_hook_asks_for_is_not_known_to_work(daily):
    daily(lambda s, _: s.blocked("npm install", "Wrong manager. Use `pnpm install` here."))

    assert (only().faint, only().lesson) == (True, "")


def test_a_cure_cites_only_the_sessions_in_which_it_worked_and_keeps_its_plain_word(daily):
    def work(session, day):
        session.shell("cargo build", "error: no storage backend was chosen", code=1)
        session.shell("cargo build --features sqlite3" if day else "cargo build --offline")

    daily(work, range(4))

    assert only().lesson.endswith("give it `--features sqlite3`.") and len(only().sessions) == 3


def test_what_the_latest_session_mended_for_good_leaves_the_page(daily):
    daily(lambda s, _: s.shell("go test", "--- FAIL: TestClock (2s)", code=1).shell("TZ=UTC go test", "ok"))
    assert not only().faint

    daily(lambda s, _: s.shell("go test", "--- FAIL: TestClock (2s)", code=1).edit("a.go").shell("go test", "ok"), [3])

    assert only().faint


def test_a_fact_about_a_machine_cites_one_machine(retro):
    for day, user in enumerate(["ana", "ana", "ana", "bo"]):
        session = Claude(f"/home/{user}/shop", day=day).person(f"Task {day}")
        session.shell("cat -A a.rb", "cat: illegal option -- A", code=1).save()

    (finding,) = retro("findings", "--all-projects", "--json").json["findings"]

    assert len(finding["sessions"]) == 3


def test_an_error_is_not_quoted_with_a_command_that_may_not_have_printed_it(daily):
    daily(failing("./seed.sh; ./sync.sh", "Error: the schema registry is locked by another deployment"))

    assert only().evidence[0].quote == "Error: the schema registry is locked by another deployment"


def test_nothing_is_advised_that_no_session_saw_work(daily):
    daily(failing("python a.py", "bash: python: command not found"))

    assert (only().faint, only().lesson, only().detail.fix) == (False, "`python` is not on the PATH here.", "")


def test_a_command_that_is_advised_is_not_also_said_to_fail(daily):
    daily(lambda s, _: s.shell("python a.py", "bash: python: command not found", code=127).shell("python3 a.py"))
    error = "No module named 'shop'"
    daily(lambda s, _: s.shell("python3 b.py", error, code=1).shell("uv run python3 b.py"), range(3, 8))

    assert [finding.lesson for finding in found()] == ["Run `uv run python3` for code that imports `shop`.", ""]


@pytest.mark.parametrize(
    "working", ["dbctl push --accept-data-loss", "sudo dbctl push", "dbctl push --i-know", "SURE=1 dbctl push"]
)
def test_a_way_round_a_safety_check_is_reported_and_not_advised(daily, working):
    daily(lambda s, _: s.shell("dbctl push", "Error: this change would lose data", code=1).shell(working))

    finding = only()

    assert "gets round a safety check" in finding.title
    assert (finding.lesson, finding.detail.fix) == ("", "")


def test_a_value_from_a_command_is_not_copied_into_a_lesson(daily):
    daily(lambda s, _: s.shell("dbctl up", "error: the cluster is locked", code=1).shell("dbctl up --unlock hunter22"))

    assert "`--unlock …`" in only().lesson
    assert "hunter22" not in only().title


@pytest.mark.parametrize("line", ["old.py:3:1: B023 Function does not bind `x`", "cart.py:1:1: F401 `os` is unused"])
def test_old_complaints_and_slips_that_everyone_knows_are_no_lesson(daily, line):
    daily(lambda s, _: s.edit("cart.py").shell("ruff check", line, code=1))

    assert all(finding.faint and not finding.lesson for finding in found())
