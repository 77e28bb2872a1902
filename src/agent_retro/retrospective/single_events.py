"""What happened only once, for a short history's page and for the digest."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Iterable

from agent_retro.findings.events import Event, list_events
from agent_retro.history.history import History
from agent_retro.language.wording import likeness
from agent_retro.retrospective.selection import Selection

_MOST_OF_A_SESSION = 2
_FEWEST_BYTES = 20
"""A shorter message, such as "try again", says nothing without its session."""
_SAME_MESSAGE = 0.6
_SURE_RULE = 0.75
_COMPARED = 200


def due_events(history: History, selection: Selection) -> list[Event]:
    """Those of sessions that no retrospective has covered, and that no finding stands for; the strongest first."""
    findings = (*selection.shown, *selection.dismissed)
    told = {(seen.session, seen.step) for finding in findings for seen in finding.occurrences}
    told |= {(cited.session, cited.step) for finding in findings for cited in finding.evidence}
    due = set(selection.new_sessions)
    events = (event for event in list_events(history) if history.scope.show_all or event.evidence.session in due)
    return [event for event in events if (event.evidence.session, event.evidence.step) not in told]


def telling_first(events: Iterable[Event]) -> list[Event]:
    """Each kind in turn. Last come those that say little or the same again, or that crowd one session."""
    kinds: dict[tuple[str, str], list[Event]] = collections.defaultdict(list)
    for event in events:
        kinds[event.kind, event.group].append(event)
    first: list[Event] = []
    rest: list[Event] = []
    for event in filter(None, itertools.chain(*itertools.zip_longest(*kinds.values()))):
        cited = event.evidence
        weak = (
            len(first) >= _COMPARED
            or (event.kind == "rule" and event.strength < _SURE_RULE)
            or (cited.by == "person" and len(cited.quote.encode()) < _FEWEST_BYTES)
            or sum(told.evidence.session == cited.session for told in first) >= _MOST_OF_A_SESSION
            or any(likeness(cited.quote, told.evidence.quote) >= _SAME_MESSAGE for told in first)
        )
        (rest if weak else first).append(event)
    return first + rest
