"""What went wrong in more than one session, grouped by its own words. What it means is for the judge to say."""

from __future__ import annotations

import collections
import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

import msgspec

from agent_retro.agents.model import Session
from agent_retro.base.errors import RetroError
from agent_retro.base.text import count, one_line
from agent_retro.findings.model import Evidence, Occurrence
from agent_retro.history.history import History
from agent_retro.judge.excerpts import cut
from agent_retro.signals.diagnostics import generalise
from agent_retro.signals.failures import Failure
from agent_retro.signals.hooks import HookEvent
from agent_retro.signals.refusals import Refusal

Likeness = Literal["same error", "similar errors", "same command, various errors"]

_EXAMPLES: dict[Likeness, int] = {"same error": 2, "similar errors": 3, "same command, various errors": 4}
_CALL, _LINE, _REMARK = 100, 170, 150
_FOLDERS_AND_NUMBERS = re.compile(r"(?:[A-Za-z]:)?[^\s'\"`(]*[/\\](?=[\w.])|\b(?=[a-f-]*\d)[\da-f-]{7,}\b|\d+")
_REFUSERS = {"person": "refused by the person", "rule": "denied", "hook": "blocked by a hook", "nobody": "not approved"}
_CURES = {
    "changed": "then this ran: {}",
    "unsandboxed": "worked outside the sandbox",
    "moved": "worked in another folder: {}",
    "prepared": "worked after: {}",
    "path": "found at: {}",
    "retried": "worked when run again",
}


class Mishap(msgspec.Struct):
    """A call that failed or was refused, or a hook that failed or sent the agent back."""

    seen: Occurrence
    how: str
    command: str
    call: str
    line: str
    """Word for word: the line that decides."""
    subject: str = ""
    """What tells it from others, where the line does not."""
    cure: str = ""
    routine: bool = False

    @property
    def evidence(self) -> Evidence:
        quote = " … ".join(filter(None, (self.call.strip("…"), self.line)))
        return Evidence(self.seen.session, self.seen.step, quote, self.seen.time)


class Group(msgspec.Struct):
    id: str
    likeness: Likeness
    mishaps: list[Mishap]
    """One of each session first, those with a cure before the rest."""

    @property
    def sessions(self) -> set[str]:
        return {mishap.seen.session for mishap in self.mishaps}


def failure_groups(history: History) -> list[Group]:
    """The most widespread first. Each mishap is in the closest group that two sessions share, or in none."""
    return history.cached("failure groups", "", list[Group], lambda: _grouped(list(_mishaps(history))))


def find_group(history: History, name: str) -> Group:
    if group := next((group for group in failure_groups(history) if group.id == name), None):
        return group
    raise RetroError(f"There is no group {one_line(name, 40)} of failures. `retro digest --unread` shows them.")


def group_text(history: History, group: Group, cited_by: str, *, whole: bool = False) -> str:
    """With examples, or `whole` with one call from each session."""
    spread = f"{count(len(group.sessions), 'session')}, {count(len(group.mishaps), 'time')}"
    lines = [
        f"- {group.id}: {spread} {group.mishaps[0].how}"
        + f", {group.likeness}" * (group.likeness != "same error")
        + f" (see {cited_by})" * bool(cited_by)
    ]
    for position, mishap in enumerate(group.mishaps[: len(group.sessions)] if whole else _examples(group)):
        session = history.session(mishap.seen.session)
        parts = [f"`{one_line(mishap.call, _CALL)}`"] * bool(mishap.call) + [f"“{cut(mishap.line, _LINE)}”"] * bool(
            mishap.line
        )
        text = " → ".join(parts) + f"; {mishap.cure}" * bool(mishap.cure and position * 3 < len(group.sessions))
        lines.append(
            f"  - {session.short}:{mishap.seen.step} {text.replace(session.root + '/', '…/') if session.root else text}"
        )
    if group.likeness == "same error" and (remark := _remark(history, group)):
        lines.append(f"  - the agent then said “{remark}”")
    return "\n".join(lines)


def _mishaps(history: History) -> Iterator[Mishap]:
    for session, failure in history.signals(Failure):
        if failure.cause != "slip" or failure.action not in ("read", "edit", "write"):
            yield _failed(history, session, failure)
    for session, refusal in history.signals(Refusal):
        seen = Occurrence(session.id, refusal.step, refusal.time, calls=1)
        # Neither a person nor a permission rule words a reason that tells one call from another.
        subject = "" if refusal.by == "hook" else f"{refusal.form or refusal.command} {refusal.signature}"
        if refusal.by != "person" or refusal.action not in ("edit", "write", "ask", "plan"):
            yield Mishap(seen, _REFUSERS[refusal.by], refusal.command, refusal.call, refusal.message, subject)
    for session, event in history.signals(HookEvent):
        how = f"{event.event} hook {event.script} {'failed' if event.outcome == 'failed' else 'sent the agent back'}"
        seen = Occurrence(session.id, event.step, event.time)
        yield Mishap(seen, " ".join(how.split()), event.script, "", event.line, event.signature)


def _failed(history: History, session: Session, failure: Failure) -> Mishap:
    seen = Occurrence(session.id, failure.step, failure.time, failure.calls, failure.seconds, failure.tokens)
    recovery = failure.recovery
    cure = ""
    if recovery and (recovery.call != failure.call or recovery.kind != "changed"):
        cure = _CURES.get(recovery.kind, "").format(f"`{one_line(recovery.call, _CALL)}`")
    subject = f"{failure.cause} {failure.subject}" if failure.subject and failure.cause not in ("other", "slip") else ""
    if failure.cause == "timeout":  # which says nothing of the reason
        subject = f"timeout {failure.command}"
    # A red test is routine, unless the same one is red in another session.
    line = failure.line if len(failure.line.split()) > 1 or not failure.routine else ""
    routine = failure.routine and bool(failure.line)
    if not failure.line and (step := history.step(session, failure.step)):
        line = step.output.strip().rpartition("\n")[2][-_LINE:].strip()
    return Mishap(seen, "failed", failure.command, failure.call, line, subject, cure, routine)


def _same_error(mishap: Mishap) -> str:
    return mishap.subject or _FOLDERS_AND_NUMBERS.sub("", mishap.line)


def _similar_errors(mishap: Mishap) -> str:
    if mishap.routine or mishap.how not in ("failed", _REFUSERS["hook"]):
        return ""
    # The names between the colons of "program: name: reason" vary, and the reason does not.
    return re.sub(r"(?<=: )\S+(?=: )|(?<=: )\S+$", "", generalise(mishap.line))[:60]


def _same_command(mishap: Mishap) -> str:
    return "" if mishap.routine else mishap.command


_KEYS: dict[Likeness, Callable[[Mishap], str]] = {
    "same error": _same_error,
    "similar errors": _similar_errors,
    "same command, various errors": _same_command,
}


def _grouped(mishaps: list[Mishap]) -> list[Group]:
    groups = []
    for likeness, key_of in _KEYS.items():
        buckets: dict[tuple[str, str], list[Mishap]] = collections.defaultdict(list)
        for mishap in mishaps:
            buckets[mishap.how, key_of(mishap)].append(mishap)
        mishaps = []
        for (how, key), members in buckets.items():
            if key and len({mishap.seen.session for mishap in members}) > 1:
                name = "g-" + hashlib.sha256(ascii((likeness, how, key)).encode()).hexdigest()[:5]
                groups.append(Group(name, likeness, _telling_first(members)))
            else:
                mishaps += members
    return sorted(groups, key=lambda group: (-len(group.sessions), group.id))


def _telling_first(mishaps: Sequence[Mishap]) -> list[Mishap]:
    taken: collections.Counter[str] = collections.Counter()
    turns = []
    for mishap in sorted(mishaps, key=lambda mishap: (not mishap.line, not mishap.cure, -mishap.seen.time)):
        turns.append((taken[mishap.seen.session], mishap))
        taken[mishap.seen.session] += 1
    return [mishap for _, mishap in sorted(turns, key=lambda turn: turn[0])]


def _examples(group: Group) -> list[Mishap]:
    """Those that differ, so that the judge sees how far the group holds together."""
    different: dict[tuple[str, str], Mishap] = {}
    for mishap in group.mishaps:
        different.setdefault((mishap.command, _FOLDERS_AND_NUMBERS.sub("", mishap.line)), mishap)
    return list(different.values())[: min(_EXAMPLES[group.likeness], len(group.sessions))]


def _remark(history: History, group: Group) -> str:
    """The agent's account of the cause is often wrong, but as often names what the error does not."""
    remarks = []
    for mishap in group.mishaps[:5]:
        step = history.step(history.session(mishap.seen.session), mishap.seen.step + 1)
        if step and step.kind == "agent" and len(step.text) < 3 * _REMARK:
            remarks.append(step.text)
    return cut(one_line(max(remarks, key=lambda text: min(len(text), _REMARK), default=""), _REMARK), _REMARK)
