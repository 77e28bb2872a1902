"""Trouble that the agent keeps reporting. Its account of a cause is often wrong, so the titles say who speaks."""

from __future__ import annotations

import collections
from collections.abc import Iterator

from agent_retro.findings.model import FAINT, Evidence, Finding, Occurrence
from agent_retro.findings.tools.hits import Hit, assemble, by_sessions, code, commonest
from agent_retro.history.history import History
from agent_retro.signals.remarks import Remark

_LEAST_SESSIONS = 3
_CHECK = "This is the agent's own account: check it against the repository before writing it down."


def find_remarks(history: History) -> Iterator[Finding]:
    remarks = history.signals(Remark)
    old = [(session.id, name) for session, one in remarks if one.topic == "old" for name in one.names]
    spread = dict(by_sessions(old))
    groups: dict[tuple[str, str], list[Hit]] = collections.defaultdict(list)
    for session, one in remarks:
        name = max(one.names, key=lambda name: spread[name], default=None) if one.topic == "old" else ""
        if name is not None:
            said = Evidence(session.id, one.step, one.quote, one.time, "agent")
            hit = Hit(Occurrence(session.id, one.step, one.time, 1), said, merit=len(one.quote) > 60)
            groups[one.topic, name].append(hit)
    for (topic, name), hits in groups.items():
        sessions = len({hit.evidence.session for hit in hits})
        if sessions < (_LEAST_SESSIONS if topic == "old" else 2):
            continue
        lesson, terms = "", [name]
        if topic == "old":
            title = f"The agent finds again and again that a failure around {code(name)} was there before"
        elif topic == "shared":
            title = "The agent keeps reporting concurrent agents at work in the same checkout"
            lesson = "Work in a worktree of your own, and commit by explicit path."
            terms = ["worktree", "concurrent"]
        else:
            lost = commonest(((hit.evidence.session, _lost(hit.evidence.quote)) for hit in hits), 1, least=2)
            title = f"The agent keeps reporting that a formatter or linter removed {''.join(lost) or 'its edits'}"
            terms = ["formatter", *lost]
        yield assemble(
            "failure",
            f"remark\0{topic}\0{name}",
            title,
            hits,
            0.7 if sessions >= _LEAST_SESSIONS else FAINT,
            subject={"note": _CHECK},
            terms=terms,
            lesson=lesson,
        )


def _lost(quote: str) -> str:
    return next((what + "s" for what in ("import", "comment", "directive") if what in quote.lower()), "")
