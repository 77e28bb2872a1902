"""Failures grouped by their cause, whatever text it comes with."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterator, Sequence

from agent_retro.agents.model import Session
from agent_retro.findings.hits import Failed, assemble, command_values, failure_hit, machine_of, shareable
from agent_retro.findings.model import FAINT, FailedCommand, Finding
from agent_retro.findings.tools.cures import Cure, agreed_cure, as_run, shows
from agent_retro.findings.tools.group import Group
from agent_retro.findings.tools.sandbox import denial
from agent_retro.findings.tools.wording import ZSH_SLIPS, word
from agent_retro.history.history import History
from agent_retro.shell import parse
from agent_retro.signals.failures import Failure
from agent_retro.signals.variants import as_written
from agent_retro.signals.verdict import judge_call, shows_success

_MAX_SIGNATURES = 12
_LATEST_SESSIONS = 10
_ONE_PROBLEM = frozenset({"port", "git hook", "coverage"})
# Lint and paths have finders of their own, and the rest is work in progress.
_LEFT_OUT = frozenset({"lint", "path", "slip", "compile"})
# A sandbox's denial may look like any of these, until the same command works outside it.
_SANDBOX_MASKS = frozenset({"network", "login", "permission", "service", "timeout", "crash", "other"})
# Their cause is known, and another command that happened to work afterwards says nothing more.
_NEVER_CURED = frozenset({"sandbox", "shell", "directory", "git", "git hook", "conflict"})
_OF_A_MACHINE = frozenset({"sandbox", "shell", "command", "version"})

Key = tuple[str, str]


def find_causes(history: History, failures: Sequence[Failed]) -> Iterator[Finding]:
    groups: dict[Key, list[Failed]] = collections.defaultdict(list)
    # What once went away outside an agent's sandbox is put down to it each time.
    freed = {(session.agent, failure.signature) for session, failure in failures if _left_sandbox(failure)}
    for session, failure in failures:
        if key := _key(session, failure, freed=(session.agent, failure.signature) in freed):
            groups[key].append((session, failure))
    for group in _joined([Group(*key, members) for key, members in groups.items()]):
        cure = None if group.cause in _NEVER_CURED else agreed_cure(group.members)
        # Where the latest failure went away with an edit or an install, its cause may be gone.
        last = max((failure for _, failure in group.members), key=lambda failure: failure.time)
        lasting = ("edited", "prepared") if group.cause in ("command", "module") else ("edited",)
        mended = last.recovery and last.recovery.kind in lasting and group.cause not in _NEVER_CURED
        if cure:
            _keep_cured(group, cure)
        elif group.cause in _OF_A_MACHINE and group.subject not in ("quoting", "inline script"):
            group.keep_one_machine()
        if not (wording := word(group, cure)) or group.sessions < 2:
            continue
        # An interpreter that lacks a module runs other code well enough.
        always = (cure.how == "instead" and group.cause != "module") if cure else group.cause == "command"
        if always and wording.confidence > FAINT and _works_now(history, group):
            wording = wording._replace(confidence=FAINT, lesson="", advice="")
        detail = FailedCommand(group.cause, group.command, group.commonest(lambda failure: failure.signature)[0])
        if cure and wording.lesson:
            detail.failing, detail.fix, detail.prepares = cure.failing, cure.working, cure.how != "instead"
        yield assemble(
            "failure",
            f"{group.cause}\0{group.subject}",
            wording.title,
            [failure_hit(*member, cure=cure.call if cure else "") for member in group.members],
            FAINT if mended and not (cure and cure.how == "before") else wording.confidence,
            detail=detail,
            terms=list(wording.terms),
            lesson=wording.lesson,
            advice=wording.advice,
            remedy=wording.remedy,
            scope="project" if wording.remedy == "instructions" else "personal",
            trigger=_trigger(group),
        )


def _works_now(history: History, group: Group) -> bool:
    """Whether the command that failed last has since succeeded on that computer, with nothing before it but a `cd`."""
    failed, last = max(group.members, key=lambda member: member[1].time)
    since = [
        other for other in history.sessions() if other.ended > last.time and machine_of(other) == machine_of(failed)
    ]
    for session in since[-_LATEST_SESSIONS:]:
        for step in history.steps(session):
            if step.action == "shell" and step.status == "ok" and step.time > last.time and last.command in step.text:
                first = next((command for command in parse(step.text) if command.purpose != "navigate"), None)
                same = first and as_written(session, step, first) == as_run(last) and shows_success(step, first)
                if same and not judge_call(step):
                    return True
    return False


def _keep_cured(group: Group, cure: Cure) -> None:
    """A command that never works counts also where the session did not try again."""
    proven = {(failure.form, failure.signature) for _, failure in group.members if shows(failure, cure)}
    always = proven if cure.how == "instead" else set()
    group.keep(
        lambda failure: shows(failure, cure) or (not failure.recovery and (failure.form, failure.signature) in always)
    )


def _key(session: Session, failure: Failure, *, freed: bool) -> Key | None:
    """A finding's id is made from it."""
    cause, subject = failure.cause, failure.subject
    masked = cause in _SANDBOX_MASKS and (_left_sandbox(failure) or (freed and cause in ("network", "crash")))
    if cause == "sandbox" or masked:
        return "sandbox", f"{session.agent}\0{denial(session, failure) or failure.command}"
    if failure.strayed:
        return _place_key(session, failure)
    if failure.purpose == "commit" and cause in ("lint", "compile", "test"):
        return "git hook", ""  # Nothing but a hook makes a commit run checks.
    if any(found.subject == "formatting" for found in failure.diagnostics):
        return "lint", "formatting"
    if cause in _LEFT_OUT or (not subject and cause in ("test", "other")):
        return None
    if cause in _ONE_PROBLEM:
        return cause, ""
    program = failure.command.partition(" ")[0]
    subjects = {
        "shell": "zsh" if subject in ZSH_SLIPS else subject,
        "timeout": f"{failure.command} {subject}".strip(),
        "http": f"{failure.command} {subject}",
        "option": failure.command,
        "module": subject if subject.startswith((".", "/")) else subject.partition(".")[0],
        "login": program,
        "size": shareable(subject),
        "crash": f"{program}\0{subject}",
        "other": f"{program}\0{subject}",
    }
    return cause, subjects.get(cause, subject)


def _place_key(session: Session, failure: Failure) -> Key | None:
    """Either an earlier `cd` had taken the shell elsewhere, or the command belongs in a folder of its own."""
    if failure.folder not in ("", session.relative(session.cwd)):
        if failure.purpose == "navigate" and set(failure.subject.split("/")).isdisjoint(failure.folder.split("/")):
            return None  # That folder may be nowhere.
        # Other agents name the folder with each call.
        return ("directory", "") if session.agent == "claude" and not re.search(r"^[/~]|[:$]", failure.folder) else None
    right = failure.recovery.command if failure.recovery and failure.recovery.kind == "moved" else ""
    return ("directory", right) if re.fullmatch(r"\w[\w./-]*", right) and failure.cause != "path" else None


def _left_sandbox(failure: Failure) -> bool:
    return bool(failure.recovery and failure.recovery.kind == "unsandboxed")


def _joined(groups: Sequence[Group]) -> list[Group]:
    """Failures that one change cures have one cause, whatever they print. The oldest gives its key to all."""
    joined: dict[object, Group] = {}
    for group in sorted(groups, key=lambda group: (group.members[0][1].time, group.cause, group.subject)):
        cure = None if group.cause in _NEVER_CURED else agreed_cure(group.members, 1)
        shared = cure.change if cure and cure.how != "option" else (group.cause, group.subject)
        if (first := joined.setdefault(shared, group)) is not group:
            first.members += group.members
    return list(joined.values())


def _trigger(group: Group) -> dict[str, object]:
    # What one session alone printed will not come again, unless it is all there is to go by.
    signatures = [name for name in group.usual(lambda fault: fault.signature, _MAX_SIGNATURES) if name != "other"]
    trigger: dict[str, object] = {"error": signatures} if signatures else {"outcome": "failed"}
    heads = group.commonest(lambda failure: failure.command, _MAX_SIGNATURES)
    recurring = group.commonest(lambda failure: failure.command, _MAX_SIGNATURES, least=2)
    # A head that one session alone has used, such as that of a scratch script, will not come again.
    heads = list(dict.fromkeys(head if head in recurring else head.partition(" ")[0] for head in heads))
    if group.members[0][1].action != "shell":
        trigger["tool"] = heads
    elif group.cause not in ("shell", "directory", "command") and (commands := command_values(heads)):
        trigger["command"] = commands
    return trigger
