"""The dated report of a retrospective."""

from __future__ import annotations

import re

from agent_retro.base.redaction import redact
from agent_retro.base.text import count, one_line
from agent_retro.findings.model import FROM_WORDS, Finding
from agent_retro.instructions.model import shown_name
from agent_retro.proposals.model import Proposal
from agent_retro.proposals.private_text import impersonal
from agent_retro.retrospective.closing import Closing
from agent_retro.views.output import date
from agent_retro.views.proposal import proposal_title
from agent_retro.views.suggestions import suggested

_MOST_FINDINGS = 20
_MOST_SESSIONS = 50
_ROUTES = {"transcripts": "the agents' transcripts", "pasted": "pasted text", "interview": "an interview"}


def report_text(closing: Closing) -> str:
    """Markdown. One for the repository holds no quote, no personal lesson, no name and no home path."""
    new = closing.new_sessions
    lines = [
        f"# Retrospective of {date(closing.time)}",
        "",
        f"- Route: {' and '.join(_ROUTES[route] for route in closing.routes) or 'none'}",
        f"- Sessions analysed: {len(closing.sessions):,}, of which {len(new):,} new",
        f"- Marked as covered: {f'no, because {closing.held_back}' if closing.held_back else 'yes'}",
    ]
    deferred = [
        _proposal(closing, proposal) + _because(closing.deferred.get(proposal.id, "not reviewed yet"))
        for proposal in closing.waiting
    ]
    deferred += [name + _because(reason) for name, reason in closing.deferred.items() if name.startswith("f-")]
    dismissed = [_proposal(closing, proposal) + _because(proposal.journal[-1].reason) for proposal in closing.declined]
    dismissed += [dismissal.finding + _because(dismissal.reason) for dismissal in closing.dismissals]
    sections = {
        "Findings": _capped([_finding(closing, finding) for finding in closing.findings], _MOST_FINDINGS),
        "Applied": [_proposal(closing, proposal) for proposal in closing.applied],
        "Deferred": deferred,
        "Dismissed": dismissed,
        "New sessions": _capped(
            [f"{session.short}, {session.agent}, {date(session.started)}" for session in new[::-1]], _MOST_SESSIONS
        ),
    }
    for title, items in sections.items():
        lines += ["", f"## {title}", "", *([f"- {item}" for item in items] or ["None."])]
    text = "\n".join(lines) + "\n"
    return impersonal(closing.project, text) if closing.shared else text


def closed_text(closing: Closing) -> str:
    start = f"The retrospective is closed, with a report:\n  {shown_name(closing.project, closing.path)}"
    if closing.held_back:
        return f"{start}\nThe same findings will show again, because {closing.held_back}."
    everything = f"`{suggested('retro --all')}` shows everything."
    return f"{start}\nThe next shows only what is new or was left for later.\n{everything}"


def _finding(closing: Closing, finding: Finding) -> str:
    private = closing.shared and (finding.kind in FROM_WORDS or finding.scope != "project" or finding.judged_at)
    title = f"a {finding.kind}; `retro show {finding.id}` has it" if private else _text(finding.title)
    return f"{finding.id} ({finding.status}, {count(len(finding.sessions), 'session')}): {title}"


def _proposal(closing: Closing, proposal: Proposal) -> str:
    if not closing.shared:
        files = ", ".join(change.file for change in proposal.changes)
        return f"{proposal.id} ({_text(files)}): {_text(proposal_title(proposal))}"
    if not proposal.shared:
        return f"{proposal.id}: a personal {proposal.kind}"
    title = proposal.lesson.text if proposal.lesson and proposal.kind == "lesson" else proposal.kind
    return f"{proposal.id} ({_text(', '.join(proposal.shared))}): {_text(title)}"


def _because(reason: str) -> str:
    return f" — {_text(reason) or 'no reason given'}"


def _capped(items: list[str], most: int) -> list[str]:
    return [*items[:most], *([f"… and {len(items) - most:,} more"] if len(items) > most else [])]


def _text(text: str) -> str:
    """On one line, with no link, image or markup outside its code spans."""
    parts = re.split(r"((?<!`)`[^`]+`(?!`))", one_line(redact(text), 400))
    parts[::2] = [re.sub(r"[<\[`\\]", r"\\\g<0>", prose) for prose in parts[::2]]
    return "".join(parts)
