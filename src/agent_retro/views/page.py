"""The retrospective on one page."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from agent_retro.base.text import count
from agent_retro.findings.model import Evidence, Finding
from agent_retro.findings.overlaps import PAGE_PLACES
from agent_retro.history.history import History
from agent_retro.lessons.page import ENOUGH_SESSIONS, Page, work_sessions
from agent_retro.signals.pushback.trust import describe_trust
from agent_retro.transcripts.model import short_id
from agent_retro.views.finding import (
    STATUS_TONES,
    WIDTH,
    cite,
    command_lines,
    evidence_json,
    finding_json,
    lacks_instructions,
    next_step,
    proposing,
    spread,
    status_words,
    waste,
)
from agent_retro.views.output import date, iso_time, styled
from agent_retro.views.quotes import columns, fit, fit_result, wrap
from agent_retro.views.suggestions import suggested, suggesting

if TYPE_CHECKING:
    from agent_retro.findings.events import Event

MAX_LINES = 80
PAGE_ITEMS = PAGE_PLACES
_WIDTHS = (72, 120)
_INDENT = " " * 4
# Lines for a title and for a lesson: the first that fits the page is taken.
_LAYOUTS = ((2, 3), (2, 2), (2, 1), (1, 1), (1, 0))


def page_lines(page: Page, preface: Sequence[str] = ()) -> list[str]:
    """At most `MAX_LINES`, unless more findings were asked for than a page holds.

    A lesson that is cut cannot be used, so second quotes give way first, from the last finding up.
    """
    width = min(max(shutil.get_terminal_size().columns - 1, _WIDTHS[0]), _WIDTHS[1]) if sys.stdout.isatty() else WIDTH
    opening, closing = [*_opening(page, width), *preface], [*_events(page, width), *_closing(page, width)]
    numbered = list(enumerate(page.findings, 1))
    for layout in _LAYOUTS:
        blocks = [list(_finding(page, number, finding, width, 1, *layout)) for number, finding in numbered]
        spare = MAX_LINES - len(opening) - len(closing) - sum(map(len, blocks))
        if len(numbered) > PAGE_ITEMS:
            spare = len(numbered)
        if spare >= 0:
            break
    for number, finding in numbered[: max(spare, 0)]:
        blocks[number - 1] = list(_finding(page, number, finding, width, 2, *layout))
    return [*opening, *(line for block in blocks for line in block), *closing]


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
            {"kind": one.kind, "title": one.title, "evidence": evidence_json(history, one.evidence)}
            for one in page.events
        ],
        "left_out": {
            "more": len(selection.shown) - len(page.findings),
            "seen": len(selection.seen),
            "dismissed": len(selection.dismissed),
        },
        "instructions_checked": not lacks_instructions(history),
        "notes": page.notes,
        "coverage": {**history.coverage.as_json(), "languages": page.trust},
    }


def extent(history: History) -> str:
    """Whose history it is, and how much of it."""
    sessions = work_sessions(history)
    moments = [moment for session in sessions for moment in (session.started, session.ended) if moment]
    dates = dict.fromkeys((date(min(moments)), date(max(moments)))) if moments else {}
    name = "all projects" if history.scope.all_projects else history.project.name
    return " · ".join(filter(None, (fit(name, 30), count(len(sessions), "session"), " to ".join(dates))))


def coverage_text(page: Page) -> str:
    """What was read, and what the detectors could not see."""
    sessions = page.history.sessions()
    parts = [page.history.coverage.describe(), describe_trust(page.trust)]
    if unattended := sum(not session.attended for session in sessions):
        parts.append(f"No person wrote in {count(unattended, 'session')}: only tool signals count there.")
    if any(session.agent == "pasted" for session in sessions):
        parts.append("Pasted text has no dates, and may lack the tools' results.")
    if page.findings and lacks_instructions(page.history):
        parts.append("The project's instruction files are not here, so a finding may be written down already.")
    return " ".join(filter(None, parts))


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
        "That is no proof of a clean run: see the coverage."
    )


def left_out_text(page: Page) -> str:
    selection = page.selection
    # Faint findings come only with more than a page.
    limit = max(len(selection.shown), PAGE_ITEMS + 1)
    parts = (
        (len(selection.shown) - len(page.findings), f"of lower rank (--limit {limit})"),
        (len(selection.seen), "with no new evidence (--all)"),
        (len(selection.dismissed), "dismissed (retro dismiss --list)"),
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


def _finding(
    page: Page, number: int, finding: Finding, width: int, quotes: int, title_lines: int, lesson_lines: int
) -> Iterator[str]:
    room = width - len(_INDENT)
    yield ""
    for at, line in enumerate(_within(finding.title, room, title_lines)):
        yield (_INDENT if at else f"{number:>2}  ") + styled(line, "strong")
    status = fit(status_words(finding), 44) if finding.status != "missing" else ""
    status += " · " * bool(status and finding.id in page.selection.returned)
    status += "back since you dismissed it" * (finding.id in page.selection.returned)
    facts = [*spread(finding), waste(finding), "in several of your projects" * (finding.scope == "user")]
    while len(facts) > 1 and columns(" · ".join(filter(None, (finding.id, *facts, status)))) > room:
        facts.pop()
    line = styled(finding.id, "accent") + styled(" · " + " · ".join(filter(None, facts)), "faint")
    yield _INDENT + line + (" · " + styled(status, STATUS_TONES.get(finding.status, "warn")) if status else "")
    for evidence in finding.evidence[:quotes]:
        yield _quote(page.history, evidence, width)
    for line in _within(finding.subject.get("cause", ""), room - 7, min(1, lesson_lines)):
        yield _INDENT + styled("Cause: ", "faint") + line
    if lead := page.leads.get(finding.id):
        # A command that is cut or broken across lines cannot be pasted.
        command = f"`{suggested(lead.command)}` "
        said = [*_within(lead.situation, room - 2, max(lesson_lines - 1, 0))]
        said += [command + fit(f"{lead.outcome}.", max(room - 2 - columns(command), 1))] * bool(lesson_lines)
        yield from (_INDENT + styled(("  " if at else "→ ") + line, "good") for at, line in enumerate(said))
        return
    remedy = next_step(finding)
    if finding.status == "wrong" and finding.place:
        remedy = f"Correct {finding.place.file}:{finding.place.line}. {remedy}"
    for at, line in enumerate(_within(remedy, room - 2, lesson_lines)):
        yield _INDENT + styled(("  " if at else "→ ") + line, "good")


def _within(text: str, width: int, lines: int) -> list[str]:
    wrapped = wrap(text, width) if text and lines else []
    return wrapped if len(wrapped) <= lines else [*wrapped[: lines - 1], fit(" ".join(wrapped[lines - 1 :]), width)]


def _quote(history: History, evidence: Evidence, width: int) -> str:
    place = cite(history, evidence).ljust(12)
    room = width - len(_INDENT) - len(place) - 2
    text = f"“{fit(evidence.quote, room - 2)}”" if evidence.by == "person" else fit_result(evidence.quote, room)
    return f"{_INDENT}{styled(place, 'faint')}  {text}"


def _events(page: Page, width: int) -> list[str]:
    def lines(event: Event) -> list[str]:
        return ["", " ·  " + fit(event.title, width - len(_INDENT)), _quote(page.history, event.evidence, width)]

    heading = ["", styled("The strongest single events", "strong") + ", which are not known to recur:"]
    return heading * bool(page.events) + [line for event in page.events for line in lines(event)]


def _closing(page: Page, width: int) -> list[str]:
    lines = [""]
    for text in (" ".join(page.notes), left_out_text(page), coverage_text(page)):
        lines += [styled(suggesting(line), "faint") for line in _within(text, width, 5)]
    if page.findings:
        commands = {f"retro show {page.findings[0].id}": "the evidence; a citation opens the steps around it"}
        drafts = sorted(filter(_can_be_drafted, page.findings), key=lambda finding: not finding.lesson)
        commands |= {proposing(one): "draft a change; nothing is written until you approve it" for one in drafts[:1]}
        commands["retro finish"] = "close this retrospective; the next shows what is new"
    elif page.events:
        commands = {f"retro show {cite(page.history, page.events[0].evidence)}": "the steps around an event"}
        commands[f"retro inspect {short_id(page.events[0].evidence.session)}"] = "study that session"
    else:
        commands = {"retro messages": "what people wrote", "retro sessions": "what was read"}
    if page.too_little:
        commands["retro interview"] = "answer a few questions about recent work; one session is enough"
    if page.too_little and not page.history.scope.all_projects and not page.history.scope.sources:
        commands["retro --all-projects"] = "every project on this machine"
    return [*lines, "", *command_lines(commands)]


def _can_be_drafted(finding: Finding) -> bool:
    return finding.status in ("missing", "wrong") and finding.remedy not in ("setting", "hook")
