"""The order of findings: how widely each recurs, what it wastes, and whether it still happens."""

from __future__ import annotations

import bisect
import collections
import math
from collections.abc import Iterable, Mapping, Sequence

from agent_retro.agents.model import Session
from agent_retro.findings.model import FAINT, FROM_WORDS, FailedCommand, Finding, Status

PAGE_PLACES = 10
_OCCASION_GAP = 4 * 3600
"""Sessions of one person that follow each other more closely than this are one sitting."""
_LEAST_SCORE = 0.18
_SHORT_HISTORY = 12
"""In a longer one, two sessions are chance, unless the finder is wholly confident."""
_RARE = 0.02
"""A failure in a smaller share of the sessions is not worth a line that all of them load."""
_LONG_SITTING = 3
"""So many sessions, over more than the gap, are more than one task even without a break."""
_STOPPED_AFTER = 5.0
"""It has stopped when, at its earlier rate, it should have happened this often since."""
_STOPPED_WEIGHT = 0.6
_STATUS_WEIGHTS: dict[Status, float] = {"ignored": 1.1, "conflicting": 1.1, "covered": 0.4}
_WRONG_CONFIDENCE = 1.3
"""A line that misleads is the surest thing to mend, whatever the finder thought."""
_MAX_WASTE_BONUS = 0.3
_SECONDS_PER_CALL = 30
_TOKENS_PER_CALL = 500
_SAME_STEPS = 0.6


def rank(findings: Sequence[Finding], sessions: Sequence[Session]) -> list[Finding]:
    """Those that recur, each told once: the best first, and the faint ones behind the rest."""
    for finding in findings:
        slight = 0 < finding.score < 1 and len(finding.sessions) == 2 and len(sessions) > _SHORT_HISTORY
        if slight or (finding.kind != "preference" and len(finding.sessions) < _RARE * len(sessions)):
            finding.faint, finding.score = True, min(finding.score, FAINT)
    rate(findings, sessions)
    recurring = [finding for finding in findings if finding.occasions > 1 or _outlasts_a_task(finding)]
    for finding in recurring:
        doubtful = finding.faint or finding.stopped or finding.occasions == 1
        finding.faint = doubtful and finding.status != "wrong"
    kept: list[Finding] = []
    for finding in sorted(recurring, key=best_first):
        if finding.score >= _LEAST_SCORE and not any(_is_same(finding, better) for better in kept):
            if any(_gainsays(finding, better) for better in kept):
                finding.faint, finding.lesson = True, ""
            kept.append(finding)
    least = min((finding.score for finding in kept if not finding.faint), default=1.0)
    scale = min(1.0, least / max((finding.score for finding in kept if finding.faint), default=1.0))
    for finding in kept:
        finding.score = round(finding.score * scale, 3) if finding.faint else finding.score
    return sorted(kept, key=best_first)


def rate(findings: Iterable[Finding], sessions: Sequence[Session]) -> None:
    """Counts each finding's occasions and people. Its `score` comes as the finder's confidence, and is replaced."""
    by_id = {session.id: session for session in sessions}
    starts = sorted(session.started for session in sessions if session.started)
    for finding in findings:
        finding.occasions = _count_occasions(finding, by_id)
        finding.people = len({by_id[name].author for name in finding.sessions if name in by_id})
        finding.stopped = _has_stopped(finding, starts)
        finding.score = round(_score(finding), 3)


def for_a_page(findings: Sequence[Finding]) -> list[Finding]:
    return [finding for finding in findings if not finding.faint]


def best_first(finding: Finding) -> tuple[bool, float, str]:
    return finding.faint, -finding.score, finding.id


def _count_occasions(finding: Finding, sessions: Mapping[str, Session]) -> int:
    """Twenty hits in one session, or in one afternoon's stack of sessions, are one occasion."""
    firsts: dict[str, float] = {}
    for seen in finding.occurrences:
        firsts[seen.session] = min(seen.time, firsts.get(seen.session, seen.time))
    latest: dict[str, float] = collections.defaultdict(lambda: -math.inf)
    occasions = 0
    for session, moment in sorted(firsts.items(), key=lambda item: item[1]):
        author = sessions[session].author if session in sessions else ""
        occasions += not moment or moment - latest[author] > _OCCASION_GAP
        latest[author] = moment
    return occasions


def _outlasts_a_task(finding: Finding) -> bool:
    return len(finding.sessions) >= _LONG_SITTING and finding.last - finding.first > _OCCASION_GAP


def _score(finding: Finding) -> float:
    sessions = len(finding.sessions)
    confidence = max(_WRONG_CONFIDENCE * (finding.status == "wrong"), finding.score or 1.0)
    breadth = math.log2((sessions + finding.occasions + finding.days) / 3 + max(finding.people, 1) - 1)
    waste = sum(
        seen.calls + seen.seconds / _SECONDS_PER_CALL + seen.tokens / _TOKENS_PER_CALL for seen in finding.occurrences
    )
    cost = 1 + min(_MAX_WASTE_BONUS, math.log10(1 + waste / max(sessions, 1)) / 5)
    still = _STOPPED_WEIGHT if finding.stopped and finding.status != "wrong" else 1.0
    return confidence * breadth * cost * still * _STATUS_WEIGHTS.get(finding.status, 1.0)


def _has_stopped(finding: Finding, starts: Sequence[float]) -> bool:
    """Counted in sessions and not in days, so that a holiday ends nothing."""
    if not finding.last:
        return False
    until = bisect.bisect_right(starts, finding.last)
    # The rate since the history began: the stretch between its own first and last time would flatter it.
    return (len(starts) - until) * finding.occasions / max(until, 1) >= _STOPPED_AFTER


def _is_same(finding: Finding, better: Finding) -> bool:
    """One that mostly rests on the steps of a better one is that one in other words."""
    if finding.id == better.id or finding.title == better.title or (finding.lesson and finding.lesson == better.lesson):
        return True
    # One message can state several rules.
    if {finding.kind, better.kind} <= FROM_WORDS and not finding.faint:
        return False
    steps, theirs = ({(seen.session, seen.step) for seen in found.occurrences} for found in (finding, better))
    return len(steps & theirs) >= len(steps) * _SAME_STEPS


def _gainsays(finding: Finding, better: Finding) -> bool:
    """Whether one advises the very command that the other says fails."""
    ours, theirs = finding.detail, better.detail
    if not (isinstance(ours, FailedCommand) and isinstance(theirs, FailedCommand) and ours.fix and theirs.fix):
        return False
    return (ours.fix == theirs.failing and not theirs.prepares) or (theirs.fix == ours.failing and not ours.prepares)
