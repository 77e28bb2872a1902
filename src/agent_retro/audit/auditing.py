"""Every rule of the instructions with its verdict."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent_retro.audit.answers import Answers, read_answers
from agent_retro.audit.model import Audit, Load, Verdict
from agent_retro.audit.pairs import pairs_of
from agent_retro.audit.subjects import Subject, mark_stale, subjects_of
from agent_retro.audit.tree import Tree
from agent_retro.audit.verdicts import Ruling, ruling
from agent_retro.base.text import count
from agent_retro.effect.sightings import Sighting, Watched, tally, watched_lesson
from agent_retro.effect.verdicts import RECURRENCE
from agent_retro.findings.model import Finding
from agent_retro.history.history import History
from agent_retro.instructions.dates import line_dates
from agent_retro.instructions.model import AGENT_NAMES, Instructions
from agent_retro.proposals.applied import list_lessons
from agent_retro.triggers.parsing import parse_trigger
from agent_retro.triggers.phrasing import Check

_MOST_EVIDENCE = 5
# Of a line with several rules, one that is in doubt keeps the whole from being called followed.
_PRECEDENCE: tuple[Verdict, ...] = ("ignored", "too early", "followed", "no chance", "not measurable")


class Replayed(NamedTuple):
    subject: Subject
    check: Check
    seen: list[Sighting]
    """Of the sessions that were told it, the latest first."""
    ruling: Ruling


def audit_files(instructions: Instructions) -> Audit:
    """What the repository alone shows, the same on every machine: the stale, and what no supported agent loads."""
    subjects = [subject for subject in subjects_of(instructions, [*AGENT_NAMES], (), Answers()) if subject.rule.team]
    mark_stale(instructions, Tree(instructions.project.checkout), subjects)
    return Audit([subject.rule for subject in subjects])


def audit(history: History, instructions: Instructions, tree: Tree, findings: Sequence[Finding]) -> Audit:
    subjects = list_subjects(history, instructions)
    roots = {folder for session in history.sessions() for folder in (session.root, session.project)}
    mark_stale(instructions, tree, subjects, [] if history.scope.all_projects else sorted(roots), findings)
    loaded = [subject for subject in subjects if subject.rule.verdict == "not measurable"]
    replayed = replay_rules(history, instructions, loaded, ("plain", "guess", "listed"))
    for result in sorted(replayed, key=lambda result: -_PRECEDENCE.index(result.ruling.verdict)):
        _set_verdict(result)
    for finding in findings:
        for subject in subjects if finding.place else ():
            _heed(history, subject, finding)
    agents = agents_in_use(history)
    sessions = Counter(session.agent for session in history.sessions())
    loads = [Load(agent, sessions[agent], dict(_loaded(instructions, agent))) for agent in agents]
    return Audit([subject.rule for subject in subjects], pairs_of(loaded, agents), loads)


def agents_in_use(history: History) -> list[str]:
    """The busiest first. With no history, any may be."""
    sessions = Counter(session.agent for session in history.sessions() if session.agent in AGENT_NAMES)
    return [agent for agent, _ in sessions.most_common()] or list(AGENT_NAMES)


def list_subjects(history: History, instructions: Instructions) -> list[Subject]:
    lessons = list_lessons(history.project, problems=[])
    return subjects_of(instructions, agents_in_use(history), lessons, read_answers(history.project))


def replay_rules(
    history: History, instructions: Instructions, subjects: Sequence[Subject], kinds: Sequence[str], latest: int = 0
) -> list[Replayed]:
    """Their checks of these kinds."""
    pairs = [(subject, check) for subject in subjects for check in subject.checks if check.kind in kinds]
    lines = {subject: list(filter(None, (subject.draft.line, subject.draft.opening))) for subject, _ in pairs}
    dates = line_dates(history.project, (line for own in lines.values() for line in own if history.sessions()))
    for subject, own in lines.items():
        subject.rule.since = subject.rule.since or max(dates.get(line, 0.0) for line in own)
    watched = [
        watched_lesson(instructions, subject.lesson)
        if subject.lesson and subject.rule.verdict != "never loaded"
        else Watched(
            lines[subject],
            subject.rule.since,
            parse_trigger(check.trigger),
            check.kind,
            None,
            subject.rule.verdict == "never loaded",
        )
        for subject, check in pairs
    ]
    judged, replayed = read_answers(history.project).breaches, []
    for (subject, check), rows in zip(pairs, tally(history, instructions, watched, latest), strict=True):
        seen = [row.told for _, row in reversed(rows) if row.told]
        replayed.append(Replayed(subject, check, seen, ruling(check, seen, judged.get(subject.key_of(check), {}))))
    return replayed


def _set_verdict(result: Replayed) -> None:
    rule = result.subject.rule
    rule.verdict, rule.reason, grounds = result.ruling
    rule.trigger = None if result.check.kind == "listed" else result.check.trigger
    rule.idle = [sighting.cited.time for sighting in result.seen] if rule.verdict == "no chance" else []
    rule.sessions, rule.evidence = [cited.session for cited in grounds], grounds[:_MOST_EVIDENCE]


def _heed(history: History, subject: Subject, finding: Finding) -> None:
    """A stale line may have sent agents astray. One that people keep restating is ignored."""
    place, rule = finding.place, subject.rule
    if not place or place.file != rule.file or not rule.line <= place.line <= rule.end_line or finding.faint:
        return
    if finding.status == "wrong" and rule.verdict == "stale":
        rule.reason += f" Agents looked for it in {count(len(finding.sessions), 'session')}."
        rule.sessions, rule.evidence, rule.finding = finding.sessions, finding.evidence[:_MOST_EVIDENCE], finding.id
    elif finding.status == "ignored" and finding.kind == "preference":
        later = (session for session in map(history.session, finding.sessions) if session.started > place.since)
        told = [session.id for session in later if subject.draft.line.loads(session.agent)]
        if len(told) >= RECURRENCE and rule.verdict not in ("stale", "never loaded", "ignored"):
            rule.verdict, rule.reason = "ignored", f"It had to be said again in {len(told)} sessions."
            rule.trigger, rule.since, rule.finding = rule.trigger or finding.trigger, place.since, finding.id
            rule.sessions, rule.evidence = told, [cited for cited in finding.evidence if cited.session in told]


def _loaded(instructions: Instructions, agent: str) -> Iterator[tuple[str, int]]:
    imported = {part for file in instructions.files if file.loads.get(agent) == "start" for part in file.imports}
    for file in instructions.files:
        if file.loads.get(agent) == "start" and (file not in imported or not instructions.loadings[agent].imports):
            yield file.name, instructions.cost(file, agent)
