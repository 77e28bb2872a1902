"""What to say about each cause of failure: a title, a lesson where code can word one, and where the real fix lies."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from agent_retro.base.text import one_line
from agent_retro.findings.tools.advice import GIT, SANDBOX, SHELLS, UNSANDBOXED
from agent_retro.findings.tools.group import Group
from agent_retro.findings.tools.hits import brief, code, commonest, listing
from agent_retro.instructions.model import AGENT_NAMES
from agent_retro.signals.failures import Failure


class Wording(NamedTuple):
    title: str
    confidence: float
    lesson: str = ""
    terms: Sequence[str] = ()
    remedy: Literal["instructions", "setting", "hook", "machine"] = "instructions"
    advice: str = ""
    """What the user would change, where the remedy is no instruction."""


def word(group: Group) -> Wording | None:
    wording = _WORDERS[group.cause](group)
    hooks = group.commonest(lambda failure: failure.rewritten_by, 1)
    if hooks and group.cause in ("option", "task", "other") and group.share(lambda one: one.rewritten_by) >= 1 / 3:
        return _rewritten(group, hooks[0])
    fix = group.fix
    if not wording or not fix or group.cause in ("sandbox", "shell", "directory", "git", "git hook", "conflict"):
        return wording
    if group.cause == "option" and not group.way:
        return wording  # The program works, and only that option does not.
    failing, working = code(fix.failing), code(fix.command)
    if fix.prepares:
        title, lesson = f"{failing} fails until {working} has been run", f"Run {working} before {failing}."
    else:
        title, lesson = f"{failing} fails; {working} works", f"Run {working}, not {failing}, which fails here."
    if group.cause in ("command", "module") and not fix.prepares and len(group.signatures) == 1:
        title = f"{wording.title}; {working} works"
    return wording._replace(title=title, lesson=lesson, confidence=1.0, terms=[fix.failing, fix.command])


def _commands(group: Group, limit: int = 2) -> str:
    """Those that recur, or else the commonest."""
    commands = group.commonest(lambda failure: failure.command, limit, least=2) or group.commands(limit)
    return listing([code(command) for command in commands]) or "commands"


def _message(group: Group, width: int = 64) -> str:
    return brief("".join(group.commonest(lambda failure: failure.line, 1)), width)


def _rewritten(group: Group, hook: str) -> Wording:
    commands = _commands(group)
    return Wording(
        f"The hook {code(hook)} rewrites {commands} into commands that fail",
        1.0,
        f"The hook {code(hook)} rewrites {commands}, and not every option survives it.",
        [hook, group.command],
        "hook",
        f"Have the hook {code(hook)} leave {commands} alone, or pass their options on.",
    )


def _sandbox(group: Group) -> Wording:
    denied = group.commonest(_denied, 2, least=2) or group.commonest(_denied, 2) or ["commands"]
    commands = _commands(group)
    # The same words come from the system itself, so only a run outside the sandbox proves it.
    proven = group.share(lambda one: one.recovery and one.recovery.kind == "unsandboxed")
    who = "The sandbox" if proven else "The sandbox or the system"
    what = f"stops {commands} from {listing([SANDBOX[one][0] for one in denied])}"
    return Wording(
        f"{who} {what}",
        1.0 if proven else 0.7,
        f"The sandbox {what}: ask to run {'them' if ' and ' in commands else 'it'} outside it from the first try.",
        ["sandbox", group.command],
        "setting",
        _sandbox_advice(group, denied),
    )


def _sandbox_advice(group: Group, denied: Sequence[str]) -> str:
    agent = commonest((session.id, session.agent) for session, _ in group.members)[0]
    # git needs SSH keys and its own folder too, which no one setting gives it.
    settings = [] if group.subject == "git" else [SANDBOX[one][1].get(agent, "") for one in denied]
    names = listing([f"`{name}`" for name in dict.fromkeys(settings) if name])
    if names:
        return f"Allow it with {names} in the settings of {AGENT_NAMES[agent]}."
    how = f" ({AGENT_NAMES[agent]}: `{UNSANDBOXED[agent]}`)" if agent in UNSANDBOXED else ""
    return f"Let {_commands(group)} run outside the sandbox{how}."


def _denied(failure: Failure) -> str:
    if failure.cause == "sandbox":
        return failure.subject if failure.subject != "commands" else ""
    return "the network" if failure.cause in ("network", "login") else ""


def _shell(group: Group) -> Wording:
    title, lesson, confidence = SHELLS[group.subject]
    terms = [group.subject.partition(" ")[0]]
    return Wording(
        title, confidence, lesson, terms, "instructions" if group.subject in ("quoting", "inline script") else "machine"
    )


def _directory(group: Group) -> Wording | None:
    folders = group.commonest(lambda one: _inside(one.folder).partition("/")[0], 2)
    stuck = f" ({listing([code(folder + '/') for folder in folders], 'or')})" if folders else ""
    right = group.commonest(
        lambda one: _inside(one.recovery.command) if one.recovery and one.recovery.kind == "moved" else "", least=2
    )
    lesson = "The shell keeps its folder from one call to the next: use absolute paths, or `cd` to an absolute path."
    if group.share(lambda one: _inside(one.folder)) * group.sessions >= 2:
        title = f"A `cd` outlives its call{stuck}, and later commands run in the wrong folder"
        return Wording(title, 0.95, lesson, ["cd", "absolute path"])
    if not right:
        return None
    where = "the top of the project" if right[0] == "." else code(right[0] + "/")
    commands = _commands(group)
    return Wording(f"{commands} must run in {where}", 1.0, f"Run {commands} in {where}. {lesson}", [right[0]])


def _inside(folder: str) -> str:
    """The folder, if it lies in the project."""
    return "" if re.search(r"^[/~]|[:$]", folder) else folder


def _command(group: Group) -> Wording | None:
    if not re.fullmatch(r"[A-Za-z][\w.+-]+", group.subject):
        return None
    name = code(group.subject)
    lesson = f"{name} is not on the PATH here; do not call it by that name."
    return Wording(f"{name} is not on the PATH", 0.8, lesson, [group.subject], "machine")


def _task(group: Group) -> Wording:
    name, failure = code(group.subject), group.members[-1][1]
    if failure.action in ("skill", "agent"):
        sort = "skill" if failure.action == "skill" else "sub-agent"
        title = f"The agent calls a {sort} {name} that does not exist"
        return Wording(title, 0.85, f"There is no {sort} {name} here: do that work directly.", [group.subject])
    runner = code(failure.form.partition(" ")[0] or failure.command)
    return Wording(f"{runner} has no {name} here", 0.85, f"{runner} has no {name} here.", [group.subject])


def _option(group: Group) -> Wording | None:
    options = group.commonest(lambda one: "-" + one.subject if len(one.subject) == 1 else one.subject)
    same = group.commonest(lambda one: one.subject, least=2)
    # The project's own program is given wrong options on purpose, to test it.
    if (not same or group.share(lambda one: one.purpose == "run") > 0.5) and group.sessions < 4:
        return None
    if not same:
        return Wording(f"{code(group.command)} is given arguments that it rejects: {_message(group, 50)}", 0.7)
    rejected = listing([one if " " in one else code(one) for one in options], "or")
    said = f"{code(group.command)} does not take {rejected} here"
    return Wording(said, 0.75, said + ".", [group.command, *options[:1]])


def _module(group: Group) -> Wording:
    recurring = group.commonest(lambda one: one.command, 1, least=2)
    program = recurring[0] if recurring else group.command.partition(" ")[0]
    return Wording(f"{code(program)} cannot import {code(group.subject)}", 0.9, terms=[group.subject])


def _git(group: Group) -> Wording:
    title, lesson, confidence = GIT[group.subject]
    command = code(group.command)
    terms = [*group.subject.split()[:1], group.command]
    return Wording(title.format(command=command), confidence, lesson.format(command=command), terms)


def _git_hook(group: Group) -> Wording:
    hooks = group.commonest(lambda failure: failure.subject.lower() if failure.cause == "git hook" else "")
    names, command = ", ".join(hooks or group.commonest(lambda failure: failure.cause)), code(group.command)
    lesson = f"Run the checks of the git hooks ({names}) before {command}, and stage what they change."
    return Wording(f"Git hooks ({names}) keep aborting {command}", 0.85, lesson, hooks)


def _timeout(group: Group) -> Wording:
    command = code(group.command)
    lesson = f"{command} outlasts the default time limit: give it a longer one, or run it in the background."
    return Wording(f"{command} keeps timing out", 0.8, lesson, [group.command, "timeout"])


def _old_complaint(group: Group) -> Wording:
    source, _, message = group.subject.partition(": ")
    command, message = code(group.command), one_line(message, 50)
    return Wording(
        f"{command} keeps failing on {code(source)}, which the agent had not touched: {message}",
        0.9,
        f'{command} reports "{message}" in {code(source)} whatever was changed; do not investigate it again.',
        [source],
    )


def _plain(title: str, confidence: float, lesson: str = "", *, machine: bool = False) -> Callable[[Group], Wording]:
    def fill(group: Group) -> Wording:
        values = {
            "command": code(group.command),
            "commands": _commands(group),
            "subject": code(group.members[-1][1].subject),
            "message": _message(group),
        }
        terms = [group.command, group.members[-1][1].subject if "{subject}" in title else ""]
        remedy: Literal["machine", "instructions"] = "machine" if machine else "instructions"
        return Wording(title.format(**values), confidence, lesson.format(**values), terms, remedy)

    return fill


_WORDERS: dict[str, Callable[[Group], Wording | None]] = {
    "sandbox": _sandbox,
    "shell": _shell,
    "directory": _directory,
    "command": _command,
    "task": _task,
    "option": _option,
    "module": _module,
    "git": _git,
    "git hook": _git_hook,
    "timeout": _timeout,
    "compile": _old_complaint,
    "version": _plain("{command} runs with the wrong version or installation of {subject}", 0.9, machine=True),
    "login": _plain("{command} fails for want of a login: {message}", 0.55, machine=True),
    "network": _plain("{commands} cannot reach the network", 0.4, machine=True),
    "service": _plain(
        "{command} needs a service that is not running ({subject})",
        0.8,
        "Check that the service ({subject}) is up before {command}.",
    ),
    "port": _plain(
        "{command} finds its port taken", 0.7, "Check whether a server is already running before starting another."
    ),
    "permission": _plain("{command} is denied access to {subject}", 0.7),
    "http": _plain("{command} keeps asking for addresses that answer HTTP {subject}", 0.6),
    "test": _plain("The test {subject} keeps failing, and no edit of the agent's mends it", 0.7),
    "coverage": _plain(
        "{command} fails the coverage threshold even when its tests pass",
        0.7,
        "The coverage threshold holds for the whole suite: switch coverage off when you run only some tests.",
    ),
    "conflict": _plain("{subject} conflicts in merge after merge", 0.35),
    "other": _plain("{command} keeps failing: {message}", 0.65),
}
