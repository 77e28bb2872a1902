"""What goes into the event log: calls, the bare fact of a prompt, and a session's start."""

from __future__ import annotations

import os

from agent_retro.base.commits import commit_subject, read_head
from agent_retro.base.events import CALLS, append_events, log_file
from agent_retro.hooks.clients import CODEX
from agent_retro.hooks.protocol import Call, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Far more than a line keeps, so that a secret is whole when it is redacted.
_READ_LIMIT = 32_000
_COMMIT_OUTPUT_LIMIT = 2000
# However long a turn is, its Stop has no more than this to read.
_TOTALS_EVERY_BYTES = 32_000
_TEST_PROGRAMS = (
    *("pytest", "py.test", "unittest", "tox", "nox", "jest", "vitest", "mocha", "rspec", "phpunit", "ctest", "bats"),
    *("gotestsum", "invoke-pester"),
)
_TEST_RUNNERS = (
    *("npm", "pnpm", "yarn", "bun", "deno", "go", "cargo", "make", "just", "task", "mise", "mvn", "mvnw", "gradle"),
    *("gradlew", "dotnet", "mix", "swift", "flutter", "dart", "rake", "rails", "bazel", "sbt", "playwright", "zig"),
    *("manage.py", "artisan", "composer", "node", "turbo", "nx", "hatch"),
)
_FAILURE_SIGNS = (
    *("command not found", "no such file or directory", "permission denied", "fatal: ", "error: ", "npm error"),
    *("=== fail", "--- fail", " failed in ", "test result: failed", "] error "),
)
# The hook cannot load the model that `retro` uses, so it goes by how a message opens.
_CORRECTIONS = (
    *("no, ", "no! ", "nope", "don't ", "do not ", "stop ", "stop, ", "stop!", "wait, ", "wrong", "undo ", "revert "),
    *("that's not ", "that is not ", "that's wrong", "this is wrong", "why did you ", "why are you ", "i said "),
    *("i told you", "i asked ", "you forgot ", "you didn't ", "you broke ", "still ", "it still ", "it's still "),
    *("nein, ", "non, ", "não, ", "нет, ", "아니", "不对", "不是", "不要"),
    *("違う", "違います", "ちがう", "そうじゃな", "やめて"),
)


def record_start(event: Event) -> None:
    """The first start stands, through every resume and compaction."""
    if not os.path.exists(log_file(event.session)):
        start = {"action": "start", "root": event.root, "checkout": event.checkout, "head": read_head(event.checkout)}
        append_events(event.session, [start])


def record_prompt(event: Event) -> None:
    """No word of the prompt is kept."""
    opening = event.text("prompt")[:200].lstrip().lower().replace("’", "'")
    if opening[:1] in ("", "<"):  # the client's own notice; Qwen sends an empty one after each call
        return
    entry: dict[str, Any] = {"action": "prompt"}
    if opening.startswith(("/retro:", "$retro:")):
        entry["retro"] = "skill"
    elif opening.startswith(_CORRECTIONS):
        entry["pushback"] = True
    _append(event, [entry])


def record_compaction(event: Event) -> None:
    _append(event, [{"action": "compact"}])


def record_calls(event: Event, patterns: list[str]) -> None:
    if calls := [call for call in event.calls if call.action in CALLS]:
        from agent_retro.base.redaction import Redactor

        redact = Redactor(patterns).redact
        _append(event, [_entry(event, call, lambda text: redact(text[:_READ_LIMIT])) for call in calls])


def _append(event: Event, entries: list[dict[str, Any]]) -> None:
    record_start(event)  # the plugin may have been installed mid-session
    before = os.path.getsize(log_file(event.session))
    append_events(event.session, entries)
    if os.path.getsize(log_file(event.session)) // _TOTALS_EVERY_BYTES > before // _TOTALS_EVERY_BYTES:
        from agent_retro.base.activity import load_activity, save_activity

        save_activity(event.session, load_activity(event.session))


def _entry(event: Event, call: Call, redact: Callable[[str], str]) -> dict[str, Any]:
    entry: dict[str, Any] = {"action": call.action}
    # Codex reports no failure to its hooks, so there the end of the output has to tell.
    failed = event.failed or (event.client is CODEX and call.action == "shell" and _ends_badly(event.output))
    if event.payload.get("is_interrupt") is True:
        entry["interrupted"] = True
    elif failed:
        entry.update(failed=True, error=_diagnostic(redact(_whole_lines(event.output, _READ_LIMIT)))[:200])
    if call.action != "shell":
        inside = call.path.startswith(event.checkout + os.sep)
        entry["path"] = redact(call.path[len(event.checkout) + 1 :].replace(os.sep, "/") if inside else call.path)
        return entry
    entry["command"] = redact(call.command)
    if any(word in entry["command"].lower() for word in ("retro", "commit", "test", *_TEST_PROGRAMS)):
        output = "" if failed else _whole_lines(event.output, _COMMIT_OUTPUT_LIMIT)
        entry.update(_purposes(entry["command"], output, redact, failed))
    return entry


def _whole_lines(output: str, limit: int) -> str:
    """The start of an output. A line that the limit cuts is left out, as half a secret cannot be recognised."""
    if len(output) <= limit:
        return output
    return output[:limit].rpartition("\n")[0] or output[:limit]


def _purposes(line: str, output: str, redact: Callable[[str], str], failed: bool) -> dict[str, Any]:
    from agent_retro.hooks.invocations import commands_in, program_name, program_places, retro_arguments

    if runs := retro_arguments(line):
        return {"retro": "".join(runs[0][:1])[:20]}
    found: dict[str, Any] = {}
    for words in commands_in(line):
        for at in program_places(words):
            program, rest = program_name(words[at]), words[at + 1 :]
            script = "/" in words[at] and program.replace("_", "-").split(".")[0] in ("test", "tests", "run-tests")
            task = program in _TEST_RUNNERS and any(map(_names_tests, rest[:4]))
            if program in _TEST_PROGRAMS or script or task:
                found["test"] = True
            elif program == "git" and _commits(rest) and not failed and "nothing to commit" not in output:
                found["commit"] = commit_subject(redact(output), rest)[:120]
    return found


def _names_tests(word: str) -> bool:
    return word in ("nextest", "--test") or not {"test", "tests"}.isdisjoint(word.replace("-", ":").split(":"))


def _commits(arguments: list[str]) -> bool:
    while arguments and arguments[0].startswith("-"):
        arguments = arguments[2 if arguments[0] in ("-C", "-c") else 1 :]
    return arguments[:1] == ["commit"] and not {"--dry-run", "--help", "-h"}.intersection(arguments)


def _ends_badly(output: str) -> bool:
    ending = "\n".join(output[-600:].lower().rstrip().split("\n")[-2:])
    return any(sign in ending for sign in _FAILURE_SIGNS)


def _diagnostic(output: str) -> str:
    lines = [line.strip() for line in output.split("\n") if line.strip()]
    return next((line for line in lines if any(sign in line.lower() for sign in _FAILURE_SIGNS)), "".join(lines[-1:]))
