"""The order of findings: how widely each recurs, what it wastes, and whether it still happens."""

from __future__ import annotations

import bisect
import collections
import math
from collections.abc import Iterable, Mapping, Sequence

from agent_retro.findings.model import FAINT, FROM_WORDS, Finding, Status
from agent_retro.transcripts.model import Session

OCCASION_GAP = 4 * 3600
"""Sessions of one person that follow each other more closely than this are one sitting."""
LEAST_SCORE = 0.18
_FAINT_SCORE, _UNSURE_SCORE = 0.4, 0.7
"""A finding is faint below the first, and below the second where its finder had little confidence."""
_LONG_SITTING = 3
"""So many sessions, over more than OCCASION_GAP, are more than one task even without a break."""
_STOPPED_AFTER = 5.0
"""It has stopped when, at its earlier rate, it should have happened this often since."""
_STOPPED_WEIGHT = 0.6
_STATUS_WEIGHTS: dict[Status, float] = {"ignored": 1.1, "conflicting": 1.1, "covered": 0.4}
_DESCRIBED_WEIGHT = 0.75
"""A routine that is written down may still be typed out every day."""
_WRONG_CONFIDENCE = 1.3
"""A line that misleads is the surest thing to mend, whatever the finder thought."""
_MAX_WASTE_BONUS = 0.3
_SECONDS_PER_CALL = 30
_TOKENS_PER_CALL = 500
_SAME_STEPS = 0.6

Steps = set[tuple[str, int]]


def rank(findings: Iterable[Finding], sessions: Sequence[Session]) -> list[Finding]:
    """Those that recur, best first, each told once. A finder's `score` is its confidence, and is replaced."""
    by_id = {session.id: session for session in sessions}
    starts = sorted(session.started for session in sessions if session.started)
    ranked = []
    for finding in findings:
        finding.occasions = count_occasions(finding, by_id)
        finding.people = len({by_id[one].author for one in finding.sessions if one in by_id})
        finding.stopped = _has_stopped(finding, starts)
        unsure = 0 < finding.score <= FAINT and finding.status != "wrong"
        finding.score = round(_score(finding), 3)
        if finding.occasions == 1:
            finding.score = min(finding.score, FAINT) if _outlasts_a_task(finding) else 0.0
        finding.faint |= finding.score < (_UNSURE_SCORE if unsure else _FAINT_SCORE)
        if finding.score >= LEAST_SCORE:
            ranked.append(finding)
    return _distinct(sorted(ranked, key=lambda finding: (-finding.score, finding.id)))


def count_occasions(finding: Finding, sessions: Mapping[str, Session]) -> int:
    """Twenty hits in one session, or in one afternoon's stack of sessions, are one occasion."""
    firsts: dict[str, float] = {}
    for seen in finding.occurrences:
        firsts[seen.session] = min(seen.time, firsts.get(seen.session, seen.time))
    latest: dict[str, float] = collections.defaultdict(lambda: -math.inf)
    occasions = 0
    for session, moment in sorted(firsts.items(), key=lambda item: item[1]):
        author = sessions[session].author if session in sessions else ""
        occasions += not moment or moment - latest[author] > OCCASION_GAP
        latest[author] = moment
    return occasions


def _outlasts_a_task(finding: Finding) -> bool:
    return len(finding.sessions) >= _LONG_SITTING and finding.last - finding.first > OCCASION_GAP


def _score(finding: Finding) -> float:
    sessions = len(finding.sessions)
    confidence = _WRONG_CONFIDENCE if finding.status == "wrong" else finding.score or 1.0
    breadth = math.log2(1 + (sessions + finding.occasions + min(finding.days, sessions)) / 3 - 1 + finding.people - 1)
    waste = sum(
        one.calls + one.seconds / _SECONDS_PER_CALL + one.tokens / _TOKENS_PER_CALL for one in finding.occurrences
    )
    cost = 1 + min(_MAX_WASTE_BONUS, math.log10(1 + waste / max(sessions, 1)) / 5)
    still = _STOPPED_WEIGHT if finding.stopped and finding.status != "wrong" else 1.0
    described = finding.kind == "routine" and finding.status == "covered"
    weight = _DESCRIBED_WEIGHT if described else _STATUS_WEIGHTS.get(finding.status, 1.0)
    return confidence * breadth * cost * still * weight


def _has_stopped(finding: Finding, starts: Sequence[float]) -> bool:
    """Counted in sessions and not in days, so that a holiday ends nothing."""
    if not finding.last:
        return False
    until = bisect.bisect_right(starts, finding.last)
    # The rate since the history began: the stretch between its own first and last time would flatter it.
    return (len(starts) - until) * finding.occasions / max(until, 1) >= _STOPPED_AFTER


def _distinct(ranked: Sequence[Finding]) -> list[Finding]:
    """A finding that mostly rests on the steps of a better one is that one in other words."""
    kept: list[tuple[Finding, Steps]] = []
    for finding in ranked:
        steps = {(seen.session, seen.step) for seen in finding.occurrences}
        if not any(_is_same(finding, steps, other, theirs) for other, theirs in kept):
            kept.append((finding, steps))
    return [finding for finding, _ in kept]


def _is_same(finding: Finding, steps: Steps, better: Finding, theirs: Steps) -> bool:
    if finding.id == better.id or finding.title == better.title or (finding.lesson and finding.lesson == better.lesson):
        return True
    # One message can ask for several things, so what people wrote may share its steps.
    return len(steps & theirs) >= len(steps) * _SAME_STEPS and not {finding.kind, better.kind} <= FROM_WORDS
