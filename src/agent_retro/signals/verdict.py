"""Whether one call failed, whatever the client said of it, and why. It needs nothing but that call."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from agent_retro.base.text import lazy_pattern
from agent_retro.shell import CHECKS, LOOKING, Command, parse
from agent_retro.signals.blame import blame
from agent_retro.signals.causes import MID_WORK
from agent_retro.signals.diagnostics import Diagnostic, generalise, known_diagnostics, unknown_diagnostic

if TYPE_CHECKING:
    from agent_retro.agents.model import Step

_ALWAYS_REPORT_FAILURE = ("Bash", "PowerShell")
_MASKS = lazy_pattern(r"[|;\n`]|\$\(")
# Their output is somebody else's text, such as a log of CI, and their exit code may be an answer.
_RELAYING = lazy_pattern(
    r"git (?:log|show|diff|blame|grep|status|check-ignore|merge-base|rev-parse|config)|(?:gh|glab) (?:run|ci)\b"
    r"|gh \w+ (?:view|checks|diff|list|status)|(?:docker|kubectl)(?: compose)? logs|journalctl|p?kill|pgrep|command"
    r"|true|false|exit|export|set|source|\[|\.$"
)
_NOT_RUN = lazy_pattern(
    r"Sibling tool call errored|Cancelled: parallel tool call|[^\n]{0,60} is temporarily unavailable"
)
_BACKGROUND = lazy_pattern(r"Command (?:running in|was [^.]{0,30}background)")
_SLIPS = lazy_pattern(
    r"File has (?:not been read|been (?:unexpectedly )?modified)|String to replace not found|Found \d+ matches"
    r"|No changes to make|InputValidationError|EISDIR|apply_patch verification failed|No task found|Task \S+ is not"
    r"|(?:Error: )?Failed to edit|No match found|Multiple matches found"
)
# An output with none of these is not parsed at all.
_TROUBLE = (
    "error", "fail", "no such", "not ", "fatal", "no matches", "denied", "unknown", "option", ".go:", ".py:", "issue",
    "problem", "offense", "would", "diff in", "rejected", "conflict", "bad ", "read-only", "ignored by", "violation",
    "exception",
)  # fmt: skip
_SHELL = r"\(eval\)|\S*\b(?:ba|z|da|fi)?sh(?:\.exe)?"
_RED = lazy_pattern(
    r"(?m)(?<![\w.-])[1-9]\d* (?:errors?|issues|offenses)\b(?!.*(?:\b0 remaining|corrected))"
    r"|ERROR task failed|\*\*\* \[.*Error|✖ [1-9]\d* problems? \([1-9]|FOUND [1-9]\d* ERRORS?|^\[error\] Failed"
    r"|(?i:build) FAIL|\bELIFECYCLE\b|exited with code [1-9]|^npm (?:ERR!|error)"
)
# An output that opens so is a program's own answer, even behind a pipe.
_REJECTED = lazy_pattern(r"error: unexpected argument .*\n+(?:  tip: .*\n+)?Usage: ")
_USAGE_WITHIN = 300
_CRASH = lazy_pattern(r"fatal: |[\w.]*(?:Error|Exception): ")
_ERROR = lazy_pattern(r"(?m)^(?:error|Error|ERROR|fatal):? [^\n]+(\s*\Z)?")
_GREEN = lazy_pattern(r"(?im)\bpass(?:ed|ing)?\b|^ok\b|\bsuccess|\b0 (?:fail|error)|^Ran \d+ tests|^\s*[✓✔]")


class Verdict(NamedTuple):
    command: str
    """The head of the command that failed, or the tool's name."""
    diagnostics: Sequence[Diagnostic]
    """The likeliest cause first. Empty where the output says nothing."""
    hidden: bool = False
    """The client reported success, because a pipe or a later command swallowed the exit code."""
    blamed: Command | None = None

    @property
    def purpose(self) -> str:
        return self.blamed.purpose if self.blamed else ""

    @property
    def signatures(self) -> list[str]:
        return [diagnostic.signature for diagnostic in self.diagnostics] or ["other"]

    @property
    def signature(self) -> str:
        return self.signatures[0]

    @property
    def routine(self) -> bool:
        """Part of ordinary work: a red test, a compile error, an edit that missed."""
        return not self.diagnostics or self.diagnostics[0].cause in MID_WORK


def judge_call(step: Step) -> Verdict | None:
    """None unless the call ran and failed."""
    if step.kind != "call" or step.status not in ("ok", "error"):
        return None
    if step.action == "shell":
        # Other clients hand back a command that is still running, and may never say how it ended.
        unsure = step.status == "ok" and step.exit_code is None and step.tool not in _ALWAYS_REPORT_FAILURE
        return judge_command(step.text, step.output, step.status == "error", unsure=unsure)
    return judge_tool(step.tool, step.path, step.output) if step.status == "error" else None


def judge_tool(tool: str, path: str, output: str) -> Verdict | None:
    """For a tool other than the shell, which the client reported as failed."""
    return None if _NOT_RUN.match(output) else Verdict(tool, [_of_tool(path, output.strip())] if output.strip() else [])


def judge_command(command_line: str, output: str, failed: bool, *, unsure: bool = False) -> Verdict | None:
    """None for a success, for an exit code that is only an answer (an empty search), and for retro's own output."""
    if failed and _NOT_RUN.match(output):
        return None
    if not failed and not ((unsure or _MASKS.search(command_line)) and _sounds_troubled(output)):
        return None
    commands = parse(command_line)
    if any(map(is_retro, commands)):
        return None
    working = [command for command in commands if command.purpose not in LOOKING and not _RELAYING.match(command.head)]
    if not failed and not unsure:
        working = [command for command in working if _is_masked(command, commands)]
    diagnostics = _diagnose(commands, working, output, failed)
    if diagnostics is None:
        return None
    if diagnostics and (slip := _quoting_slip(command_line, diagnostics[0])):
        diagnostics = [Diagnostic("shell", slip, diagnostics[0].line)]
    blamed = blame(commands, working, diagnostics[0] if diagnostics else None)
    return Verdict(blamed.head if blamed else "", diagnostics, not failed, blamed)


def shows_success(step: Step, command: Command) -> bool:
    """Whether a call without a failure shows that this command of it worked, and did not only keep its result back."""
    if in_background(step) or "loop" in command.within:
        return False
    commands = parse(step.text)
    piped = itertools.takewhile(lambda later: later.joined_by == "|", commands[commands.index(command) + 1 :])
    return all(command.purpose != "search" for command in piped) or bool(_GREEN.search(step.output))


def in_background(step: Step) -> bool:
    """The call came back while its command was still running."""
    return step.action == "shell" and bool(_BACKGROUND.match(step.output))


def is_retro(command: Command) -> bool:
    return command.program in ("retro", "retro.cmd", "agent-retro", "agent_retro")


def _quoting_slip(command_line: str, diagnostic: Diagnostic) -> str:
    """Where the fault is in how text got through the shell, and not in what the error names."""
    if diagnostic.cause == "command" and f"`{diagnostic.subject}" in command_line:
        return "quoting"  # A code span in a message in double quotes, which the shell has run.
    broken = diagnostic.line.startswith(("SyntaxError", "IndentationError"))
    return "inline script" if broken and re.search(r"(?:python[\d.]* -c|node -e) ['\"]", command_line) else ""


def _sounds_troubled(output: str) -> bool:
    lowered = output.lower()
    return any(word in lowered for word in _TROUBLE)


def _is_masked(command: Command, commands: Sequence[Command]) -> bool:
    later = commands[commands.index(command) :]
    return bool(command.within) or any(command.followed_by in ("|", "||", ";", "&") for command in later[:-1])


def _diagnose(
    commands: Sequence[Command], working: Sequence[Command], output: str, failed: bool
) -> list[Diagnostic] | None:
    """What a call only shows is not held against it: of that, the lines count that a program signs with its name."""
    checks = any(command.purpose in CHECKS for command in working)
    if failed and (working or not commands):
        known = known_diagnostics(output)
        if known or not commands or commands[-1] in working or checks:
            return known or list(filter(None, [unknown_diagnostic(output)]))
    elif checks:
        known = known_diagnostics(output)
        if any(_fails_a_check(diagnostic) for diagnostic in known) or _RED.search(output) or _ends_in_error(output):
            return known or list(filter(None, [unknown_diagnostic(output)]))
    elif _REJECTED.match(output) and not working:
        return known_diagnostics(output[:_USAGE_WITHIN]) or None
    signed = "\n".join(_signed_lines(commands, working, output, failed))
    if not signed:
        return None
    known = known_diagnostics(signed)
    unknown = None if known or not working else unknown_diagnostic(signed)
    owned_up = failed and unknown and ": error" in unknown.line
    if unknown and (owned_up or _CRASH.match(unknown.line) or " ".join(output.split()).endswith(unknown.line)):
        return [unknown]
    return known or None


def _ends_in_error(output: str) -> bool:
    """An error is the last word, or nothing in the output speaks of success."""
    errors = list(_ERROR.finditer(output))
    return bool(errors) and (errors[-1][1] is not None or not _GREEN.search(output))


def _fails_a_check(diagnostic: Diagnostic) -> bool:
    """Tests that pass may log any error, but not one about how the check itself was called."""
    if diagnostic.cause == "timeout":
        return bool(diagnostic.subject)
    if diagnostic.cause in ("option", "task", "directory", "version", "module"):
        return not re.match(r"(?i)\W*(?:\w+ )?warn|\[|SKIP", diagnostic.line)
    return diagnostic.cause in ("lint", "compile", "test", "coverage")


def _signed_lines(commands: Sequence[Command], working: Sequence[Command], output: str, failed: bool) -> list[str]:
    names = {command.program for command in commands} | {"grep", "ugrep"}
    acting = [command for command in working if command.purpose not in CHECKS]
    if acting or failed:
        names |= {"fatal", "error", "Error", "ERROR", "remote", "ssh"}
    crashed = bool(working) and ("Traceback (most recent call last)" in output or '  File "<st' in output)
    in_git = any(command.purpose in ("vcs", "commit", "push") for command in (commands if failed else working))
    lines = []
    for line in output.split("\n"):
        name, colon, _ = line[:80].partition(":")
        if (
            (colon and (name.rstrip() in names or (name.endswith(("sh", "(eval)")) and re.fullmatch(_SHELL, name))))
            or (colon and crashed and name.endswith(("Error", "Exception")) and " " not in name)
            or (in_git and line.startswith((" ! [", "X ", "- hook id", "The ", "husky", "hostkeys", "error conn")))
            or (failed and line.startswith("Command timed out"))
        ):
            lines.append(line)
    return lines


def _of_tool(path: str, output: str) -> Diagnostic:
    first = " ".join(output.partition("\n")[0].split())[:160]
    if _SLIPS.match(output):
        return Diagnostic("slip", generalise(re.split(r"[.:,]", first)[0]), first)
    if path and re.match(r"(?:File|Path|Directory) (?:does not exist|not found)|Path \S+ does not exist", output):
        return Diagnostic("path", path, first.partition(" Note: ")[0])
    if path and "exceeds maximum allowed" in first:
        return Diagnostic("size", path, first.partition(". Please")[0])
    known = [diagnostic for diagnostic in known_diagnostics(output) if diagnostic.cause not in MID_WORK]
    return known[0] if known else unknown_diagnostic(output) or Diagnostic("other", generalise(first), first)
