"""Commands that people, permission rules and hooks keep refusing."""

from __future__ import annotations

import collections
import functools
import re
from collections.abc import Iterator, Sequence

from agent_retro.findings.model import Evidence, Finding, Occurrence
from agent_retro.findings.tools.hits import (
    Hit,
    assemble,
    brief,
    code,
    command_values,
    commonest,
    listing,
    result_quote,
    session_count,
)
from agent_retro.history.history import History
from agent_retro.shell import CHECKS
from agent_retro.signals.pushback import Reaction
from agent_retro.signals.refusals import Interrupt, Refusal
from agent_retro.transcripts.model import Session

Refused = tuple[Session, Refusal]
Reactions = dict[tuple[str, int], Reaction]

# People refuse these calls to get a word in, and not for what they are.
_INCIDENTAL = frozenset({"navigate", "print", "read", "list", "search", "wait"})
_STATES_A_RULE = re.compile(r"^[A-Z][^:]* (?:must|should|have to|needs? to) ")
_TERSE = 40
_ON_TOPIC_SHARE = 0.3


def find_refusals(history: History) -> Iterator[Finding]:
    groups: dict[tuple[str, str], list[Refused]] = collections.defaultdict(list)
    reactions = functools.cache(lambda: {(session.id, one.step): one for session, one in history.signals(Reaction)})
    stopped = [(session, _as_refusal(one)) for session, one in history.signals(Interrupt) if one.purpose in CHECKS]
    for session, refusal in [*history.signals(Refusal), *stopped]:
        if subject := _subject(refusal):
            groups[refusal.by, subject].append((session, refusal))
    for (by, subject), members in groups.items():
        if session_count(members) < 2:
            continue
        if by != "person":
            yield _by_program(by, subject, members)
        elif finding := _by_person(subject, members, reactions()):
            yield finding


def _as_refusal(interrupt: Interrupt) -> Refusal:
    """To stop a running check is to refuse it late."""
    return Refusal(
        interrupt.call_step,
        interrupt.time,
        command=interrupt.command,
        form=interrupt.command,
        call=interrupt.call,
        action="shell",
        purpose=interrupt.purpose,
        reason=interrupt.reason,
        reason_step=interrupt.reason_step,
    )


def _subject(refusal: Refusal) -> str:
    if refusal.by == "hook":
        return refusal.signature
    if refusal.by == "person" and (
        refusal.action in ("edit", "write", "plan", "ask") or refusal.purpose in _INCIDENTAL
    ):
        return ""  # What the person says about an edit or a plan is pushback.
    if refusal.by == "rule" and refusal.purpose in _INCIDENTAL - {"wait"}:
        return ""  # The rule is about what they were aimed at.
    if refusal.by == "person" and refusal.purpose in CHECKS:
        return refusal.purpose
    return refusal.form or refusal.path or refusal.command


def _names(members: Sequence[Refused], limit: int = 2) -> list[str]:
    return commonest(((session.id, one.form or one.command) for session, one in members), limit)


def _matching(members: Sequence[Refused]) -> dict[str, object]:
    if members[0][1].action != "shell":
        return {"tool": commonest((session.id, one.command) for session, one in members)}
    return {"command": command_values(_names(members, 8))}


def _by_person(subject: str, members: Sequence[Refused], reactions: Reactions) -> Finding | None:
    """Often the refused call was only the next one when the person thought of something else. Those do not count."""
    hits, about = [], []
    for session, one in members:
        reaction = reactions.get((session.id, one.reason_step))
        objects = bool(reaction and reaction.pushback)
        terse = len(one.reason) <= _TERSE
        named = _names_the_command(one) and objects
        if not (
            named
            or not one.reason
            or (terse and one.purpose in CHECKS)
            or (reaction and reaction.kind == "prohibition")
        ):
            continue
        call = Evidence(session.id, one.step, one.call or one.command, one.time, "agent")
        said = Evidence(session.id, one.reason_step, one.reason, one.time, "person") if objects else None
        about.append((session, one))
        hits.append(
            Hit(Occurrence(session.id, one.step, one.time, 1), said or call, "", named + objects, said and call)
        )
    if session_count(about) < max(2, session_count(members) * _ON_TOPIC_SHARE):
        return None
    names = _names(about)
    return assemble(
        "refusal",
        f"person\0{subject}",
        f"People keep declining to let the agent run {listing([code(name) for name in names])}",
        hits,
        1.0 if session_count(about) > 2 else 0.7,
        subject={"command": names[0], "by": "person"},
        terms=names,
        lesson=f"Do not run {listing([code(name) for name in names], 'or')} unless asked.",
        scope="personal",
        # Others may run the same command to everyone's content, so only a refused run is the mistake.
        trigger={**_matching(about), "outcome": "refused"},
    )


def _names_the_command(refusal: Refusal) -> bool:
    words = set(re.findall(r"[a-z]{4,}", f"{refusal.command} {refusal.purpose}".lower()))
    return not words.isdisjoint(re.findall(r"[a-z]{4,}", refusal.reason.lower()))


def _hooks_demand(members: Sequence[Refused]) -> str:
    """What to do instead, where the hook's messages say so."""
    names = [code(name) for name in _names(members, 4)]
    asking = [(session.id, one) for session, one in members if one.asks_for]
    if not asking:
        said = brief(members[-1][1].message, 120)
        if _STATES_A_RULE.search(said) and not said.endswith("…"):
            return f"{said.rstrip('.')}. A hook blocks {listing(names)} otherwise."
        return f"A hook blocks {listing(names)}, saying: “{said}”"
    prefixed = commonest((session, one.asks_for) for session, one in asking if one.asks_for.endswith(f" {one.command}"))
    if prefixed:
        wrapper = code(prefixed[0].partition(" ")[0])
        return f"Run {listing(names)} through {wrapper} from the first try, as in {code(prefixed[0])}."
    wanted = commonest((session, one.asks_for) for session, one in asking)[0]
    blocked = commonest((session, one.form or one.command) for session, one in asking if one.asks_for == wanted)[0]
    return f"Run {code(wanted)}, not {code(blocked)}, which a hook blocks."


def _by_program(by: str, subject: str, members: Sequence[Refused]) -> Finding:
    names, latest = _names(members), members[-1][1]
    commands = listing([code(name) for name in names])
    hits = [
        Hit(
            Occurrence(session.id, one.step, one.time, 1),
            Evidence(session.id, one.step, result_quote(one.call, one.message), one.time),
            one.signature,
            -len(one.call) / 100,
        )
        for session, one in members
    ]
    lesson = advice = ""
    if by == "hook":
        title = f"A hook keeps blocking {commands}: {brief(latest.message, 110)}"
        lesson = _hooks_demand(members)
    elif latest.purpose == "wait":
        title = "The agent waits with `sleep` and then polls, which the client blocks"
        lesson = "Do not `sleep` and poll: run the command in the background, or use its own way to wait (`--watch`)."
    elif by == "nobody":
        title = f"{commands} needs an approval in runs that nobody attends"
        advice = f"Allow {commands} in the permission settings, or keep it out of unattended runs."
    else:
        what = f"{commands} on {code(latest.path)}" if latest.path else commands
        title = f"A permission rule keeps denying {what}"
        lesson = f"Do not use {what}: it is denied, and the rest of the call with it. Where it is needed, ask the user."
        advice = "Or, if the rule is wider than you meant, narrow it."
    return assemble(
        "refusal",
        f"{by}\0{subject}",
        title,
        hits,
        # A rule that denies what it was written to deny costs little, and the client corrects a `sleep` in one call.
        0.35 if latest.purpose == "wait" and by != "hook" else 0.6 if by == "rule" else 0.9,
        subject={"command": names[0], "by": by, "hook": latest.hook, "advice": advice},
        terms=[latest.hook] if by == "hook" and latest.hook else names,
        lesson=lesson,
        remedy="setting" if by == "nobody" else "instructions",
        trigger={**_matching(members), "outcome": "refused"},
    )
