"""The retrospective on one page."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from agent_retro.agents.model import short_id
from agent_retro.base.text import count
from agent_retro.findings.model import Finding
from agent_retro.findings.ranking import PAGE_PLACES
from agent_retro.history.history import History
from agent_retro.retrospective.next_step import next_step
from agent_retro.retrospective.page import ENOUGH_SESSIONS, Page, work_sessions
from agent_retro.signals.pushback.trust import describe_trust
from agent_retro.views.finding import (
    cite,
    command_lines,
    evidence_json,
    finding_json,
    lacks_instructions,
    quote_line,
    summary_lines,
)
from agent_retro.views.output import date, iso_time, page_width, paragraph, styled
from agent_retro.views.quotes import fit, wrap
from agent_retro.views.suggestions import suggesting

if TYPE_CHECKING:
    from agent_retro.findings.events import Event

_INDENT = " " * 4
_ROOMY = 5
"""Up to so many findings get a second quote."""
_ADVICE_LINES = 8
"""Room for the longest lesson, since half of one misleads."""


def page_lines(page: Page, preface: Sequence[str] = ()) -> list[str]:
    width = page_width()
    findings = [line for rank, finding in enumerate(page.findings, 1) for line in _finding(page, rank, finding, width)]
    return [*_opening(page, width), *preface, *findings, *_events(page, width), *_closing(page, width)]


def page_json(page: Page) -> dict[str, object]:
    history, selection = page.history, page.selection
    return {
        "project": None if history.scope.all_projects else history.project.name,
        "sessions": len(work_sessions(history)),
        "too_little_history": page.too_little,
        "since": iso_time(selection.since),
        "new_sessions": len(selection.new_sessions),
        "news": page.news,
        "findings": [finding_json(history, finding) for finding in page.findings],
        "events": [
            {"kind": event.kind, "title": event.title, "evidence": evidence_json(history, event.evidence)}
            for event in page.events
        ],
        "left_out": {
            "more": len(selection.shown) - len(page.findings),
            "seen": len(selection.seen),
            "dismissed": len(selection.dismissed),
            "dropped": len(selection.dropped),
        },
        "unread": page.unread,
        "instructions_checked": not lacks_instructions(history),
        "notes": page.selection.problems,
        "coverage": {**history.coverage.as_json(), "languages": page.trust},
    }


def extent(history: History) -> str:
    """Whose history it is, and how much of it."""
    sessions = work_sessions(history)
    moments = [moment for session in sessions for moment in (session.started, session.ended) if moment]
    dates = dict.fromkeys((date(min(moments)), date(max(moments)))) if moments else {}
    name = "all projects" if history.scope.all_projects else history.project.name
    return " · ".join(filter(None, (fit(name, 30), count(len(sessions), "session"), " to ".join(dates))))


def coverage_text(page: Page, *, gaps_only: bool = False) -> str:
    """What was read, and what the detectors could not see."""
    sessions = page.history.sessions()
    trust = [language for language in page.trust if language.level == "blind" or not gaps_only]
    parts = [page.history.coverage.describe(), describe_trust(trust)]
    if not gaps_only and (unattended := sum(not session.attended for session in sessions)):
        parts.append(f"No person wrote in {count(unattended, 'session')}: only the calls count there.")
    if any(session.agent == "pasted" for session in sessions):
        parts.append("Pasted text has no dates, and may lack the tools' results.")
    if page.findings and lacks_instructions(page.history):
        parts.append("The project's instruction files are not here, so a finding may be written down already.")
    return " ".join(filter(None, parts))


def unread_text(page: Page) -> str:
    """Empty once a model has read everything."""
    unread = page.unread
    return bool(unread.messages) * (
        f"Unread: {count(unread.messages, 'message')} in {count(unread.sessions, 'session')}. Most lessons take a "
        f"model to find. To have yours read them (about {round(unread.tokens, -3):,} tokens), run `retro --judge`, "
        "or /retro:mine in Claude Code."
    )


def verdict_text(page: Page) -> str:
    """Why there are few findings or none; empty where they speak for themselves."""
    selection, sessions = page.selection, count(len(work_sessions(page.history)), "session")
    if selection.seen and not selection.shown:
        return "No finding has new evidence since the last retrospective."
    if page.too_little:
        return f"Too little history to tell what keeps going wrong: {sessions}. It takes about {ENOUGH_SESSIONS}."
    if selection.shown:
        return "" if page.findings else f"Nothing recurs often enough in the {sessions} to rule out chance."
    return (
        f"Nothing {'else ' * bool(selection.dismissed)}recurs across the {sessions} that retro can recognise. "
        "That is no proof of a clean run."
    )


def left_out_text(page: Page) -> str:
    selection = page.selection
    # Faint findings come only with more than a page.
    limit = max(len(selection.shown), 2 * PAGE_PLACES)
    parts = (
        (len(selection.shown) - len(page.findings), f"weaker (retro --limit {limit})"),
        (len(selection.seen), "with no new evidence (retro --all)"),
        (len(selection.dismissed), "dismissed (retro dismiss --list)"),
        (len(selection.dropped), "that your model took for noise (retro judge)"),
    )
    listed = ", ".join(f"{number} {what}" for number, what in parts if number)
    return f"Findings not shown: {listed}." if listed else ""


def _opening(page: Page, width: int) -> list[str]:
    lines = [styled("Retrospective", "strong") + " of " + extent(page.history)]
    if page.selection.since:
        new = count(len(page.selection.new_sessions), "new session")
        lines.append(f"Since the last one, on {date(page.selection.since)}: {new}.")
    if page.news:
        from agent_retro.views.lessons import news_lines

        lines += ["", *news_lines(page.news)]
    if verdict := verdict_text(page):
        lines += ["", *wrap(verdict, width)]
    return lines


def _finding(page: Page, rank: int, finding: Finding, width: int) -> list[str]:
    room, quotes = width - len(_INDENT), 2 if len(page.findings) <= _ROOMY else 1
    title, *lines = summary_lines(page.history, finding, room, quotes)
    lines += [styled("It is back since you dismissed it.", "warn")] * (finding.id in page.selection.returned)
    advice = paragraph(next_step(page.history, finding).text, room - 2, "good", most=_ADVICE_LINES)
    lines += [("  " if at else styled("→ ", "good")) + line for at, line in enumerate(advice)]
    return ["", f"{rank:>2}  {title}", *(_INDENT + line for line in lines)]


def _events(page: Page, width: int) -> list[str]:
    def lines(event: Event) -> list[str]:
        room = width - len(_INDENT)
        return ["", " ·  " + fit(event.title, room), _INDENT + quote_line(page.history, event.evidence, room)]

    heading = ["", styled("The strongest single events", "strong") + ", which are not known to recur:"]
    return heading * bool(page.events) + [line for event in page.events for line in lines(event)]


def _closing(page: Page, width: int) -> list[str]:
    lines = [""]
    for text in (" ".join(page.selection.problems), left_out_text(page), coverage_text(page, gaps_only=True)):
        lines += [styled(suggesting(line), "faint") for line in paragraph(text, width, most=5)]
    if page.findings:
        commands = {"retro review": "go through the fixes; nothing is written until you approve it"}
        commands[f"retro show {page.findings[0].id}"] = "all the evidence for a finding"
    elif page.events:
        commands = {f"retro show {cite(page.history, page.events[0].evidence)}": "the steps around an event"}
        commands[f"retro inspect {short_id(page.events[0].evidence.session)}"] = "study that session"
    else:
        commands = {"retro failures": "the calls that failed", "retro sessions": "what was read"}
    if page.too_little:
        commands["retro interview"] = "answer a few questions about recent work; one session is enough"
    if page.too_little and not page.history.scope.all_projects and not page.history.scope.sources:
        commands["retro --all-projects"] = "every project on this machine"
    unread = [*[""] * bool(page.unread.messages), *paragraph(suggesting(unread_text(page)), width, most=5)]
    return [*lines, "", *command_lines(commands), *unread]
