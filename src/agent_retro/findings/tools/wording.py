"""What to say about each cause of failure: a title, a lesson where code can word one, and where the real fix lies."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Literal

from agent_retro.findings.tools.git import word_git, word_git_hook
from agent_retro.findings.tools.group import Fix, Group, Wording
from agent_retro.findings.tools.hits import MAX_NAME, brief, code, listing
from agent_retro.findings.tools.sandbox import word_sandbox
from agent_retro.findings.tools.shells import word_shell
from agent_retro.signals.failures import Failure

_WORDED_WITHOUT_FIX = ("sandbox", "shell", "directory", "git", "git hook", "conflict", "leftover")
_OTHER_NAMES = {"python": "python3", "pip": "python3 -m pip", "docker-compose": "docker compose"}
_IMPORT = "Say how to run it in the project's environment, or add the module to the dependencies."
_FAR_BELOW = 0.7
"""Of the required coverage. Only a part of the suite reaches so little."""


def word(group: Group) -> Wording | None:
    if group.rewriter:
        return _rewritten(group)
    wording = _WORDERS[group.cause](group)
    if not wording or group.cause in _WORDED_WITHOUT_FIX:
        return wording
    # Without another way to start it, the program works, and only that option does not.
    if group.fix and (group.cause != "option" or group.way):
        return _mended(group, group.fix, wording)
    if group.cause in ("other", "crash") and (option := group.option):
        command = code(group.command)
        lesson = f"Give {command} the option {code(option)}; without it, it has failed with “{_message(group)}”."
        return wording._replace(lesson=lesson, confidence=0.9, terms=[group.command, option.partition(" ")[0]])
    return wording


def _mended(group: Group, fix: Fix, wording: Wording) -> Wording:
    failing, working = code(fix.failing), code(fix.command)
    title, lesson = f"{failing} fails; {working} works", f"Run {working}, not {failing}, which fails here."
    lost = re.findall(r"(\w+)=…", fix.command)
    wrapper = fix.failing.removesuffix(fix.command).strip()
    if fix.prepares:
        title, lesson = f"{failing} fails until {working} has been run", f"Run {working} before {failing}."
    elif lost:
        names = listing([code(name) for name in lost])
        title = f"{failing} fails unless {names} {'are' if lost[1:] else 'is'} set"
        lesson = f"Set {names} when you run {failing}."
    elif group.cause == "module" and re.match(r"\w+=", fix.command):
        lesson = f"Start a script that imports {code(group.subject)} as {working}."
    elif group.cause == "task" and wrapper != fix.failing and fix.command.split()[0] == group.subject:
        lesson = f"{code(wrapper)} cannot run any {code(group.subject)} command: run {working}, not {failing}."
    if group.cause in ("command", "module") and not fix.prepares and not lost and len(group.signatures) == 1:
        title = f"{wording.title}; {working} works"
    advice = "" if wording.advice == _IMPORT else wording.advice
    confidence = 0.9 if lost else 1.0
    return wording._replace(title=title, lesson=lesson, confidence=confidence, terms=list(fix[:2]), advice=advice)


def _message(group: Group, width: int = 90) -> str:
    return brief("".join(group.commonest(lambda failure: failure.line, 1)), width)


def _rewritten(group: Group) -> Wording:
    commands, name = group.named_commands(3), code(group.rewriter)
    is_hook = group.share(lambda failure: failure.rewritten_by)
    title = f"The hook {name} rewrites {commands} into commands that fail"
    hook = f"the hook {name}" if is_hook else f"the hook or alias that calls {name}"
    return Wording(
        title if is_hook else f"{commands} get rewritten to {name}, which rejects their options",
        1.0,
        f"{name} takes the place of {commands}, and not every option survives it.",
        [group.rewriter, group.command],
        "hook",
        f"Have {hook} leave {commands} alone, or pass their options on.",
    )


def _leftover(group: Group) -> Wording:
    folder, commands = code(group.subject), group.named_commands()
    return Wording(
        f"Files left in {folder} make {commands} fail",
        1.0,
        f"Failures of {commands} in {folder} are not the project's: do not investigate them.",
        [group.subject],
        "setting",
        f"Exclude {folder} in the configuration of the tests and linters, or keep it outside the checkout.",
    )


def _coverage(group: Group) -> Wording:
    command = code(group.command)

    def is_partial(failure: Failure) -> bool:
        shares = [float(share) for share in re.findall(r"(\d+(?:\.\d+)?)%", failure.line)]
        return len(shares) == 2 and min(shares) < max(shares) * _FAR_BELOW

    if group.share(is_partial) < 0.5:
        lesson = f"Coverage is close to its threshold: test every new line and branch before you run {command}."
        return Wording(f"{command} keeps failing the coverage threshold", 0.7, lesson, [group.command, "coverage"])
    seen = group.commonest(lambda one: next((option for option in one.added if "cov" in option), ""), 1)
    option = "".join(seen) or "--no-cov" * group.command.endswith("pytest")
    how = f"pass {code(option)}" if option else "switch coverage off"
    lesson = f"The coverage threshold holds for the whole suite: {how} when you run only some tests with {command}."
    title = f"{command} fails the coverage threshold even when its tests pass"
    return Wording(title, 0.8, lesson, [group.command, option or "coverage"])


def _directory(group: Group) -> Wording | None:
    folders = group.commonest(lambda one: _inside(one.folder).partition("/")[0], 2)
    stuck = f" ({listing([code(folder + '/') for folder in folders], 'or')})" if folders else ""
    right = group.commonest(
        lambda one: _inside(one.recovery.command) if one.recovery and one.recovery.kind == "moved" else "", least=2
    )
    lesson = "The shell keeps its folder from one call to the next: use absolute paths, or `cd` to an absolute path."
    if group.share(lambda one: _inside(one.folder)) * group.sessions >= 2:
        title = f"A `cd` outlives its call{stuck}, and later commands run in the wrong folder"
        if right and right[0] != ".":
            lesson += f" Run {_moved_to(group, right[0])} in {code(right[0] + '/')}."
        return Wording(title, 0.95, lesson, ["cd", "absolute path"])
    if not right:
        return None
    where = "the top of the project" if right[0] == "." else code(right[0] + "/")
    commands = group.named_commands()
    return Wording(f"{commands} must run in {where}", 1.0, f"Run {commands} in {where}. {lesson}", [right[0]])


def _moved_to(group: Group, folder: str) -> str:
    """The commands that worked in that folder."""
    moved = group.commonest(lambda one: one.command if one.recovery and one.recovery.command == folder else "", 2)
    return listing([code(command) for command in moved])


def _inside(folder: str) -> str:
    """The folder, if it lies in the project."""
    return "" if re.search(r"^[/~]|[:$]", folder) else folder


def _command(group: Group) -> Wording | None:
    if not re.fullmatch(r"[A-Za-z][\w.+-]+", group.subject):
        return None
    name = code(group.subject)
    other = (
        f"try {code(_OTHER_NAMES[group.subject])}" if group.subject in _OTHER_NAMES else "do not call it by that name"
    )
    lesson = f"{name} is not on the PATH here; {other}."
    return Wording(f"{name} is not on the PATH", 0.8, lesson, [group.subject], "machine")


def _task(group: Group) -> Wording:
    name, failure = code(group.subject), group.members[-1][1]
    if failure.action in ("skill", "agent"):
        sort = "skill" if failure.action == "skill" else "sub-agent"
        title = f"The agent calls a {sort} {name} that does not exist"
        lesson = f"There is no {sort} {name} here: do that work directly."
        return Wording(title, 0.85, lesson, [group.subject], advice=f"Or add a {sort} of that name.")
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
    command = code(group.command)
    if same[0] == "further arguments":
        usage = "".join(group.commonest(lambda one: one.detail, 1))
        lesson = f"Give {command} no more arguments than its usage has: {code(usage)}." if usage else ""
        return Wording(f"{command} is given more arguments than it takes", 0.7, lesson, [group.command, "arguments"])
    rejected = listing([code(one) for one in options if " " not in one], "or")
    lesson = f"Do not pass {rejected} to {command}"
    if (worked := _shortest_mended(group, options)) and len(worked) <= MAX_NAME:
        lesson += f"; it worked without, as in {code(worked)}"
    return Wording(f"{command} rejects {rejected}", 0.6, lesson + ".", [group.command, *options[:1]])


def _shortest_mended(group: Group, options: Sequence[str]) -> str:
    """Of the next calls of the same command that worked, without those options."""
    recoveries = (one.recovery for _, one in group.members if one.recovery and one.recovery.kind == "changed")
    calls = (re.split(r" (?:\d?>|[|&;])", one.call)[0] for one in recoveries)
    whole = (call for call in calls if "…" not in call and call.startswith(group.command + " "))
    # A call with a path or a quoted text is about one task.
    general = (call for call in whole if not re.search(r"[\"'~]|\w/\w|\w\.\w|\d{3}", call))
    return min((call for call in general if not set(options) & set(re.split("[ =]", call))), key=len, default="")


def _version(group: Group) -> Wording:
    name = group.members[-1][1].subject
    program = code(group.command.partition(" ")[0])
    title = f"{program} runs with the wrong version or installation of {name}"
    wanted = "".join(group.commonest(lambda one: one.detail, 1))
    needed = f"{name} {wanted}" if wanted else f"the {name} that the project asks for"
    lesson = f"Switch to {needed} before you run {program}: the shell starts with another."
    return Wording(title, 0.9, lesson, [group.command, name], "machine")


def _module(group: Group) -> Wording:
    recurring = group.commonest(lambda one: one.command, 1, least=2)
    program = recurring[0] if recurring else group.command.partition(" ")[0]
    return Wording(f"{code(program)} cannot import {code(group.subject)}", 0.9, terms=[group.subject], advice=_IMPORT)


def _timeout(group: Group) -> Wording:
    command = code(group.command)
    if group.members[0][1].subject:
        files = group.commonest(lambda one: "".join(re.findall(r"[/\\]([\w.-]+\.\w+)\)?$", one.line)), 1, least=2)
        tests = f"A test in {code(files[0])} keeps" if files else "Tests keep"
        title = f"{tests} running out of time under {command}: {_message(group, 60)}"
        advice = "Raise the time limit of the tests concerned, or make them faster."
        return Wording(title, 0.85, terms=[group.command, "timeout"], remedy="setting", advice=advice)
    lesson = f"{command} outlasts the default time limit: give it a longer one, or run it in the background."
    return Wording(f"{command} keeps timing out", 0.8, lesson, [group.command, "timeout"])


def _old_complaint(group: Group) -> Wording:
    source, _, message = group.subject.partition(": ")
    command, message = code(group.command), brief(message, 70)
    return Wording(
        f"{command} keeps failing on {code(source)}, which the agent had not touched: {message}",
        0.9,
        f'{command} reports "{message}" in {code(source)} whatever was changed; do not investigate it again.',
        [source],
        advice="Or mend it once.",
    )


def _plain(title: str, confidence: float, lesson: str = "", *, machine: bool = False) -> Callable[[Group], Wording]:
    def fill(group: Group) -> Wording:
        values = {
            "command": code(group.command),
            "commands": group.named_commands(),
            "subject": code(group.members[-1][1].subject),
            "message": _message(group),
        }
        terms = [group.command, group.members[-1][1].subject if "{subject}" in title else ""]
        remedy: Literal["machine", "instructions"] = "machine" if machine else "instructions"
        return Wording(title.format(**values), confidence, lesson.format(**values), terms, remedy)

    return fill


_WORDERS: dict[str, Callable[[Group], Wording | None]] = {
    "sandbox": word_sandbox,
    "shell": word_shell,
    "leftover": _leftover,
    "coverage": _coverage,
    "crash": _plain("{command} keeps crashing: {subject}", 0.6),
    "directory": _directory,
    "command": _command,
    "task": _task,
    "option": _option,
    "module": _module,
    "git": word_git,
    "git hook": word_git_hook,
    "timeout": _timeout,
    "compile": _old_complaint,
    "version": _version,
    "login": _plain(
        "{command} fails for want of a login: {message}",
        0.55,
        "When {command} needs a login, stop and ask the user to sign in; do not work around it.",
        machine=True,
    ),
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
    "conflict": _plain("{subject} conflicts in merge after merge", 0.35),
    "other": _plain("{command} keeps failing: {message}", 0.65),
}
