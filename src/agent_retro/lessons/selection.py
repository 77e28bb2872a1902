"""Which findings a retrospective shows: those with new evidence that the user has not put away."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from agent_retro.base.errors import RetroError
from agent_retro.findings.model import Finding
from agent_retro.history.history import History
from agent_retro.lessons.dismissals import list_dismissals
from agent_retro.lessons.watermark import ScoutMark, is_new, read_scout_mark, read_watermark


@dataclass
class Selection:
    since: float = 0.0
    """When the last retrospective was closed; 0 if none was."""
    new_sessions: list[str] = field(default_factory=list)
    """Those in scope that it did not cover, or that were resumed since."""
    shown: list[Finding] = field(default_factory=list)
    seen: list[Finding] = field(default_factory=list)
    """Left out for having no new evidence. Empty with --all."""
    dismissed: list[Finding] = field(default_factory=list)
    """Left out, also with --all, until `retro dismiss --restore`."""
    returned: dict[str, str] = field(default_factory=dict)
    """The ids of shown findings that have outgrown their dismissal, each with the reason given then."""
    problems: list[str] = field(default_factory=list)
    """To pass on to the user."""


def select(history: History, findings: Iterable[Finding]) -> Selection:
    """Keeps their order, and their counts of old and new sessions alike."""
    selection = Selection()
    watermark = read_watermark(history.project)
    try:
        scout = read_scout_mark(history.project)
    except RetroError as error:  # a teammate's merge conflict must not stop a retrospective
        scout = ScoutMark()
        selection.problems.append(str(error))
    selection.since = max(watermark.time, scout.time)
    selection.new_sessions = [session.id for session in history.sessions() if is_new(session, watermark, scout)]
    covered = {session.id for session in history.sessions()}.difference(selection.new_sessions)
    dismissals = list_dismissals(history.project)
    for finding in findings:
        dismissal = next((one for one in reversed(dismissals) if one.is_of(finding)), None)
        if dismissal and not dismissal.is_outgrown(finding):
            selection.dismissed.append(finding)
        elif covered and covered.issuperset(finding.sessions) and not history.scope.show_all:
            selection.seen.append(finding)
        else:
            selection.shown.append(finding)
            if dismissal:
                selection.returned[finding.id] = dismissal.reason
    return selection
