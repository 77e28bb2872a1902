"""The two findings about rules that lead a retrospective: a file that never loads, and the worst ignored rule."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from agent_retro.audit.answers import read_answers
from agent_retro.audit.auditing import Replayed, agents_in_use, list_subjects, replay_rules
from agent_retro.audit.subjects import Subject, mark_stale
from agent_retro.audit.tree import Tree
from agent_retro.base.text import one_line
from agent_retro.effect.verdicts import RECURRENCE
from agent_retro.findings.model import Evidence, Finding, Occurrence, Place, UnloadedFile, finding_id
from agent_retro.findings.ranking import rate
from agent_retro.findings.status import lines_that_say
from agent_retro.history.history import History
from agent_retro.instructions.model import Instructions
from agent_retro.triggers.drafting import trigger_at

_MOST_EVIDENCE = 5
_WINDOW = 50
"""Sessions. The page is about what goes wrong now, and a first run should not replay years of history."""
_LATELY = 5
"""A rule that held the last so many times that it applied costs nothing now."""


def replay(history: History, instructions: Instructions) -> tuple[list[Subject], list[Replayed]]:
    """The rules that never load, and those that are ignored."""
    subjects = list_subjects(history, instructions)
    loaded = [subject for subject in subjects if subject.rule.verdict == "not measurable"]
    told = {subject.draft.text for subject in loaded}
    hidden = [subject for subject in subjects if subject.rule.fix and subject.draft.text not in told]
    # Only the judge's word makes a guess worth its replay.
    kinds = ("plain", "guess") if read_answers(history.project).breaches else ("plain",)
    ignored = list(filter(_still_costs, replay_rules(history, instructions, [*loaded, *hidden], kinds, _WINDOW)))
    if ignored:
        mark_stale(instructions, Tree(history.project.checkout), [result.subject for result in ignored])
    return hidden, ignored


def rule_findings(
    history: History, hidden: list[Subject], ignored: list[Replayed], findings: Sequence[Finding]
) -> list[Finding]:
    found = [*_unloaded_files(history, hidden, ignored, findings), *_worst_ignored(history, ignored, findings)]
    rate(found, history.sessions())
    return [finding for finding in found if finding.occasions > 1]


def _still_costs(result: Replayed) -> bool:
    latest = [sighting.cited for sighting in result.seen if sighting.outcome != "idle"][:_LATELY]
    return result.ruling.verdict == "ignored" and any(cited in result.ruling.grounds for cited in latest)


def _unloaded_files(
    history: History, hidden: Sequence[Subject], ignored: Sequence[Replayed], findings: Sequence[Finding]
) -> Iterator[Finding]:
    missing = [finding for finding in findings if finding.status == "missing" and finding.kind != "routine"]
    for file in dict.fromkeys(subject.draft.line.file for subject in hidden):
        own = {line: subject for subject in hidden if subject.draft.line.file is file for line in subject.draft.lines}
        cures = [
            (finding, line) for finding in missing for line in [*filter(own.get, lines_that_say(finding, [file]))][:1]
        ]
        broken = [
            result
            for result in ignored
            if result.subject.rule.verdict == "never loaded" and result.subject.draft.line in own
        ]
        grounds = [cited for result in broken for cited in result.ruling.grounds]
        occurrences = [seen for finding, _ in cures for seen in finding.occurrences] + _occurrences(grounds)
        sessions = list(dict.fromkeys(seen.session for seen in occurrences))
        if len(sessions) < RECURRENCE:
            continue
        lines = list(dict.fromkeys([*(line for _, line in cures), *(result.subject.draft.line for result in broken)]))
        rule, cured = own[lines[0]].rule, [finding for finding, _ in cures]
        missing = [finding for finding in missing if finding not in cured]
        quotes = [*(cited for finding in cured for cited in finding.evidence[:2]), *grounds]
        what = "The end of " * (rule.line > 1 and bool(file.cuts)) + file.name
        yield Finding(
            id=finding_id("rule", file.name),
            kind="rule",
            title=f"{what} never loads, so agents miss what it says: “{one_line(rule.quote, 90)}”",
            sessions=sessions,
            evidence=quotes[:_MOST_EVIDENCE],
            occurrences=occurrences,
            detail=UnloadedFile(file.name, agents_in_use(history), [finding.id for finding in cured]),
            cause=f"{rule.reason} What would have helped is at {', '.join(line.place for line in lines[:4])}.",
            advice=rule.fix,
            note=f"This stands for: {'; '.join(finding.title for finding in cured)}." if cured else "",
        )


def _worst_ignored(history: History, ignored: Sequence[Replayed], findings: Sequence[Finding]) -> Iterator[Finding]:
    """Not a lesson, which the page has news of, nor a line that a finding is about already."""
    placed = {(finding.place.file, finding.place.line) for finding in findings if finding.place and not finding.faint}
    results = [
        result
        for result in ignored
        if result.subject.rule.verdict == "not measurable" and not result.subject.rule.lesson
        if placed.isdisjoint((line.file.name, line.number) for line in result.subject.draft.lines)
    ]
    for result in sorted(results, key=lambda result: (_is_mostly_kept(result), -len(result.ruling.grounds)))[:1]:
        subject, check, _, (_, reason, grounds) = result
        rule, opening, windowed = subject.rule, subject.draft.opening, len(history.sessions()) > _WINDOW
        words = f"{opening.text.strip('#*: ')}: {rule.text.partition(' #')[0].strip()}" if opening else rule.quote
        yield Finding(
            id=finding_id("rule", rule.id),
            kind="rule",
            title=f"Agents ignore {rule.place}: “{one_line(words, 110)}”",
            status="ignored",
            faint=_is_mostly_kept(result),
            sessions=[cited.session for cited in grounds],
            evidence=grounds[:_MOST_EVIDENCE],
            occurrences=_occurrences(grounds),
            note=f"{reason} That is of the latest {_WINDOW}; `retro rules` counts all." if windowed else reason,
            lesson=one_line(words, 300),
            scope="project" if rule.team else "personal",
            place=Place(rule.file, rule.line, subject.draft.line.text.strip(), rule.since),
            trigger=trigger_at(opening, history.project.checkout) if opening else check.trigger,
        )


def _is_mostly_kept(result: Replayed) -> bool:
    """A session that did something near it, or is in doubt, has not ignored it. A guess has the judge's word."""
    occasions = sum(sighting.outcome != "idle" for sighting in result.seen)
    return result.check.kind == "plain" and len(result.ruling.grounds) * 2 <= occasions


def _occurrences(grounds: Sequence[Evidence]) -> list[Occurrence]:
    return [Occurrence(cited.session, cited.step, cited.time) for cited in grounds]
