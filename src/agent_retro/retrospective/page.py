"""What a retrospective has to say: the findings that are due, what became of the lessons, and what was not seen."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec

from agent_retro.agents.model import Session
from agent_retro.audit.leading import all_findings
from agent_retro.findings.model import Finding
from agent_retro.findings.ranking import PAGE_PLACES, for_a_page
from agent_retro.history.history import History
from agent_retro.judge.unread import Unread, count_unread
from agent_retro.retrospective.news import News, lesson_news
from agent_retro.retrospective.selection import Selection, select
from agent_retro.signals.pushback import Reaction
from agent_retro.signals.pushback.trust import Trust, language_trust

if TYPE_CHECKING:
    from agent_retro.findings.events import Event

ENOUGH_SESSIONS = 5
"""With fewer, the lack of findings says nothing."""
_FEW_FINDINGS = 3
_MAX_EVENTS = 6


class Page(msgspec.Struct):
    history: History
    selection: Selection
    findings: list[Finding]
    """The best of the selection, as many as were asked for."""
    news: list[News]
    trust: list[Trust]
    unread: Unread
    events: Sequence[Event] = ()
    """The strongest single events, where the history is too short for anything to recur."""

    @property
    def too_little(self) -> bool:
        return len(work_sessions(self.history)) < ENOUGH_SESSIONS


def work_sessions(history: History) -> list[Session]:
    """The answers to an interview are stored as a session too, but do not count."""
    return [session for session in history.sessions() if session.agent != "interview"]


def gather_page(history: History, limit: int | None = None) -> Page:
    """Faint findings come only with a limit of more than a page."""
    selection = select(history, all_findings(history))
    trust = history.cached("trust", "", list[Trust], lambda: language_trust(r for _, r in history.signals(Reaction)))
    most = limit or PAGE_PLACES
    findings = (for_a_page(selection.shown) if most <= PAGE_PLACES else selection.shown)[:most]
    page = Page(history, selection, findings, lesson_news(history, selection.since), trust, count_unread(history))
    if page.too_little and len(findings) < min(most, _FEW_FINDINGS):
        from agent_retro.retrospective.single_events import due_events, telling_first

        # A failure that came five times is one event.
        events = {event.title + event.evidence.quote: event for event in due_events(history, selection)}
        page.events = telling_first(events.values())[: min(_MAX_EVENTS, most - len(findings))]
    return page
