"""The judge's answer: read, checked against the history, and applied to the findings."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal

import msgspec

from agent_retro.base.privacy import load_redactor
from agent_retro.base.text import one_line
from agent_retro.findings.citations import CitationError, verify_all
from agent_retro.findings.judge.backends import JudgeError
from agent_retro.findings.judge.wording import Wording, worded
from agent_retro.findings.model import Evidence, Finding
from agent_retro.findings.ranking import count_occasions
from agent_retro.history.history import History

TITLE_CHARACTERS = 110
LINE_CHARACTERS = 300


class Citation(msgspec.Struct):
    session: str
    step: int
    quote: str


class Verdict(msgspec.Struct):
    id: str
    action: Literal["keep", "drop", "merge"]
    into: str = ""
    title: str = ""
    cause: str = ""
    lesson: str = ""
    citations: list[Citation] = []


class Reply(msgspec.Struct):
    verdicts: list[Verdict]


class Fate(msgspec.Struct):
    """What became of one finding, and why."""

    id: str
    title: str
    reason: str
    into: str = ""


class Ruling(msgspec.Struct):
    findings: list[Finding] = []
    reworded: list[str] = []
    dropped: list[Fate] = []
    merged: list[Fate] = []
    rejected: list[Fate] = []
    """Verdicts that did not hold. Their findings stand as they were."""


def read_verdicts(reply: str, sent: Sequence[Finding]) -> list[Verdict]:
    """One for each finding at most, with the model's words redacted. Small models wrap JSON in thoughts or a fence."""
    text = re.sub(r"(?s)\A.*</think>", "", reply)
    try:
        verdicts = msgspec.json.decode(text[text.find("{") : text.rfind("}") + 1], type=Reply, strict=False).verdicts
    except (ValueError, msgspec.MsgspecError, RecursionError) as error:
        raise JudgeError(f"its reply is malformed ({error})") from error
    ids = {finding.id for finding in sent}
    verdicts = list({verdict.id: verdict for verdict in verdicts if verdict.id in ids}.values())
    if not verdicts:
        raise JudgeError("its reply names none of the findings")
    redact = load_redactor().redact
    for verdict in verdicts:
        verdict.title = one_line(redact(verdict.title), TITLE_CHARACTERS)
        verdict.cause = one_line(redact(verdict.cause), LINE_CHARACTERS)
        verdict.lesson = one_line(redact(verdict.lesson), LINE_CHARACTERS)
    return verdicts


def apply_verdicts(history: History, findings: Sequence[Finding], verdicts: Sequence[Verdict]) -> Ruling:
    """The order stays, but that a merged finding takes the place of its best part."""
    ruling = Ruling()
    standing = {finding.id: finding for finding in findings}
    places = {finding.id: place for place, finding in enumerate(findings)}
    kept = {verdict.id for verdict in verdicts if verdict.action == "keep"}
    # Merges come first, so that the words for the whole may cite any of its parts.
    for verdict in sorted(verdicts, key=lambda verdict: verdict.action == "keep"):
        finding = standing[verdict.id]
        if verdict.action == "drop":
            ruling.dropped.append(Fate(finding.id, standing.pop(finding.id).title, verdict.cause))
        elif verdict.action == "merge" and verdict.into in kept:
            standing[verdict.into] = _merged(history, standing[verdict.into], standing.pop(finding.id))
            places[verdict.into] = min(places[verdict.into], places[finding.id])
            ruling.merged.append(Fate(finding.id, finding.title, verdict.cause, verdict.into))
        elif verdict.action == "merge":
            ruling.rejected.append(Fate(finding.id, finding.title, "It was merged into no finding that stays."))
        else:
            try:
                standing[finding.id] = _reworded(history, finding, verdict)
                ruling.reworded.append(finding.id)
            except CitationError as error:
                ruling.rejected.append(Fate(finding.id, finding.title, one_line(str(error), LINE_CHARACTERS)))
    ruling.findings = sorted(standing.values(), key=lambda finding: places[finding.id])
    return ruling


def _reworded(history: History, finding: Finding, verdict: Verdict) -> Finding:
    """The finding keeps its own quotes, those that the judge relied on first."""
    cited = verify_all(history, (Evidence(one.session, one.step, one.quote) for one in verdict.citations))
    steps = {(one.session, one.step) for one in cited}
    if not steps or not steps <= {(one.session, one.step) for one in finding.evidence}:
        raise CitationError("It cites a step that is not this finding's." if steps else "It cites nothing.")
    reworded = worded(finding, Wording(verdict.title, verdict.lesson, verdict.cause))
    reworded.evidence = sorted(finding.evidence, key=lambda one: (one.session, one.step) not in steps)
    return reworded


def _merged(history: History, whole: Finding, part: Finding) -> Finding:
    occurrences = {(one.session, one.step): one for one in (*part.occurrences, *whole.occurrences)}
    merged = msgspec.structs.replace(
        whole,
        sessions=list(dict.fromkeys([*whole.sessions, *part.sessions])),
        evidence=whole.evidence + [one for one in part.evidence if one not in whole.evidence],
        occurrences=sorted(occurrences.values(), key=lambda one: one.time),
        score=max(whole.score, part.score),
        people=max(whole.people, part.people),
        stopped=whole.stopped and part.stopped,
    )
    merged.occasions = count_occasions(merged, {name: history.session(name) for name in merged.sessions})
    return merged
