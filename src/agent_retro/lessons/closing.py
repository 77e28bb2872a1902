"""Closing a retrospective: what its report says, where that goes, and whether the watermark advances."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_retro.base.errors import RetroError
from agent_retro.base.projects import Project
from agent_retro.findings.model import Finding
from agent_retro.history.history import History
from agent_retro.instructions.targets import resolved, unused_path, uses_agents_folder
from agent_retro.lessons.dismissals import Dismissal, list_dismissals
from agent_retro.lessons.journal import Write, commit, deciding
from agent_retro.lessons.model import Proposal, Route
from agent_retro.lessons.selection import select
from agent_retro.lessons.store import list_proposals
from agent_retro.lessons.watermark import advancing, read_watermark
from agent_retro.transcripts.model import Session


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


def closing_of(history: History, findings: Sequence[Finding], deferred: Mapping[str, str]) -> Closing:
    """The retrospective since the last report, as it stands. This writes nothing."""
    project, now = history.project, time.time()
    watermark = read_watermark(project)
    selection = select(history, findings)
    proposals = list_proposals(project)
    recent = [proposal for proposal in proposals if proposal.changed > watermark.reported]
    applied = [proposal for proposal in recent if proposal.state == "applied"]
    waiting = [proposal for proposal in proposals if proposal.waiting]
    if unknown := deferred.keys() - {one.id for one in waiting} - {finding.id for finding in findings}:
        raise RetroError(f"{min(unknown)} is neither a finding nor a waiting proposal, so it cannot be deferred.")
    sessions = [session for session in history.sessions() if session.agent != "interview"]
    _check_scope(history, applied)
    new = set(selection.new_sessions)
    routes: list[Route] = ["pasted" if session.agent == "pasted" else "transcripts" for session in sessions]
    shared = uses_agents_folder(project)
    return Closing(
        project,
        now,
        _free_path(resolved(project, ".agents/retrospectives") if shared else project.data / "retrospectives", now),
        shared,
        list(dict.fromkeys([*routes, *(proposal.route for proposal in applied)])),
        sessions,
        [session for session in sessions if session.id in new],
        selection.shown,
        applied,
        waiting,
        {**{one.id: one.journal[-1].reason for one in waiting if one.state == "deferred"}, **deferred},
        [proposal for proposal in recent if proposal.state == "dismissed"],
        [dismissal for dismissal in list_dismissals(project) if dismissal.time > watermark.reported],
        _held_back(sessions, applied),
    )


def close(
    history: History, findings: Sequence[Finding], deferred: Mapping[str, str], report: Callable[[Closing], str]
) -> Closing:
    """Write the report and advance the watermark, both or neither."""
    with deciding("retro finish"):
        closing = closing_of(history, findings, deferred)
        covered = [] if closing.held_back else [session for session in closing.sessions if session.agent != "pasted"]
        written = Write(closing.path, None, report(closing).encode(), 0o666 if closing.shared else 0o600)
        # Approvals are not used up by a report that read none of the sessions behind them.
        unread = not closing.sessions and any(one.route == "transcripts" and one.sessions for one in closing.applied)
        commit([written, *([] if unread else advancing(history.project, covered, closing.time))])
    return closing


def _check_scope(history: History, applied: list[Proposal]) -> None:
    """Closing over other sessions than those behind the approvals would use them up, and mark the wrong ones."""
    cited = {name for proposal in applied if proposal.route == "transcripts" for name in proposal.sessions}
    stored = [one for one in history.stored_sessions() if one.id in cited and one.agent != "interview"]
    # Where the transcripts are gone, no --from can name them again.
    stored = [one for one in stored if any(map(os.path.exists, one.files))]
    read = {session.id for session in history.sessions()}
    if stored and all(one.id not in read and history.scope.admits(one) for one in stored):
        raise RetroError(
            "What was applied rests on sessions that this run does not read, so nothing was closed. "
            "Finish with the same --from or --all-projects as the retrospective had."
        )


def _held_back(sessions: list[Session], applied: list[Proposal]) -> str:
    if not applied:
        return "nothing was applied"
    if all(session.agent == "pasted" for session in sessions) or all(one.route == "pasted" for one in applied):
        return "pasted text is no record of which sessions were read" if sessions else "no session was read"
    return ""


def _free_path(folder: Path, now: float) -> Path:
    return unused_path(folder, time.strftime("%Y-%m-%d", time.localtime(now)), ".md")
