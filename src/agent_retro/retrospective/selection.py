"""Which findings a retrospective shows: those with new evidence that the user has not put away."""

from __future__ import annotations

from collections.abc import Sequence

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.findings.model import Finding
from agent_retro.findings.observations import dropped_ids
from agent_retro.history.history import History
from agent_retro.proposals.dismissals import dismissals_in_force
from agent_retro.proposals.store import list_proposals
from agent_retro.retrospective.scout import ScoutMark, read_scout_mark
from agent_retro.retrospective.watermark import is_new, read_watermark


class Selection(msgspec.Struct):
    since: float = 0.0
    """When the last retrospective was closed; 0 if none was."""
    new_sessions: list[str] = []
    """Those in scope that it did not cover, or that were resumed since."""
    shown: list[Finding] = []
    seen: list[Finding] = []
    """Left out for having no new evidence. Empty with --all."""
    dismissed: list[Finding] = []
    """Left out, also with --all, until `retro dismiss --restore`."""
    dropped: list[Finding] = []
    """By the judge, until they have new evidence."""
    returned: dict[str, str] = {}
    """The ids of shown findings that have outgrown their dismissal, each with the reason given then."""
    problems: list[str] = []
    """To pass on to the user."""


def select(history: History, findings: Sequence[Finding]) -> Selection:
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
    dismissals = dismissals_in_force(history.project, covered.union(selection.new_sessions))
    dropped = dropped_ids(findings)
    undone = (proposal for proposal in list_proposals(history.project) if proposal.state == "undone")
    due = {*watermark.deferred, *(proposal.finding for proposal in undone if proposal.changed > watermark.time)}
    for finding in findings:
        still_due = finding.judged_at > watermark.time or finding.id in due
        own = [dismissal for dismissal in dismissals if dismissal.is_of(finding)]
        if not all(dismissal.is_outgrown(finding) for dismissal in own):
            selection.dismissed.append(finding)
        elif finding.id in dropped:
            selection.dropped.append(finding)
        elif covered.issuperset(finding.sessions) and not (history.scope.show_all or still_due):
            selection.seen.append(finding)
        else:
            selection.shown.append(finding)
            if own:
                selection.returned[finding.id] = own[-1].reason
    return selection
