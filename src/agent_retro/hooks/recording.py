"""What goes into the event log: calls, the bare fact of a prompt, and a session's start."""

from __future__ import annotations

import os

from agent_retro.base.events import CALLS, append_events, log_file
from agent_retro.base.repository import common_git_folder, git_folder
from agent_retro.hooks.protocol import Call, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Far more than a line keeps, so that a secret is whole when it is redacted.
_READ_LIMIT = 32_000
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
    *(
        "nein, ",
        "non, ",
        "não, ",
        "нет, ",
        "違う",
        "違います",
        "ちがう",
        "そうじゃな",
        "やめて",
        "아니",
        "不对",
        "不是",
        "不要",
    ),
)


def record_start(event: Event) -> None:
    """The first start stands, through every resume and compaction."""
    if not os.path.exists(log_file(event.session)):
        start = {"action": "start", "root": event.root, "checkout": event.checkout, "head": read_head(event.checkout)}
        append_events(event.session, [start])


def record_prompt(event: Event) -> None:
    """No word of the prompt is kept."""
    opening = event.text("prompt")[:200].lstrip().lower().replace("’", "'")
    if opening.startswith("<"):  # the client's own notice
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
    append_events(event.session, entries)


def _entry(event: Event, call: Call, redact: Callable[[str], str]) -> dict[str, Any]:
    entry: dict[str, Any] = {"action": call.action}
    # Codex reports no failure to its hooks, so there the end of the output has to tell.
    failed = event.failed or (event.client == "codex" and call.action == "shell" and _ends_badly(event.output))
    if event.payload.get("is_interrupt") is True:
        entry["interrupted"] = True
    elif failed:
        entry.update(failed=True, error=_diagnostic(redact(event.output))[:200])
    if call.action != "shell":
        inside = call.path.startswith(event.checkout + os.sep)
        entry["path"] = redact(call.path[len(event.checkout) + 1 :].replace(os.sep, "/") if inside else call.path)
        return entry
    entry["command"] = redact(call.command)
    if any(word in entry["command"].lower() for word in ("retro", "commit", "test", *_TEST_PROGRAMS)):
        entry.update(_purposes(entry["command"], "" if failed else event.output[:2000], redact, failed))
    return entry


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
                found["commit"] = _commit_subject(redact(output), rest)[:120]
    return found


def _names_tests(word: str) -> bool:
    return word in ("nextest", "--test") or not {"test", "tests"}.isdisjoint(word.replace("-", ":").split(":"))


def _commits(arguments: list[str]) -> bool:
    while arguments and arguments[0].startswith("-"):
        arguments = arguments[2 if arguments[0] in ("-C", "-c") else 1 :]
    return arguments[:1] == ["commit"] and not {"--dry-run", "--help", "-h"}.intersection(arguments)


def _commit_subject(output: str, arguments: list[str]) -> str:
    for line in output.split("\n"):
        where, _, subject = line.partition("] ")
        if where.startswith("[") and _is_hash(where.rpartition(" ")[2]):
            return subject
    for flag, value in zip(arguments, arguments[1:]):
        if flag == "--message" or (flag.startswith("-") and flag.endswith("m")):
            return "" if value == "$" else value.partition("\n")[0]
    return ""


def _ends_badly(output: str) -> bool:
    ending = "\n".join(output[-600:].lower().rstrip().split("\n")[-2:])
    return any(sign in ending for sign in _FAILURE_SIGNS)


def _diagnostic(output: str) -> str:
    lines = [line.strip() for line in output.split("\n") if line.strip()]
    return next((line for line in lines if any(sign in line.lower() for sign in _FAILURE_SIGNS)), "".join(lines[-1:]))


def _is_hash(text: str) -> bool:
    return len(text) >= 7 and not text.strip("0123456789abcdef")


def read_head(checkout: str) -> str:
    """The commit that is checked out, read without starting git; empty if there is none."""
    head = _read(os.path.join(git_folder(checkout), "HEAD"))
    if head.startswith("ref: "):
        name, common = head[5:], common_git_folder(checkout)
        head = _read(os.path.join(common, name))
        if not head:
            packed = _read(os.path.join(common, "packed-refs")).split("\n")
            head = next((line.partition(" ")[0] for line in packed if line.endswith(" " + name)), "")
    return head if _is_hash(head) else ""


def committed_since(checkout: str, moment: float) -> bool:
    """Whether the latest move of HEAD was a commit made after then, by whomever."""
    move, _, deed = _read(os.path.join(git_folder(checkout), "logs", "HEAD"), 2000).rpartition("\n")[2].partition("\t")
    seconds = "".join(move.split(" ")[-2:-1])
    return deed.startswith("commit") and seconds.isdecimal() and int(seconds) >= int(moment)


def _read(path: str, tail: int = 16_000_000) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        file.seek(max(0, os.path.getsize(path) - tail))
        return file.read().decode("utf-8", "replace").strip()
