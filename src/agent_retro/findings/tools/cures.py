"""What made the failures of one cause go away, where several sessions agree on it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from agent_retro.findings.hits import Failed, by_sessions, session_count
from agent_retro.shell import parse
from agent_retro.signals.failures import Failure

_SHARE = 1 / 3
"""Of the sessions that had the failure."""
_AT_TIMES = ("test", "coverage", "timeout", "crash", "network", "http")


class Cure(NamedTuple):
    how: Literal["instead", "before", "option", "then"]
    """`then` is `instead` for a command that does not always fail."""
    change: str
    """The same wherever the cure is the same: `+uv +run` both for `pytest` and for `python`."""
    failing: str
    working: str
    """The command, or the option."""
    call: str = ""
    """Word for word from the step that shows it, if one does."""


def agreed_cure(members: Sequence[Failed], least: int = 2) -> Cure | None:
    """One session's way out may be luck. Of its wordings, the commonest that can be told whole."""
    cures = [(session.id, cure) for session, failure in members for cure in cures_of(failure)]
    change, sessions = next(iter(by_sessions((session, cure.change) for session, cure in cures)), ("", 0))
    if sessions < max(least, session_count(members) * _SHARE):
        return None
    alike = [cure for _, cure in cures if cure.change == change]
    times = dict(by_sessions((session, cure.working) for session, cure in cures if cure.change == change))
    return min(alike, key=lambda cure: ("…" in cure.working, -times[cure.working], len(cure.working), cure))


def shows(failure: Failure, cure: Cure) -> bool:
    return any(own.change == cure.change for own in cures_of(failure))


def as_run(failure: Failure) -> str:
    return failure.written or failure.form


def cures_of(failure: Failure) -> Iterator[Cure]:
    recovery, failing = failure.recovery, as_run(failure)
    if not recovery or not failure.form:
        return
    if failure.formatter:
        # To ask a formatter and then let it write is ordinary work.
        if failure.purpose != "format" and recovery.kind != "edited" and failure.subject == "formatting":
            yield Cure("before", failure.formatter, failing, failure.formatter)
    elif recovery.kind == "prepared" and not failure.guessed:
        for command in parse(recovery.call):
            if command.purpose in ("install", "build") and command.head in recovery.command:
                change = (
                    " ".join((command.program, *command.arguments)) if command.purpose == "install" else command.head
                )
                yield Cure("before", change, failing, " ".join((command.path, *command.words)), recovery.call)
    elif recovery.kind == "changed" and recovery.command == failure.form:
        for option in recovery.added:
            yield Cure("option", option, failing, option, recovery.call)
    elif (
        recovery.kind in ("changed", "unsandboxed")
        and recovery.command != failure.form
        and _is_other_way(failure.form, recovery.command)
    ):
        working = recovery.written or recovery.command
        how: Literal["then", "instead"] = "then" if failure.cause in _AT_TIMES else "instead"
        yield Cure(how, _change(failing, working), failing, working, recovery.call)


def _change(failing: str, working: str) -> str:
    before, after = (
        [word.partition("=")[0].removeprefix("./") for word in form.split()] for form in (failing, working)
    )
    added = [word for word in after if word not in before]
    # Sessions agree on the variable that matters, and differ in those that they set beside it.
    added = added[:1] if all(word.isupper() for word in added) else added
    return " ".join([f"+{word}" for word in added] or [f"-{word}" for word in before if word not in after])


def _is_other_way(failing: str, working: str) -> bool:
    """The same task, started another way. `sed` is no cure for `cat`, nor `git status` for `git push`."""
    before, after = (
        [word.rpartition("/")[2].rstrip("0123456789.") for word in form.split()] for form in (failing, working)
    )
    installs = all({"install", "add", "ci", "sync"}.intersection(words) for words in (before, after))
    return installs or before[-1:] == after[-1:]
