"""What to say about each cause of failure. A lesson holds a fact that the failures prove, or what cured them."""

from __future__ import annotations

import re
from collections.abc import Callable

from agent_retro.findings.hits import brief, code, listing
from agent_retro.findings.model import FAINT
from agent_retro.findings.safety import REFUSES, way_round
from agent_retro.findings.tools.cures import Cure, as_run
from agent_retro.findings.tools.group import Group, Wording
from agent_retro.findings.tools.sandbox import word_sandbox
from agent_retro.signals.diagnostics import generalise
from agent_retro.signals.failures import Failure

_SURE_SESSIONS = 3
_OWN_WORDS = 4
"""A shorter message, such as "invalid value", may have another cause each time."""
_SHELLS = {
    "fish syntax": ("The shell is fish, and commands written for bash break in it", "The shell is fish, not bash."),
    "PowerShell syntax": (
        "The shell is PowerShell, and commands written for bash break in it",
        "The shell is PowerShell, not bash.",
    ),
    "PowerShell in bash": ("The shell is bash, and is given PowerShell", "The shell is bash, not PowerShell."),
    "Windows path": ("Bash swallows the backslashes of Windows paths", "In bash, write paths with forward slashes."),
    "line endings": ("Scripts with Windows line endings fail", "Write shell scripts with LF line endings."),
}
ZSH_SLIPS = {
    "zsh glob": "quote `*`, `?` and brackets in arguments",
    "zsh equals sign": "quote a leading `=`",
    "zsh variable": "set no variable `status`",
}


def word(group: Group, cure: Cure | None) -> Wording | None:
    """None where the failures share no cause that can be named, and no message worth reading."""
    if cure and (way := _way_round(group, cure)):
        advice = f"Mend what it complains of: “{_shared_message(group, 90)}”"
        title = f"{code(cure.failing)} fails, and the agent gets round a safety check with {code(way)}"
        return Wording(title + _likewise(group, cure), 0.9, advice=advice, terms=[way])
    if cure:
        return _cured(group, cure)
    worder = _WORDERS.get(group.cause)
    return (worder(group) if worder else None) or (_same_message(group) if group.members else None)


def _way_round(group: Group, cure: Cure) -> str:
    first = cure.working.partition(" ")[0]
    if (cure.how == "option" or "=" in first) and REFUSES.search(_message(group, 400)):
        return first
    return way_round(code(cure.working)) or way_round(code(cure.call if "…" in cure.working else ""))


def _cured(group: Group, cure: Cure) -> Wording:
    failing, working = code(cure.failing), code(cure.working)
    title, lesson = f"{failing} fails; {working} works", f"Run {working}, not {failing}, which fails here."
    if cure.how == "before":
        title, lesson = f"{failing} fails, and passes after {working}", f"Run {working} before {failing}."
    elif cure.how != "instead":
        fails = f"{failing} fails with “{_shared_message(group, 50)}”"
        title = f"{fails}, and works with {working}"
        lesson = f"When {fails}, {'give it' if cure.how == 'option' else 'run'} {working}."
    elif group.cause == "module" and not group.sessions_where(lambda failure: failure.cause != "module"):
        title = f"{failing} cannot import {_subjects(group)}; {working} works"
        if re.search(r"\b(?:python[\d.]*|node|ruby)$", cure.failing):  # It runs other code well enough.
            lesson = f"Run {working} for code that imports {_subjects(group)}."
    elif group.cause == "command" and len(group.commonest(lambda failure: failure.signature)) == 1:
        title = f"{code(group.subject)} is not on the PATH; {working} works"
    local = group.cause in ("command", "version") and cure.how == "instead"
    # A program that is not there is no chance, even in two sessions.
    confidence = 1.0 if local else 0.95
    title += _likewise(group, cure)
    return Wording(title, confidence, lesson, [cure.failing, cure.working], "machine" if local else "instructions")


def _likewise(group: Group, cure: Cure) -> str:
    """Names the other commands that had this cure, and cuts the group down to those named."""

    others = group.commonest(lambda failure: "" if as_run(failure) == cure.failing else as_run(failure), 2)
    group.keep(lambda failure: as_run(failure) in (cure.failing, *others))
    return f" (likewise {listing([code(other) for other in others])})" if others else ""


def _same_message(group: Group) -> Wording | None:
    """Its cause is for the judge to find, so this is faint. A check that edits mend was doing its job."""
    mended = group.sessions_where(lambda failure: failure.recovery and failure.recovery.kind == "edited")
    if group.cause in ("test", "conflict") and group.sessions - mended < _SURE_SESSIONS:
        return None
    if group.cause == "other" and len(re.findall(r"(?<![<\w])[^\W\d]{2,}", group.members[0][1].subject)) < _OWN_WORDS:
        return None
    title = f"The same error from {code(group.command)} in several sessions: {_message(group, 70)}"
    return Wording(title, FAINT)


def _message(group: Group, width: int) -> str:
    return brief("".join(group.commonest(lambda failure: failure.line, 1)), width)


def _shared_message(group: Group, width: int) -> str:
    """The usual one, to whose failures the group is cut down."""
    usual = group.commonest(lambda failure: generalise(brief(failure.line, width)), 1)
    group.keep(lambda failure: generalise(brief(failure.line, width)) in usual)
    return _message(group, width)


def _subjects(group: Group) -> str:
    """The usual ones, to whose failures the group is cut down."""
    named = group.usual(lambda failure: failure.subject if failure.cause == group.cause else "", 3)
    group.keep(lambda failure: failure.subject in named)
    return listing([code(subject) for subject in named], "or")


def _shell(group: Group) -> Wording | None:
    title, lesson = _SHELLS.get(group.subject, ("", ""))
    if group.subject == "zsh":
        slips = "; ".join(group.commonest(lambda failure: ZSH_SLIPS[failure.subject]))
        title, lesson = "The shell is zsh, and commands written for bash break in it", f"The shell is zsh: {slips}."
    elif group.subject == "BSD tools":
        named = group.usual(_gnu_form, 3)
        group.keep(lambda failure: _gnu_form(failure) in named)
        forms = listing([code(form) for form in named], "or")
        title, lesson = (
            f"The agent uses {forms}, which BSD tools lack",
            f"The tools here are BSD's: do not use {forms}.",
        )
    terms = {"zsh": ["zsh", "quote"], "BSD tools": ["BSD"]}.get(group.subject, [group.subject])
    return Wording(title, 0.7, lesson, terms, "machine") if title else None


def _gnu_form(failure: Failure) -> str:
    if "timeout" in failure.line:
        return "timeout"
    program, option = failure.line.partition(":")[0], re.search(r" -- -?(\w)$|: -(\w+): ", failure.line)
    return f"{program} -{option[1] or option[2]}" if option else "sed -i" if program == "sed" else program


def _directory(group: Group) -> Wording:
    if not group.subject:
        title = "A `cd` outlives its call, and later commands run in the wrong folder"
        lesson = "The shell keeps its folder between calls: begin each with `cd` to an absolute path."
        return Wording(title, 0.9, lesson, ["cd", "absolute path"])
    named = group.commonest(lambda failure: failure.command)
    group.keep(lambda failure: failure.command in named)
    commands, where = listing([code(command) for command in named]), code(group.subject + "/")
    title = f"{commands} failed until run in {where}"
    return Wording(title, 0.95, f"Run {commands} in {where}.", [group.subject, named[0]])


def _command(group: Group) -> Wording | None:
    if not re.fullmatch(r"[A-Za-z][\w.+-]+", group.subject):
        return None
    fact = f"{code(group.subject)} is not on the PATH"
    return Wording(fact, 0.7, f"{fact} here.", remedy="machine", advice="Install it, or name what to use.")


_WORDERS: dict[str, Callable[[Group], Wording | None]] = {
    "sandbox": word_sandbox,
    "shell": _shell,
    "directory": _directory,
    "command": _command,
}
