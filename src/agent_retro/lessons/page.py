"""What a retrospective has to say: the findings that are due, what became of the lessons, and what was not seen."""

from __future__ import annotations

import collections
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from agent_retro.findings.model import Finding
from agent_retro.findings.overlaps import PAGE_PLACES, for_a_page
from agent_retro.findings.retrospective import find_all
from agent_retro.history.history import History
from agent_retro.lessons.news import News, lesson_news
from agent_retro.lessons.selection import Selection, select
from agent_retro.signals.pushback import Reaction
from agent_retro.signals.pushback.trust import Trust, language_trust
from agent_retro.transcripts.model import Session

if TYPE_CHECKING:
    from agent_retro.findings.events import Event
    from agent_retro.lessons.leads import Lead

ENOUGH_SESSIONS = 5
"""With fewer, the lack of findings says nothing."""
_FEW_FINDINGS = 3
_MAX_EVENTS = 6
_MINOR_SCORE = 1.0
_MINOR_SHARE = 0.4
"""Of the best finding's score. One that falls below both is minor."""


@dataclass
class Page:
    history: History
    selection: Selection
    findings: list[Finding]
    """The best of the selection, as many as were asked for."""
    news: list[News]
    trust: list[Trust]
    events: Sequence[Event] = ()
    """The strongest single events, where little recurs."""
    notes: list[str] = field(default_factory=list)

    @cached_property
    def leads(self) -> dict[str, Lead]:
        """What to do about each ignored finding, by its id."""
        if not any(finding.status == "ignored" for finding in self.findings):
            return {}
        from agent_retro.lessons.leads import find_leads

        return find_leads(self.history.project, self.findings)

    @property
    def too_little(self) -> bool:
        return len(work_sessions(self.history)) < ENOUGH_SESSIONS


def work_sessions(history: History) -> list[Session]:
    """The answers to an interview are stored as a session too, and are not counted as one."""
    return [session for session in history.sessions() if session.agent != "interview"]


def gather_page(history: History, limit: int | None, *, minor: bool = True) -> Page:
    """Without `minor`, the page is not filled up with weak findings where it has strong ones."""
    selection = select(history, find_all(history))
    trust = history.cached("trust", "", list[Trust], lambda: language_trust(r for _, r in history.signals(Reaction)))
    news = lesson_news(history, since=selection.since)
    shown = for_a_page(selection.shown) if limit and limit <= PAGE_PLACES else selection.shown
    page = Page(history, selection, shown[:limit], news, trust, notes=list(selection.problems))
    if not minor and page.findings:
        least = min(_MINOR_SCORE, max(finding.score for finding in page.findings) * _MINOR_SHARE)
        page.findings = [finding for finding in page.findings if finding.score >= least]
    if limit and len(shown) < min(limit, _FEW_FINDINGS):
        page.events = _varied(due_events(page), min(_MAX_EVENTS, limit - len(page.findings)))
    return page


def due_events(page: Page) -> list[Event]:
    """Those of sessions that no retrospective has covered, and that no finding stands for; the strongest first."""
    from agent_retro.findings.events import list_events

    selection = page.selection
    findings = (*selection.shown, *selection.dismissed)
    told = {(seen.session, seen.step) for finding in findings for seen in finding.occurrences}
    told |= {(cited.session, cited.step) for finding in findings for cited in finding.evidence}
    due = due_sessions(page)
    return [
        event
        for event in list_events(page.history)
        if event.evidence.session in due and (event.evidence.session, event.evidence.step) not in told
    ]


def due_sessions(page: Page) -> set[str]:
    everything = page.history.scope.show_all
    return {session.id for session in page.history.sessions()} if everything else set(page.selection.new_sessions)


def _varied(events: Sequence[Event], limit: int) -> list[Event]:
    """A failure that came five times in one session is one event, and no kind takes more than half the places."""
    first: dict[str, Event] = {}
    for event in events:
        first.setdefault(event.group if event.kind == "failure" else event.evidence.quote, event)
    taken: collections.Counter[str] = collections.Counter()
    chosen: list[Event] = []
    spare: list[Event] = []
    for event in first.values():
        taken[event.kind] += 1
        (chosen if taken[event.kind] * 2 <= limit else spare).append(event)
    return sorted((chosen + spare)[:limit], key=lambda event: -event.strength)
