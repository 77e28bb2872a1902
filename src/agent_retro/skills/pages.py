"""Pages for the judge about one skill's runs or one session, and what it found on them."""

from __future__ import annotations

import collections
from collections.abc import Sequence

from agent_retro.agents.model import Step
from agent_retro.findings.observations import read_notes
from agent_retro.findings.ranking import for_a_page
from agent_retro.findings.retrospective import find_observed
from agent_retro.history.history import History
from agent_retro.instructions.model import Instructions
from agent_retro.judge.pages import Page, page_about
from agent_retro.skills.inspection import Inspection
from agent_retro.skills.patterns import MAX_EXAMPLES, Pattern
from agent_retro.skills.runs import Run

_OF_A_SKILL = """\
These are runs of one skill, the newest first: the request, what failed, what people said during the run, and their \
next message. Find what the skill should say, so that later runs need no correction and no second request. Each lesson \
becomes one line of the skill, of at most 240 characters. Use the kinds `preference` and `failure`, and leave out what \
has to do with one task or not with this skill."""
_OF_A_SESSION = """\
This is one session. Find where work was done twice, and the instruction that would have prevented it in this and in \
later, different work. Judge the instructions and never the person. If it belongs in a skill that ran here, name that \
one in "skill". Leave out decisions about the code at hand and ordinary red tests."""


def skill_page(history: History, name: str, runs: Sequence[Run]) -> Page:
    numbers: dict[str, set[int]] = collections.defaultdict(set)
    for run in reversed(runs):
        if run.skill == name:
            marks = (run.intent, run.reaction, *run.corrections, *run.failures, *run.refusals)
            numbers[run.session].update(mark.step for mark in (run, *marks) if mark)
            numbers[run.session].update(failure.recovery.step for failure in run.failures if failure.recovery)
    excerpts = []
    for session in map(history.session, numbers):
        spans = [range(run.step, run.last_step + 1) for run in runs if (run.skill, run.session) == (name, session.id)]
        said = {step.number for _, step in history.messages(session) if any(step.number in span for span in spans)}
        steps = (history.step(session, number) for number in sorted(numbers[session.id] | said))
        excerpts.append((session, [step for step in steps if step and step.kind != "notice"]))
    return page_about(history, f"Runs of the skill {name}", _OF_A_SKILL, excerpts, skill=name)


def session_page(inspection: Inspection) -> Page:
    used = ", ".join(skill.name for skill in inspection.skills) or "none"
    steps = [step for step in inspection.steps.values() if _tells(step)]
    return page_about(inspection.history, f"Skills that ran: {used}", _OF_A_SESSION, [(inspection.session, steps)])


def judged_patterns(history: History, instructions: Instructions) -> dict[str, list[Pattern]]:
    """By skill: what the judge saw in two conversations, or a person stated as a rule."""
    patterns: dict[str, list[Pattern]] = collections.defaultdict(list)
    if not any(observation.skill for observation in read_notes().observations):
        return patterns
    for finding in for_a_page(find_observed(history, instructions)):
        lasting = not finding.seen_once or (finding.kind == "preference" and finding.standing)
        if finding.skill and finding.worded_by == "judge" and finding.kind != "routine" and lasting:
            pattern = Pattern(
                id=finding.id.replace("f-", "s-"),
                kind="correction" if finding.kind == "preference" else "error",
                title=finding.title,
                runs=len(finding.sessions),
                sessions=finding.sessions,
                examples=finding.evidence[:MAX_EXAMPLES],
                lesson=finding.lesson,
            )
            patterns[finding.skill].append(pattern)
    return patterns


def _tells(step: Step) -> bool:
    looked = step.action in ("read", "search") and step.status == "ok"
    return not (step.abandoned or looked or step.kind == "notice")
