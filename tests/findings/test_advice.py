"""A lesson names the cause that the evidence shows, and can be pasted as it stands."""

import pytest

from tests.builders import Codex
from tests.findings.finding import failing, found, only


def outside_the_sandbox(session, command):
    again = {"cmd": command, "sandbox_permissions": "require_escalated"}
    session.call("exec_command", again, "Process exited with code 0\nOutput:\n9 passed")


@pytest.mark.parametrize(
    "working", ["mise exec -- go test", "conda run -n shop go test", "GIT_CONFIG_GLOBAL=/dev/null go test"]
)
def test_the_command_that_worked_is_kept_whole(daily, working):
    daily(lambda s, _: s.shell("go test ./...", "--- FAIL: TestClock (2s)", code=1).shell(f"{working} ./...", "ok"))

    assert only().lesson == f"Run `{working}`, not `go test`, which fails here."


def test_the_projects_own_folder_in_a_variable_becomes_relative(project, daily):
    error = "ModuleNotFoundError: No module named 'shop'"
    daily(lambda s, _: s.shell("python a.py", error, code=1).shell(f"PYTHONPATH={project} python a.py"))

    assert only().lesson == "Start a script that imports `shop` as `PYTHONPATH=. python`."


def test_a_value_that_cannot_be_told_is_left_out(daily):
    error = "ModuleNotFoundError: No module named 'shop'"
    daily(lambda s, day: s.shell("python a.py", error, code=1).shell(f"PYTHONPATH=/opt/run{day}/lib python a.py"))

    assert (only().title, only().lesson) == (
        "`python` fails unless `PYTHONPATH` is set",
        "Set `PYTHONPATH` when you run `python`.",
    )


def test_an_option_that_mends_it_is_named(daily):
    def work(session, day):
        session.shell("cargo build", "error: no storage backend was chosen", code=1)
        session.shell("cargo build --verbose --features sqlite")

    daily(work)

    assert only().lesson.startswith("Give `cargo build` the option `--features sqlite`;")


def test_a_wrapper_that_lacks_a_program_is_ruled_out_for_all_its_commands(daily):
    daily(lambda s, _: s.shell("npx yarn test", "error: unrecognized subcommand 'yarn'", code=2).shell("yarn test"))

    assert only().lesson.startswith("`npx` cannot run any `yarn` command")


def test_too_many_arguments_are_answered_with_the_usage(daily):
    error = "error: unexpected argument 'b' found\n\nUsage: cargo test [NAME] [-- ARGS]"
    daily(failing("cargo test a b", error))

    assert only().lesson.endswith("`cargo test [NAME] [-- ARGS]`.")


def test_a_program_that_answers_in_anothers_place_is_found_behind_a_pipe(daily):
    calls = (("find . -name a | head", "-n"), ("cat -A a.txt | head", "-A"), ("ls -R | head", "-R"))
    error = "error: unexpected argument '{}' found\n\nUsage: slim run [OPTIONS]"
    daily(lambda s, day: s.shell(calls[day][0], error.format(calls[day][1])))

    assert only().title == "`cat`, `find` and `ls` get rewritten to `slim`, which rejects their options"


def test_a_warning_that_the_tool_got_past_is_not_the_cause(daily):
    def work(session, day):
        output = "Update check failed, using cached copy: getaddrinfo ENOTFOUND example.com\nExit code: SIGABRT"
        session.shell("npm test", output, code=1)
        if day == 2:
            outside_the_sandbox(session, "npm test")

    daily(work, agent=Codex)

    assert (only().title, len(only().sessions)) == (
        "`npm test` dies with SIGABRT in the sandbox, and runs outside it",
        3,
    )
    assert "network" not in only().subject["advice"]


@pytest.mark.parametrize(
    ("denied", "advice"),
    [
        ("/home/ana/.cache/pip/http/1f", "add `~/.cache/pip` to `sandbox.filesystem.allowWrite`"),
        ("/home/ana/.ssh/known_hosts", "to `sandbox.excludedCommands`. That lifts the whole sandbox"),
        ("/home/ana/notes.txt", "to `sandbox.excludedCommands`. That lifts the whole sandbox"),
    ],
)
def test_sandbox_advice_opens_a_tools_own_folder_and_never_the_home(daily, denied, advice):
    daily(failing("pip install rich", f"open {denied}: Operation not permitted"))

    assert advice in only().subject["advice"]


def test_checks_that_stray_into_a_scratch_folder(project, daily):
    error = "error: Cannot find module 'lib{0}' from '{1}/tmp/copies/run{0}/src/a.test.ts'"
    daily(lambda s, day: s.shell("bun test", error.format(day, project), code=1))

    assert only().title == "Files left in `tmp/copies/` make `bun test` fail"


def test_a_test_that_runs_out_of_time(daily):
    daily(failing("npm test", "1 failing\nError: Timeout of 500ms exceeded. (/x/test/cart.test.js)"))

    assert only().title.startswith("A test in `cart.test.js` keeps running out of time")


@pytest.mark.parametrize(("reached", "lesson"), [(12, "pass `--no-cov`"), (79, "test every new line")])
def test_a_partial_run_and_a_narrow_miss_of_coverage_have_different_lessons(daily, reached, lesson):
    daily(failing("pytest", f"FAIL Required test coverage of 80% not reached. Total coverage: {reached}%"))

    assert lesson in only().lesson


@pytest.mark.parametrize(
    ("output", "wants"),
    [
        ("a.go:3:1: error is not wrapped: sig: func x() (wrapcheck)", "“error is not wrapped” (wrapcheck)"),
        ("a.py:1:1: B904 Raise with a cause", "“Raise with a cause” (B904)"),
        ("  3:1  error  Unexpected console statement  no-console", "“Unexpected console statement” (no-console)"),
        ("a.ts:1:2 lint/style/noVar  FIXABLE ━━━\n\n  × Use let or const.", "“Use let or const” (noVar)"),
        ("error: this loop never ends\n  = help: see rust-clippy/1/index.html#endless", "“this loop never ends”"),
        ("✖   subject may not be empty [subject-empty]", "“subject may not be empty” (subject-empty)"),
    ],
)
def test_a_lint_lesson_says_what_the_rule_wants(daily, output, wants):
    daily(failing("make lint", output))

    assert f"Avoid what `make lint` keeps rejecting: {wants}" in only().lesson


def test_ordinary_lint_ranks_below_a_specific_cause_of_fewer_sessions(daily):
    daily(failing("ruff check", "a.py:1:1: F401 `os` imported but unused"), range(8))
    daily(failing("yq . a.yml", "bash: yq: command not found"), range(5, 8))

    assert [one.subject["category"] for one in found()] == ["command", "lint"]


def test_a_formatter_is_run_without_the_option_that_only_checks(daily):
    daily(failing("cargo +nightly fmt --check", "Diff in src/a.rs:4:"), range(4))

    assert only().lesson == "Run `cargo +nightly fmt` after editing, before `cargo +nightly fmt --check`."


def test_the_task_that_formats_is_learned_from_what_followed(daily):
    daily(lambda s, _: s.shell("npm run lint", "Code style issues found", code=1).shell("npm run lint:fix"))

    assert only().lesson == "Run `npm run lint:fix` after editing, before `npm run lint`."


def test_shell_lessons_hold_the_slips_that_were_made_and_no_others(daily):
    daily(failing("grep -r --include=*.rb tax .", "zsh:1: no matches found: --include=*.rb"))
    daily(failing("cat -A a.rb", "cat: illegal option -- A"))

    assert [one.lesson.partition(": ")[2] for one in found()] == [
        "quote arguments that hold `*`, `?` or `[` (`--include='*.rb'`).",
        "for `cat -A` use `cat -et`.",
    ]


def test_a_hooks_lesson_is_the_command_that_it_asks_for(daily):
    blocking = {"blockingError": "Not reviewed.\nTo go on:\n  audit sign --file a.py", "command": "./review.sh"}
    daily(lambda s, _: s.attachment("hook_blocking_error", hookName="Stop", blockingError=blocking))
    daily(lambda s, _: s.blocked("npm install", "Wrong manager. Use `pnpm install` here."))

    assert sorted(one.lesson for one in found()) == [
        "Before you finish, do what the Stop hook `review.sh` asks for, and run `audit sign`.",
        "Run `pnpm install`, not `npm install`, which a hook blocks.",
    ]


def test_a_warning_that_every_session_is_shown(daily):
    output = "warning: unresolved link to `Cart::total`\nwarning: variable `v{}` is never read"
    daily(lambda s, day: s.shell("cargo doc", output.format(day)), range(4))

    assert only().title.endswith("session after session: unresolved link to `Cart::total`")
