"""The study of one session at the terminal and as JSON."""

from __future__ import annotations

from collections.abc import Sequence

import msgspec

from agent_retro.base.text import count, one_line
from agent_retro.skills.conformance import Check, Mark
from agent_retro.skills.counterfactual import FixVerdict
from agent_retro.skills.definitions import SOURCES, SkillFile
from agent_retro.skills.inspection import CitedText, Inspection, UsedSkill
from agent_retro.skills.log import Log
from agent_retro.skills.timeline import Event, EventKind
from agent_retro.views.output import Tone, date, duration, iso_time, styled

MAX_LISTED_STEPS = 8
MAX_EVENT_STEPS = 24

_WEIGHT: tuple[EventKind, ...] = ("correction", "late fix", "deviation", "question", "iteration")
_MARK_TONES: dict[Mark, Tone] = {"seen": "good", "not seen": "warn", "broken": "bad", "needs judgment": "faint"}


class SkillSummary(msgspec.Struct):
    name: str
    runs: int
    outcomes: list[str]
    """Of its first runs, each with its steps."""
    file: str
    definition: str


class Overview(msgspec.Struct, kw_only=True):
    session: str
    short: str
    agent: str
    started: str | None
    length: str
    first_request: CitedText | None
    description: str
    outcome: str
    outcome_reason: str
    skills: list[SkillSummary]
    timeline: list[Event]
    events: dict[str, int]
    """How many the whole timeline has, by pattern."""
    left_out: dict[str, int]
    bad_lines: int
    log: str
    logged: int


def overview_of(inspection: Inspection, timeline: Sequence[Event], log: Log, description: str, most: int) -> Overview:
    """With at most so many items in each list."""
    session, request, ending = inspection.session, inspection.request, inspection.ending
    skills = inspection.skills
    facts = [date(session.started), f"{duration(session.active_seconds)} active", count(session.messages, "message")]
    facts.append(count(session.tool_calls, "call"))
    if delegated := sum(thread.kind == "subagent" for thread in session.threads):
        facts.append(count(delegated, "sub-agent"))
    width = min(600, 100 + 40 * most)
    return Overview(
        session=session.id,
        short=session.short,
        agent=session.agent,
        started=iso_time(session.started),
        length=" · ".join([*facts, count(len(inspection.threads.get(0, [])), "step")]),
        first_request=CitedText([request.number], one_line(request.text, width)) if request else None,
        description=one_line(description, width),
        outcome=ending.outcome,
        outcome_reason=f"{ending.reason} (step {ending.step})",
        skills=[_summary(skill, most) for skill in skills[:most]],
        timeline=weightiest(timeline, most),
        events={kind: sum(event.kind == kind for event in timeline) for kind in _WEIGHT},
        left_out={"skills": max(0, len(skills) - most), "timeline": max(0, len(timeline) - most)},
        bad_lines=inspection.bad_lines,
        log=str(log.path),
        logged=len(log.entries),
    )


def overview_lines(overview: Overview) -> list[str]:
    lines = [f"{styled('Session ' + overview.session, 'strong')}  {overview.agent}", overview.length]
    if overview.bad_lines:
        lines.append(f"{count(overview.bad_lines, 'malformed line')} could not be read.")
    if overview.description:
        lines.append(f"As described: {overview.description}")
    if request := overview.first_request:
        lines.append(f"First request ({steps_text(request.steps)}): {request.text}")
    lines.append(f"Outcome of its last turn: {overview.outcome}; {overview.outcome_reason} (a guess)")
    lines += ["", styled("Skills used", "strong"), *_skill_lines(overview)]
    tally = ", ".join(f"{kind} {number}" for kind, number in overview.events.items() if number) or "empty"
    lines += ["", f"{styled('Timeline', 'strong')}: {tally}", *map(event_text, overview.timeline)]
    if more := overview.left_out["timeline"]:
        lines.append(f"  … and {more} more; --timeline pages through all.")
    resume = f"holds {count(overview.logged, 'finding')}. Read them with --log, and go on from there."
    fresh = "Nothing is noted about this session yet. --note keeps a finding; --help shows how."
    return [*lines, "", f"The log {overview.log} {resume}" if overview.logged else fresh]


def _skill_lines(overview: Overview) -> list[str]:
    lines = []
    for skill in overview.skills:
        lines.append(f"  {styled(skill.name, 'accent')}: {'; '.join(skill.outcomes) or 'named in the text'}")
        lines.append("    " + f"{skill.file} ({skill.definition})".lstrip())
    if more := overview.left_out["skills"]:
        lines.append(f"  … and {more} more")
    return lines or ["  None, so no fix to a skill can come from this session."]


def weightiest(timeline: Sequence[Event], most: int) -> list[Event]:
    """In order, each with its steps cut short. What was logged comes first, then people's words."""
    ranked = sorted(timeline, key=lambda event: (event.id[0] != "n", _WEIGHT.index(event.kind), -len(event.steps)))
    kept = {id(event) for event in ranked[:most]}
    return [shortened(event) for event in timeline if id(event) in kept]


def shortened(event: Event) -> Event:
    steps = event.steps
    if len(steps) > MAX_EVENT_STEPS:
        steps = [*steps[: MAX_EVENT_STEPS - 1], steps[-1]]
    return msgspec.structs.replace(event, steps=steps, text=one_line(event.text, 400), quote=one_line(event.quote, 200))


def event_text(event: Event) -> str:
    doubt = styled(" (a guess)", "faint") * event.needs_judgment
    line = f"  {styled(event.id, 'accent')} {event.kind}, {steps_text(event.steps)}: {event.text}{doubt}"
    return line + f"\n      “{event.quote}”" * bool(event.quote)


def check_text(check: Check) -> str:
    rule = check.rule
    observed = f": {check.observed}" * bool(check.observed) + f" ({steps_text(check.steps)})" * bool(check.steps)
    word = "for you to check" if check.mark == "needs judgment" else check.mark
    mark = styled(f" [{word}{observed}]", _MARK_TONES[check.mark]) if observed else ""
    return f"  {rule.line:>4} {rule.kind:<10} {one_line(rule.text, 200)}{mark}"


def file_text(file: SkillFile) -> str:
    used = f" (used at {steps_text(file.steps)})" if file.steps else ""
    return f"  {file.role}: {file.file or file.name + ', not on this machine'}{used}"


def verdict_lines(verdict: FixVerdict) -> list[str]:
    lines = [styled(verdict.status, "good" if verdict.status == "recommended" else "warn")]
    lines += [f"  {test.name} {'passed' if test.passed else 'missing'}: {test.detail}" for test in verdict.tests]
    if verdict.recurrence and verdict.reason:
        lines.append(f"  The tests pass, but: {verdict.reason}")
    if verdict.diff and verdict.section:
        lines.append(f"  It lands in the section “{verdict.section}”. If it belongs elsewhere, log it again.")
    return [*lines, verdict.diff] if verdict.diff else lines


def log_lines(log: Log) -> list[str]:
    gone = log.replaced
    lines = [f"{log.path}: {count(len(log.entries), 'finding')}"]
    lines += [f"{count(log.damaged, 'damaged line')} could not be read."] * bool(log.damaged)
    for name, entry in log.entries.items():
        lines.append(f"{name}{' (replaced)' * (name in gone)} {msgspec.json.encode(entry).decode()}")
    return lines


def steps_text(steps: Sequence[int]) -> str:
    if len(steps) > MAX_LISTED_STEPS:
        return f"from step {steps[0]} to {steps[-1]}"
    return f"step{'s' * (len(steps) > 1)} {', '.join(map(str, steps))}"


def _summary(skill: UsedSkill, most: int) -> SkillSummary:
    outcomes = [f"{run.outcome}, steps {run.step}-{run.last_step}" for run in skill.runs[: min(most, 6)]]
    outcomes += [count(len(skill.runs) - len(outcomes), "more run")] * (len(skill.runs) > len(outcomes))
    file, source = one_line(skill.definition.file, 160), SOURCES[skill.definition.source]
    return SkillSummary(one_line(skill.name, 80), len(skill.runs), outcomes, file, source)
