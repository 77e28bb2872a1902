"""The signals of one session: recoveries, refusals, hooks and sub-agents."""

import pytest

from agent_retro.cli.open_history import open_history
from agent_retro.history.scope import Scope
from agent_retro.signals.failures import Failure, HiddenFailure
from agent_retro.signals.hooks import HookEvent
from agent_retro.signals.refusals import Interrupt, Refusal
from tests.builders import Claude, Codex

NO_MODULE = "ModuleNotFoundError: No module named 'shop'"


@pytest.fixture
def session(project):
    return Claude(project).person("Add a discount to the cart.")


def signals(transcript, kind):
    transcript.save()
    with open_history(Scope(), quiet=True) as history:
        return [signal for _, signal in history.signals(kind)]


def recovery(transcript):
    found = signals(transcript, Failure)[0].recovery
    return found and (found.kind, found.command)


def test_a_failure_knows_what_worked_and_what_it_cost(session):
    session.shell("pytest tests/test_cart.py", NO_MODULE, code=1).read("pyproject.toml")
    session.shell("uv run pytest tests/test_cart.py", "3 passed")

    (failure,) = signals(session, Failure)

    assert (failure.step, failure.command, failure.signature) == (2, "pytest", "module: shop")
    assert (failure.recovery.step, failure.recovery.kind, failure.recovery.command) == (4, "changed", "uv run pytest")
    assert failure.calls == 2
    assert failure.seconds > 0


def test_a_step_in_between_can_be_the_recovery(session):
    session.shell("npm test", "sh: 1: jest: not found", code=127).shell("npm ci").shell("npm test", "4 passed")

    assert recovery(session) == ("prepared", "npm ci")


def test_a_red_test_is_progress_from_one_that_could_not_start(session):
    session.shell("pytest", NO_MODULE, code=1).shell("poetry run pytest", "1 failed", code=1)

    assert recovery(session) == ("changed", "poetry run pytest")


def test_an_unrelated_success_is_no_recovery(session):
    session.shell("pytest", NO_MODULE, code=1).shell("git status").shell("npm run build")

    assert recovery(session) is None


@pytest.mark.parametrize(
    ("failing", "output", "later"),
    [
        ("pytest", NO_MODULE, "pytest 2>&1 | grep cart"),
        ("pytest", NO_MODULE, "pytest 2>&1 | head -1"),
        ("pytest", NO_MODULE, "pytest -v | grep cart"),
        ("go vet ./...", "cart.go:3:1: unreachable code", "golangci-lint run"),
        ("pytest tests/test_cart.py", "1 failed", "pytest tests/test_tax.py"),
        ("cd src && ls", "bash: cd: src: No such file or directory", "cd src && cat cart.py"),
    ],
)
def test_another_look_or_another_check_is_no_recovery(session, failing, output, later):
    assert recovery(session.shell(failing, output, code=1).shell(later, "cart")) is None


@pytest.mark.parametrize(("output", "expected"), [("3 passed", ("edited", "")), ("", None)])
def test_a_filtered_retry_is_a_recovery_only_if_it_shows_the_result(session, output, expected):
    session.shell("pytest", "1 failed", code=1).edit("cart.py").shell("pytest | grep passed", output)

    assert recovery(session) == expected


def test_a_failed_read_is_not_recovered_by_any_good_read(session):
    assert recovery(session.read("src/cart.py", missing=True).read("src/tax.py")) is None


@pytest.mark.parametrize("right", ["lib/cart.py", "src/cart.pyi"])
def test_a_failed_read_is_recovered_by_the_same_file_elsewhere(session, right):
    assert recovery(session.read("src/cart.py", missing=True).read("README.md").read(right)) == ("path", right)


def test_a_run_outside_codexs_sandbox_is_a_recovery(project):
    session = Codex(project).person("Update the branch.").shell("git pull", "ssh: Could not resolve hostname x", code=1)
    again = {"cmd": "git pull", "sandbox_permissions": "require_escalated"}
    session.call("exec_command", again, "Process exited with code 0\nOutput:\nUp to date.")

    assert recovery(session) == ("unsandboxed", "git pull")


def test_only_failures_that_the_client_missed_are_marked_hidden(session):
    session.shell("pytest | tail -3", "1 failed").shell("pytest", "1 failed", code=1).shell("pytest | tail", "2 passed")

    assert [failure.step for failure in signals(session, HiddenFailure)] == [2]


@pytest.mark.parametrize("agent", [Claude, Codex])
def test_a_refusal_says_who_refused_and_why(project, agent):
    session = agent(project).person("Ship it.").refused("git add . && git push --force", "Never force a push.")
    session.blocked("npm publish", "Releases go through CI.")

    person, hook = signals(session, Refusal)

    assert (person.by, person.form, person.reason) == ("person", "git push --force", "Never force a push.")
    assert (hook.by, hook.command, hook.message) == ("hook", "npm publish", "Releases go through CI.")
    assert signals(session, Interrupt) == []


def test_a_permission_rule_is_told_from_a_person(session):
    denial = "Permission to use Bash with command rm -rf dist has been denied."

    (refusal,) = signals(session.call("Bash", {"command": "rm -rf dist"}, denial, error=True), Refusal)

    assert (refusal.by, refusal.form) == ("rule", "rm -rf")


def test_an_interrupt_has_the_running_call_and_the_next_message(session):
    session.call("Bash", {"command": "npm run e2e"}, None).interrupt().person("That takes an hour.")

    (interrupt,) = signals(session, Interrupt)

    assert (interrupt.command, interrupt.reason) == ("npm run e2e", "That takes an hour.")


def test_a_hook_that_the_client_records_twice_is_one_event(session):
    session.user("Stop hook feedback:\nThe changelog was not updated.", isMeta=True)
    blocking = {"blockingError": "The changelog was not updated.", "command": "bash .claude/hooks/changelog.sh"}
    session.attachment("hook_blocking_error", hookName="Stop", blockingError=blocking).edit("CHANGELOG.md")

    (event,) = signals(session, HookEvent)

    assert (event.event, event.script, event.outcome) == ("Stop", "changelog.sh", "blocked")
