"""Commands that people, permission rules and hooks keep refusing."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterator, Sequence

from agent_retro.agents.model import Session
from agent_retro.findings.hits import (
    assemble,
    brief,
    code,
    command_values,
    commonest,
    listing,
    refusal_hit,
    session_count,
)
from agent_retro.findings.model import FAINT, Finding, RefusedCall
from agent_retro.history.history import History
from agent_retro.language.clauses import is_negated
from agent_retro.shell import CHECKS
from agent_retro.signals.refusals import Refusal

Refused = tuple[Session, Refusal]

# People refuse these calls to get a word in, and a rule denies them for what they were aimed at.
_INCIDENTAL = frozenset({"navigate", "print", "read", "list", "search"})
_SURE_SESSIONS = 3


def find_refusals(history: History) -> Iterator[Finding]:
    groups: dict[tuple[str, str], list[Refused]] = collections.defaultdict(list)
    for session, refusal in history.signals(Refusal):
        if subject := _subject(refusal):
            groups[refusal.by, subject].append((session, refusal))
    for (by, subject), refused in groups.items():
        # Without a reason, the refused call was often only the next one when the person thought of something else.
        told = [member for member in refused if member[1].reason and by == "person"]
        names = _names(told or refused, 2)
        members = [member for member in refused if not told or (member[1].form or member[1].command) in names]
        sure = session_count(told) > 1 and session_count(members) >= _SURE_SESSIONS
        commands = listing([code(name) for name in names], "or")
        matching = (
            {"command": command_values(_names(members, 8))} if members[0][1].action == "shell" else {"tool": names}
        )
        yield assemble(
            "refusal",
            f"{by}\0{subject}",
            _title(members[-1][1], commands),
            [refusal_hit(*member) for member in members],
            0.2 if sure else FAINT,  # even a sure one comes behind what is broken
            faint=not sure,
            detail=RefusedCall(names[0], by, members[-1][1].hook),
            terms=names,
            lesson=f"Do not run {commands} unless asked." * bool(told),
            scope="personal" if by == "person" else "project",
            # Others may run the same command to everyone's content, so only a refused run is the mistake.
            trigger={**matching, "outcome": "refused"},
        )


def _subject(refusal: Refusal) -> str:
    if refusal.by == "hook":
        return refusal.signature
    if refusal.purpose in _INCIDENTAL:
        return ""
    if refusal.by != "person":
        return refusal.form or refusal.path or refusal.command
    # What a person says about an edit or a plan is pushback, and so is a reason that is about something else.
    if refusal.action in ("edit", "write", "plan", "ask") or (refusal.reason and not _objects(refusal)):
        return ""
    return refusal.purpose if refusal.purpose in CHECKS else refusal.form or refusal.command


def _objects(refusal: Refusal) -> bool:
    """Whether the reason rules something out, and names the command or is too short to be about anything else."""
    named, said = (re.findall(r"[a-z]{4,}", text.lower()) for text in (refusal.command, refusal.reason))
    return is_negated(refusal.reason) and (len(refusal.reason) <= 40 or not set(named).isdisjoint(said))


def _names(members: Sequence[Refused], limit: int) -> list[str]:
    return commonest(((session.id, refusal.form or refusal.command) for session, refusal in members), limit) or [""]


def _title(latest: Refusal, commands: str) -> str:
    if latest.by == "person":
        return f"The agent keeps being stopped from running {commands}"
    if latest.by == "nobody":
        return f"{commands} needs an approval in runs that nobody attends"
    who = "A hook" if latest.by == "hook" else "The client or a permission rule"
    return f"{who} keeps blocking {commands}: {brief(latest.message, 90)}"
