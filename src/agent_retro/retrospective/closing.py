"""Closing a retrospective: what its report says, where that goes, and whether the watermark advances."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from agent_retro.agents.model import Session
from agent_retro.agents.source import is_there
from agent_retro.audit.leading import all_findings
from agent_retro.base.errors import RetroError
from agent_retro.base.projects import Project
from agent_retro.findings.model import Finding
from agent_retro.history.history import History
from agent_retro.instructions.targets import resolved, unused_path, uses_agents_folder
from agent_retro.proposals.dismissals import Dismissal, list_dismissals
from agent_retro.proposals.model import Proposal, Route
from agent_retro.proposals.store import list_proposals
from agent_retro.retrospective.page import work_sessions
from agent_retro.retrospective.selection import select
from agent_retro.retrospective.watermark import advancing, read_watermark
from agent_retro.state.journal import Write, commit, deciding


@dataclass(frozen=True)
class Closing:
    project: Project
    time: float
    path: Path
    shared: bool
    """The report goes into the repository."""
    routes: list[Route]
    sessions: list[Session]
    new_sessions: list[Session]
    findings: list[Finding]
    applied: list[Proposal]
    waiting: list[Proposal]
    deferred: Mapping[str, str]
    """Why, by the id of a waiting proposal or of a finding."""
    declined: list[Proposal]
    dismissals: list[Dismissal]
    held_back: str
    """Why the watermark stays where it is; empty if it advances."""


def closing_of(history: History, deferred: Mapping[str, str]) -> Closing:
    """The retrospective since the last report, as it stands. This writes nothing."""
    project, now, findings = history.project, time.time(), all_findings(history)
    watermark = read_watermark(project)
    selection = select(history, findings)
    proposals = list_proposals(project)
    recent = [proposal for proposal in proposals if proposal.changed > watermark.reported]
    applied = [proposal for proposal in recent if proposal.state == "applied"]
    waiting = [proposal for proposal in proposals if proposal.waiting]
    if unknown := deferred.keys() - {proposal.id for proposal in waiting} - {finding.id for finding in findings}:
        raise RetroError(f"{min(unknown)} is neither a finding nor a waiting proposal, so it cannot be deferred.")
    sessions = work_sessions(history)
    _check_scope(history, applied)
    new = set(selection.new_sessions)
    routes: list[Route] = ["pasted" if session.agent == "pasted" else "transcripts" for session in sessions]
    skipped = {proposal.id: proposal.journal[-1].reason for proposal in waiting if proposal.state == "deferred"}
    shared = uses_agents_folder(project)
    folder = resolved(project, ".agents/retrospectives") if shared else project.data / "retrospectives"
    return Closing(
        project,
        now,
        unused_path(folder, time.strftime("%Y-%m-%d", time.localtime(now)), ".md"),
        shared,
        list(dict.fromkeys([*routes, *(proposal.route for proposal in applied)])),
        sessions,
        [session for session in sessions if session.id in new],
        selection.shown,
        applied,
        waiting,
        {**skipped, **deferred},
        [proposal for proposal in recent if proposal.state == "dismissed"],
        [dismissal for dismissal in list_dismissals(project) if dismissal.time > watermark.reported],
        _held_back(sessions, applied),
    )


def left_for_later(history: History, settled: Collection[str]) -> dict[str, str]:
    """What to defer after a review, so that closing hides no finding on which the user has not decided."""
    due = [finding for finding in select(history, all_findings(history)).shown if finding.status != "covered"]
    return {finding.id: "left for later" for finding in due if finding.id not in settled and not finding.faint}


def close(history: History, deferred: Mapping[str, str], report: Callable[[Closing], str]) -> Closing:
    """Write the report and advance the watermark, both or neither."""
    with deciding("retro finish"):
        closing = closing_of(history, deferred)
        covered = [] if closing.held_back else [session for session in closing.sessions if session.agent != "pasted"]
        written = Write(closing.path, None, report(closing).encode(), 0o666 if closing.shared else 0o600)
        # Approvals are not used up by a report that read none of the sessions behind them.
        unread = not closing.sessions and _cited(closing.applied)
        commit([written, *([] if unread else advancing(history.project, covered, deferred, closing.time))])
    return closing


def _cited(applied: list[Proposal]) -> set[str]:
    return {name for proposal in applied if proposal.route == "transcripts" for name in proposal.sessions}


def _check_scope(history: History, applied: list[Proposal]) -> None:
    """Closing over other sessions than those behind the approvals would use them up, and mark the wrong ones."""
    cited = _cited(applied)
    stored = [session for session in history.stored_sessions() if session.id in cited and session.agent != "interview"]
    # Where the transcripts are gone, no --from can name them again.
    stored = [session for session in stored if any(map(is_there, session.files))]
    read = {session.id for session in history.sessions()}
    if stored and all(session.id not in read and history.scope.admits(session) for session in stored):
        raise RetroError(
            "What was applied rests on sessions that this run does not read, so nothing was closed. "
            "Finish with the same --from or --all-projects as the retrospective had."
        )


def _held_back(sessions: list[Session], applied: list[Proposal]) -> str:
    if not applied:
        return "nothing was applied"
    if all(session.agent == "pasted" for session in sessions) or all(fix.route == "pasted" for fix in applied):
        return "pasted text is no record of which sessions were read" if sessions else "no session was read"
    return ""
