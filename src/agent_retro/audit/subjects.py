"""The rules to audit, each with its triggers: its lesson's, else the judge's, else those that code drafts."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from agent_retro.audit.answers import Answers
from agent_retro.audit.model import Audited, short_hash
from agent_retro.audit.staleness import project_tops, stale_rules
from agent_retro.audit.tree import Tree
from agent_retro.base.errors import RetroError
from agent_retro.base.text import estimate_tokens
from agent_retro.effect.exposure import lines_of, why_hidden
from agent_retro.findings.model import Finding, MissingPath
from agent_retro.instructions.model import Instructions
from agent_retro.instructions.unloaded import unloaded
from agent_retro.proposals.model import Lesson
from agent_retro.triggers.drafting import Drafted, drafts_of
from agent_retro.triggers.parsing import parse_trigger
from agent_retro.triggers.phrasing import Check
from agent_retro.triggers.remedies import sparing

_KINDS = ("instructions", "rule", "index", "team", "briefing")


@dataclass(eq=False)
class Subject:
    draft: Drafted
    rule: Audited
    checks: list[Check] = field(default_factory=list)
    lesson: Lesson | None = None
    """The one whose trigger measures it."""

    @property
    def wording(self) -> str:
        return short_hash(self.draft.text) + short_hash(self.draft.lead)

    def key_of(self, check: Check) -> str:
        return self.wording + short_hash(check.trigger)


def subjects_of(
    instructions: Instructions, agents: Sequence[str], lessons: Sequence[Lesson], answers: Answers
) -> list[Subject]:
    """Those that none of the agents loads have their verdict already."""
    tracked = {line: lesson for lesson in lessons for line in lines_of(instructions, lesson)}
    hidden = {part.file: part for part in unloaded(instructions, agents)}
    subjects = []
    for file in instructions.files:
        in_use = file.loads.keys() & agents or file.owner == "team"
        if file.kind not in _KINDS or not (in_use or file in hidden):
            continue
        for draft in drafts_of(file, instructions.project.checkout):
            subject = Subject(draft, _unjudged(draft), draft.checks)
            rule, line = subject.rule, draft.line
            if (compiled := answers.compiled.get(subject.wording)) and compiled.triggers:
                subject.checks = [Check(trigger, "guess") for trigger in compiled.triggers]
            if lesson := next((tracked[line] for line in draft.lines if line in tracked), None):
                rule.lesson, rule.since = lesson.id, lesson.since
                if lesson.trigger:
                    subject.lesson, subject.checks = lesson, [Check(lesson.trigger)]
            subject.checks = list(_usable(subject.checks, draft.text))
            if (part := hidden.get(file)) and line.number >= part.first:
                rule.verdict, rule.reason, rule.fix = "never loaded", part.reason, part.fix
            elif not any(map(line.loads, agents)):
                rule.verdict, rule.reason = "never loaded", f"{why_hidden(line, agents[0])}."
            subjects.append(subject)
    return subjects


def _unjudged(draft: Drafted) -> Audited:
    file = draft.line.file
    return Audited(
        id=f"r-{short_hash(file.name, draft.heading, draft.text)}",
        file=file.name,
        line=draft.line.number,
        end_line=draft.lines[-1].number,
        text=draft.text,
        tokens=estimate_tokens("\n".join(line.text for line in draft.lines)),
        ban=draft.ban,
        opening=draft.opening.number if draft.opening else 0,
        team=file.owner == "team",
    )


def _usable(checks: Sequence[Check], text: str) -> Iterator[Check]:
    """None takes the spelling that the rule itself recommends for a breach."""
    for check in checks:
        with contextlib.suppress(RetroError):
            parse_trigger(check.trigger)
            yield check if check.kind == "listed" else Check(sparing(check.trigger, text), check.kind)


def mark_stale(
    instructions: Instructions,
    tree: Tree,
    subjects: Sequence[Subject],
    roots: Sequence[str] = (),
    findings: Sequence[Finding] = (),
) -> None:
    """A file for all of the user's projects, or for a folder above this one, may be right elsewhere."""
    project = instructions.project
    own = {
        subject.draft: subject.rule
        for subject in subjects
        if subject.draft.line.file.owner != "user"
        if subject.draft.line.file.path.is_relative_to(project.checkout)
    }
    details = (finding.detail for finding in findings if finding.status == "wrong")
    missed = {detail.path: detail.correct_path for detail in details if isinstance(detail, MissingPath)}
    for draft, gone in stale_rules(tree, list(own), project_tops(project, list(own), roots), missed).items():
        rule = own[draft]
        rule.verdict, rule.reason = "stale", " ".join(part.reason for part in gone)
        rule.renamed = {part.name: part.successor for part in gone}
        names = " and ".join(f"`{name}`" for name in rule.renamed)
        rule.fix = "Correct the line." if any(rule.renamed.values()) else f"Remove only what it says about {names}."
