"""Failures grouped by their cause, whatever text it comes with."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterator, Sequence

from agent_retro.findings.model import FAINT, Finding
from agent_retro.findings.tools.group import Group
from agent_retro.findings.tools.hits import Failed, assemble, command_values, commonest, failure_hit
from agent_retro.findings.tools.messages import NAME, is_distinctive, is_one_fault, join_messages
from agent_retro.findings.tools.sandbox import needs_network
from agent_retro.findings.tools.wording import word
from agent_retro.shell import CHECKS
from agent_retro.signals.failures import Failure

_MAX_SIGNATURES = 12
_SESSIONS_TO_PART = 3
_ONE_PROBLEM = frozenset({"directory", "network", "port", "git hook", "coverage"})
_BY_COMMAND = frozenset({"timeout", "http"})
_FOUND_ELSEWHERE = frozenset({"lint", "path", "size", "slip"})
# Two sessions with the same of these are still chance.
_COMMON = frozenset({"compile", "test", "conflict", "timeout", "git", "http", "port", "crash", "other"})
_PERSISTENT, _OWN_WORDS = 4, 5
"""It is no chance that a message of so many words comes so many times."""
# A sandbox's denial may look like any of these, until the same command works outside it.
_SANDBOX_MASKS = frozenset({"network", "login", "permission", "service", "timeout", "other"})
_MENDED_BY_A_WAY = frozenset({"task", "option", "command", "module", "version", "permission", "service", "other"})

Key = tuple[str, str]
_GIT_HOOK: Key = ("git hook", "")


def find_causes(failures: Sequence[Failed]) -> Iterator[Finding]:
    groups: dict[Key, list[Failed]] = collections.defaultdict(list)
    # What once went away outside an agent's sandbox is put down to it each time.
    freed = {(session.agent, one.signature) for session, one in failures if _left_sandbox(one)}
    for session, failure in failures:
        if key := _key(failure, freed=(session.agent, failure.signature) in freed):
            groups[key].append((session, failure))
    join_messages(groups)
    _join_by_fix(groups)
    _join_shim(groups)
    _part_sandbox(groups)
    checks = {cause: _check_for(cause, failures) for cause in ("lint", "compile", "test") if _GIT_HOOK in groups}
    for (cause, subject), members in groups.items():
        group = Group(cause, subject, members, checks)
        sure = _recurs(group)
        if (sure or _may_recur(group)) and (wording := word(group)):
            yield assemble(
                "failure",
                f"{cause}\0{subject}",
                wording.title,
                [failure_hit(*member) for member in members],
                wording.confidence if sure else min(wording.confidence, FAINT),
                subject={
                    "category": cause,
                    "command": group.command,
                    "signature": group.signatures[0],
                    "fix": group.fix.command if group.fix else "",
                    "advice": wording.advice,
                },
                terms=wording.terms or [group.command],
                lesson=wording.lesson,
                remedy=wording.remedy,
                scope="personal" if wording.remedy in ("machine", "setting") else "project",
                trigger=_trigger(group),
            )


def _key(failure: Failure, *, freed: bool) -> Key | None:
    cause, subject = failure.cause, failure.subject
    program = failure.command.partition(" ")[0]
    if (
        cause == "sandbox"
        or (cause in ("network", "crash") and freed)
        or (cause in _SANDBOX_MASKS and _left_sandbox(failure))
    ):
        # What people allow is git, or their builds and tests, whichever resources each then needs.
        by_git = failure.purpose in ("vcs", "push", "commit") and subject not in (
            "local ports",
            "files outside the project",
        )
        return "sandbox", "git" if by_git else "work"
    if failure.command == "cd" and cause == "directory" and not failure.folder:
        return None  # From the top of the project, that is a folder which does not exist.
    if failure.leftover:
        return "leftover", failure.leftover
    if failure.strayed:
        return "directory", ""
    if failure.purpose == "commit" and cause in ("lint", "compile", "test"):
        return _GIT_HOOK  # Nothing but a hook makes a commit run checks.
    if cause in _FOUND_ELSEWHERE or (not subject and cause in ("compile", "test", "other")):
        return None
    if cause in _ONE_PROBLEM:
        return cause, subject if cause == "network" else ""
    if cause == "shell":
        return cause, "zsh" if subject.startswith("zsh") else subject
    if cause in _BY_COMMAND:
        return cause, f"{failure.command} {subject}".strip()
    if cause == "option":
        speaker = failure.line.partition(": ")[0]
        return cause, "grep" if "grep" in speaker else failure.answered_by or failure.command
    if cause == "module":
        return cause, subject if subject.startswith((".", "/")) else subject.partition(".")[0]
    if cause == "login":
        return cause, "ssh" if re.search("publickey|Host key", failure.line) else program
    if cause == "other" and is_distinctive(subject) and NAME not in subject:
        return cause, subject  # The same words come through whichever runner started the tool.
    if cause in ("other", "crash"):
        return cause, f"{program}\0{subject}"
    return None if cause == "compile" and not failure.foreign else (cause, subject)


def _left_sandbox(failure: Failure) -> bool:
    return bool(failure.recovery and failure.recovery.kind == "unsandboxed")


def _join_by_fix(groups: dict[Key, list[Failed]]) -> None:
    """Failures that the same change mends have one cause, whatever they print. The oldest gives its key to all."""
    first: dict[str, Key] = {}
    for key in sorted(groups, key=lambda key: (groups[key][0][1].time, key)):
        group = Group(*key, groups[key])
        way = group.rewriter or group.way if key[0] in _MENDED_BY_A_WAY else ""
        if way and first.setdefault(way, key) != key:
            groups[first[way]] += groups.pop(key)


def _join_shim(groups: dict[Key, list[Failed]]) -> None:
    """A batch file that stands in for an interpreter does not give itself away each time."""
    shim, inline = ("shell", "batch shim"), ("shell", "inline script")
    if shim in groups and inline in groups:
        programs = {failure.command for _, failure in groups[shim]}
        groups[shim] += [member for member in groups[inline] if member[1].command in programs]
        groups[inline] = [member for member in groups[inline] if member[1].command not in programs]
        if not groups[inline]:
            del groups[inline]


def _part_sandbox(groups: dict[Key, list[Failed]]) -> None:
    """The network is another setting than files, and another lesson where other commands need it."""
    for key in [key for key in groups if key[0] == "sandbox"]:
        remote = Group(*key, [member for member in groups[key] if needs_network(member[1])])
        local = Group(*key, [member for member in groups[key] if not needs_network(member[1])])
        if min(remote.sessions, local.sessions) >= _SESSIONS_TO_PART and remote.command != local.command:
            groups[key], groups["sandbox", f"{key[1]} network"] = list(local.members), list(remote.members)


def _check_for(cause: str, failures: Sequence[Failed]) -> str:
    runs = ((session.id, one.command) for session, one in failures if one.cause == cause and one.purpose in CHECKS)
    return "".join(commonest(runs, 1, least=2))


def _recurs(group: Group) -> bool:
    if group.cause == "test":
        # A test that edits mend was doing its job.
        mended = {session.id for session, one in group.members if one.recovery and one.recovery.kind == "edited"}
        return group.sessions - len(mended) >= (2 if group.fix else 3)
    if group.cause == "compile":
        return group.sessions >= 3
    if group.cause == "other" and len(group.members) >= _PERSISTENT and len(group.subject.split()) >= _OWN_WORDS:
        return group.sessions >= 2
    return group.sessions >= (3 if group.cause in _COMMON and not group.fix else 2)


def _may_recur(group: Group) -> bool:
    """Two sessions, where the message leaves no doubt that they met the same thing. Never a red test."""
    if group.cause == "other":
        return is_one_fault(group)
    return group.sessions >= 2 and group.cause in ("git", "port", "crash", "compile")


def _trigger(group: Group) -> dict[str, object]:
    signatures = [one for one in group.signatures if one != "other"][:_MAX_SIGNATURES]
    trigger: dict[str, object] = {"error": signatures} if signatures else {"outcome": "failed"}
    heads = group.commands(limit=_MAX_SIGNATURES)
    recurring = group.commonest(lambda failure: failure.command, _MAX_SIGNATURES, least=2)
    # A head that one session alone has used, such as that of a scratch script, will not come again.
    heads = list(dict.fromkeys(head if head in recurring else head.partition(" ")[0] for head in heads))
    if group.members[0][1].action != "shell":
        trigger["tool"] = heads
    elif group.cause not in ("shell", "directory", "command") and (commands := command_values(heads)):
        trigger["command"] = commands
    return trigger
