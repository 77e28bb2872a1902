"""What came of the judge's answers."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from agent_retro.base.text import count
from agent_retro.findings.model import Finding
from agent_retro.judge.judging import Judgment
from agent_retro.judge.topics import Outcome
from agent_retro.views.finding import WIDTH
from agent_retro.views.output import paragraph, styled
from agent_retro.views.quotes import fit, wrap
from agent_retro.views.suggestions import suggesting

_LISTED = 4


def judgment_lines(judgment: Judgment) -> list[str]:
    """For the top of the page."""
    outcome, lines = judgment.outcome, []
    if judgment.pages:
        lines += wrap(
            f"{count(judgment.pages, 'page')} read by {judgment.backend}: {len(set(outcome.accepted))} accepted, "
            f"{len(outcome.rejected)} rejected, {len(outcome.dropped)} dropped. Its wording is a model's opinion.",
            WIDTH,
        )
        rejected = [f"rejected “{rejection.title}”: {rejection.reason}" for rejection in outcome.rejected]
        lines += [styled(f"  {fit(line, WIDTH - 2)}", "faint") for line in rejected[:_LISTED]]
    if judgment.unread:
        why = f"The judge gave no answer: {judgment.failure.rstrip('.')}" if judgment.failure else "`budget` is spent"
        text = f"{why}. The next run goes on with the {count(judgment.unread, 'page')} left."
        lines += paragraph(text, WIDTH, "warn")
    return lines or ["Nothing was unread, and nothing was sent."]


def judgment_json(judgment: Judgment, findings: Sequence[Finding]) -> dict[str, object]:
    outcome, titles = judgment.outcome, {finding.id: finding.title for finding in findings}
    return {
        "backend": judgment.backend or None,
        "failure": judgment.failure or None,
        "pages_read": judgment.pages,
        "pages": judgment.unread,
        "tokens": judgment.tokens,
        "judged": len({*outcome.accepted, *outcome.dropped}),
        "cached": not judgment.tokens and not judgment.failure,
        "reworded": list(dict.fromkeys(outcome.accepted)),
        "dropped": [{"id": name, "title": titles.get(name, "")} for name in outcome.dropped],
        "merged": [{"id": name, "into": whole} for name, whole in outcome.merged],
        "rejected": outcome.rejected,
    }


def outcome_lines(outcome: Outcome, findings: Sequence[Finding], pages: int) -> list[str]:
    """For the agent that answered."""
    rows = {finding.id: _row(finding) for finding in findings}
    return [
        *(f"Accepted {rows.get(name, name)}" for name in dict.fromkeys(outcome.accepted)),
        *(f"Dropped {name}" for name in outcome.dropped),
        *(f"Note on {note}" for note in outcome.notes),
        *(f"Rejected “{rejection.title}”: {rejection.reason}" for rejection in outcome.rejected),
        *["Mend what was rejected, and send only that again."] * bool(outcome.rejected),
        _unread(pages),
    ]


def accepted_lines(outcome: Outcome, findings: Sequence[Finding], skill: str) -> list[str]:
    """For the person who had one page read."""
    accepted = [finding for finding in findings if finding.id in outcome.accepted]
    if not accepted:
        return [f"The judge found nothing that it could prove; {len(outcome.rejected)} rejected."]
    command = f"retro skills update {shlex.quote(skill)}" if skill else f"retro review {' '.join(outcome.accepted)}"
    return [*map(_row, accepted), suggesting(f"Next: `{command}`")]


def notes_lines(pages: int, dropped: Sequence[Finding], seen_once: Sequence[Finding]) -> list[str]:
    lines, first = [], dropped[0].id if dropped else ""
    for heading, findings in (
        (suggesting(f"Dropped until there is new evidence; `retro judge --restore {first}` brings one back"), dropped),
        ("Seen in one conversation; a second makes a finding", seen_once),
    ):
        lines += [styled(heading, "strong"), *(f"  {_row(finding)}" for finding in findings), ""] if findings else []
    return [*lines, _unread(pages)]


def _row(finding: Finding) -> str:
    return f"{finding.id} ({count(len(finding.sessions), 'session')}): {finding.title}"


def _unread(pages: int) -> str:
    return suggesting(f"{count(pages, 'page')} unread: `retro digest --unread`" if pages else "Nothing is unread.")
