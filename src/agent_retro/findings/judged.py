"""The judge's observations as findings, joined with those that code made: one row for each cause."""

from __future__ import annotations

import collections
from collections.abc import Iterable, Sequence
from typing import TypeVar

import msgspec

from agent_retro.findings.model import FROM_WORDS, Evidence, Finding, Occurrence, Place
from agent_retro.findings.observations import Observation, in_scope, read_notes
from agent_retro.history.history import History
from agent_retro.instructions.markdown import without_bullet
from agent_retro.instructions.model import Instructions

_CONFIDENCE = {"preference": 1.8, "routine": 1.6, "failure": 1.3}
"""Against at most 1 for code. A group of failures is cited whole, and a wish only where it was noticed."""
_WITHOUT_CURE = 0.7
_SHARED_STEPS = 0.5

Cited = TypeVar("Cited", Evidence, Occurrence)


def with_observations(history: History, instructions: Instructions, found: Sequence[Finding]) -> list[Finding]:
    """Best first. Those seen in one conversation are among them."""
    observations = in_scope(history, read_notes().observations)
    if not observations:
        return list(found)
    scopes = [finding.scope for finding in found]  # They also depend on other projects' sessions.
    key = instructions.fingerprint + msgspec.json.encode((observations, scopes)).decode()
    return history.cached("judged", key, list[Finding], lambda: _joined(history, instructions, found, observations))


def has_cause_of(observation: Observation, finding: Finding) -> bool:
    """Most of the finding's steps are the observation's. A line that misleads keeps its own row, and its own fix."""
    if finding.status == "wrong" or (finding.kind in FROM_WORDS) != (observation.kind != "failure"):
        return False
    steps = {(seen.session, seen.step) for seen in finding.occurrences}
    shared = steps.intersection((seen.session, seen.step) for seen in observation.occurrences)
    return len(shared) >= max(2, len(steps) * _SHARED_STEPS)


def each_step_once(cited: Iterable[Cited]) -> list[Cited]:
    """In their order, but that each session has its turn before any has a second."""
    firsts: dict[tuple[str, int], Cited] = {}
    for item in cited:
        firsts.setdefault((item.session, item.step), item)
    taken: collections.Counter[str] = collections.Counter()

    def turn(item: Cited) -> int:
        taken[item.session] += 1
        return taken[item.session]

    return sorted(firsts.values(), key=turn)


def _joined(
    history: History, instructions: Instructions, found: Sequence[Finding], observations: Sequence[Observation]
) -> list[Finding]:
    from agent_retro.findings.ranking import best_first, rate
    from agent_retro.findings.status import assign_status

    rows = {finding.id: finding for finding in found}
    observed = {observation.id for observation in observations}
    for observation in observations:
        parts = [
            rows.pop(finding.id)
            for finding in found
            if finding.id in rows
            and finding.id not in observed
            and (finding.id in observation.absorbs or has_cause_of(observation, finding))
        ]
        rows[observation.id] = _as_finding(observation, rows.get(observation.id), parts)
    for observation in observations:
        earlier, later = rows.get(observation.reverses), rows.get(observation.id)
        if earlier and later and later.last > earlier.last:
            del rows[earlier.id]
    judged = [finding for finding in rows.values() if finding.id in observed]
    named = {
        observation.id: (observation.rule.bearing, line)
        for observation in observations
        if observation.rule and (line := instructions.find_line(observation.rule.file, observation.rule.text))
    }
    assign_status(judged, instructions, history, named=named)
    for observation in observations:
        if observation.rule and observation.rule.rewrite and observation.id in named.keys() & rows.keys():
            line = named[observation.id][1]
            if line.text.split() != observation.rule.text.split():
                continue  # The rewrite would take away what was added since.
            bullet = line.text[: line.text.find(without_bullet(line.text))]
            text = bullet + without_bullet(observation.rule.rewrite)
            if line.file.owner != "team" or not (observation.personal or observation.remedy == "machine"):
                rows[observation.id].mended = Place(line.file.name, line.number, text)
                rows[observation.id].scope = "project" if line.file.owner == "team" else "personal"
    rate(judged, history.sessions())
    return sorted(rows.values(), key=best_first)


def _as_finding(observation: Observation, own: Finding | None, others: Sequence[Finding]) -> Finding:
    """The judge's words on the finding that it joins, whose details stay. What code only guessed adds no evidence."""
    base = own or Finding(id=observation.id, kind=observation.kind, title="", sessions=[], evidence=[], occurrences=[])
    parts: list[Observation | Finding] = [observation, *(part for part in (base, *others) if not part.faint)]
    # Code's advice to change a setting gives way to a lesson that the judge worded instead.
    overruled = observation.remedy != "instructions" or (observation.lesson and base.remedy == "setting")
    remedy = observation.remedy if overruled else base.remedy
    wrong = tuple(name for name in observation.without if not any(s.startswith(name) for s in observation.sessions))
    occurrences = each_step_once(
        seen for part in parts for seen in part.occurrences if not seen.session.startswith(wrong)
    )
    return msgspec.structs.replace(
        base,
        kind=base.kind if observation.kind == "failure" else observation.kind,
        title=observation.title,
        lesson=observation.lesson or base.lesson,
        cause=observation.cause,
        advice=base.advice if base.remedy == remedy and (remedy == "setting" or not observation.lesson) else "",
        remedy=remedy,
        scope="personal" if observation.personal else base.scope,
        skill=observation.skill,
        steps=observation.steps,
        trigger=observation.trigger or base.trigger,
        worded_by="judge",
        judged_at=observation.time,
        standing=observation.standing and observation.kind == "preference",
        sessions=list(dict.fromkeys(seen.session for seen in occurrences)),
        evidence=each_step_once(
            cited for part in parts for cited in part.evidence if not cited.session.startswith(wrong)
        ),
        occurrences=sorted(occurrences, key=lambda seen: seen.time),
        score=_CONFIDENCE[observation.kind] * (1 if observation.lesson or base.lesson else _WITHOUT_CURE),
        faint=observation.minor,
    )
