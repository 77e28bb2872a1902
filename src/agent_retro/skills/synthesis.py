"""An inspection together with its log: checking each new finding, and drawing the report from all of them."""

from __future__ import annotations

from collections.abc import Sequence

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.text import one_line
from agent_retro.signals.skills import short_name
from agent_retro.skills.counterfactual import FixVerdict, check_citation, is_quoted, known_rework, weigh_fix
from agent_retro.skills.definitions import PinnedText
from agent_retro.skills.edits import edit_of
from agent_retro.skills.entries import Entry, Fix, Observation, RuleJudgment, Skipped, Summary, WentWell, Withdrawal
from agent_retro.skills.inspection import CitedText, Inspection
from agent_retro.skills.log import Log
from agent_retro.skills.recurrence import verify_elsewhere
from agent_retro.skills.timeline import Event, position


class Synthesis(msgspec.Struct):
    summary: str
    """Empty until one is logged, and again once a later finding is."""
    went_well: list[CitedText]
    timeline: list[Event]
    """What code is sure of, and what was logged."""
    unjudged: list[str]
    """The ids of the events that code only suspects."""
    skipped: list[Skipped]
    verdicts: list[FixVerdict]
    problems: list[str]
    """Entries that no longer hold, as after a skill's file has changed."""


def record(inspection: Inspection, log: Log, entry: Entry) -> tuple[str, FixVerdict | None]:
    """Check a finding and log it. Returns its id, and the verdict on a fix. A false citation is not logged."""
    timeline = judged_timeline(inspection, log)
    known = {*log.entries, *(event.id for event in inspection.timeline)}
    if (entry.replaces or isinstance(entry, Withdrawal)) and entry.replaces not in known:
        raise RetroError(f"`replaces` must be the id of an entry or an event; there is no {entry.replaces!r}.")
    verdict = None
    if isinstance(entry, Fix):
        entry.also_seen = [verify_elsewhere(inspection, cited) for cited in entry.also_seen]
        verdict = weigh_fix(inspection, timeline, "", entry)
    elif isinstance(entry, Summary):
        if not log.read_back:
            raise RetroError("Read the whole log back with --log before you sum it up.")
    elif not isinstance(entry, Withdrawal):
        _check(inspection, timeline, entry)
    name = log.append(entry, _numbered_text(inspection, entry))
    return name, verdict and msgspec.structs.replace(verdict, id=name)


def synthesise(inspection: Inspection, log: Log) -> Synthesis:
    """Every fix is weighed afresh, so a verdict never comes from the log."""
    timeline = judged_timeline(inspection, log)
    known = [event for event in timeline if not event.needs_judgment]
    synthesis = Synthesis("", [], known, [event.id for event in timeline if event.needs_judgment], [], [], [])
    for name, entry in log.standing.items():
        try:
            if isinstance(entry, Fix):
                synthesis.verdicts.append(weigh_fix(inspection, timeline, name, entry))
            elif isinstance(entry, Skipped):
                _check(inspection, timeline, entry)
                today = "" if inspection.listed else " (It is installed today; the transcript lists no skills.)"
                synthesis.skipped.append(msgspec.structs.replace(entry, text=entry.text + today))
            elif isinstance(entry, WentWell) or (isinstance(entry, RuleJudgment) and entry.followed):
                synthesis.went_well.append(CitedText(entry.steps, _worded(entry)))
        except RetroError as error:
            synthesis.problems.append(f"{name}: {error}")
    last = list(log.entries.values())[-1:]
    synthesis.summary = last[0].text if last and isinstance(last[0], Summary) else ""
    return synthesis


def judged_timeline(inspection: Inspection, log: Log) -> list[Event]:
    """Code's events, less those that were withdrawn, and with those that were logged."""
    gone = log.replaced
    events = [event for event in inspection.timeline if event.id not in gone]
    for name, entry in log.standing.items():
        if isinstance(entry, Observation) and _holds(inspection, entry):
            events.append(Event(name, entry.pattern, entry.steps, entry.text, entry.quote, needs_judgment=False))
        elif isinstance(entry, RuleJudgment) and not entry.followed and entry.steps:
            events.append(Event(name, "deviation", entry.steps, _worded(entry), needs_judgment=False))
    return sorted(events, key=lambda event: position(inspection.session, event.steps[0]))


def _numbered_text(inspection: Inspection, entry: Entry) -> PinnedText | None:
    if not isinstance(entry, Fix | RuleJudgment):
        return None
    skill = inspection.skill(entry.skill)
    text = PinnedText(skill.name, skill.definition.lines)
    if isinstance(entry, Fix) and (edit := edit_of(inspection, skill, entry)).lines is not text.lines:
        text = PinnedText(edit.file, edit.lines)
    return text if text.lines else None


def _worded(entry: WentWell | RuleJudgment) -> str:
    return f"{entry.skill} line {entry.line}: {entry.text}" if isinstance(entry, RuleJudgment) else entry.text


def _holds(inspection: Inspection, entry: Observation) -> bool:
    steps = [inspection.steps[number] for number in entry.steps if number in inspection.steps]
    return len(steps) == len(entry.steps) and any(is_quoted(inspection, step, entry.quote) for step in steps)


def _check(
    inspection: Inspection, timeline: Sequence[Event], entry: Observation | WentWell | RuleJudgment | Skipped
) -> None:
    check_citation(inspection, entry.steps, entry.quote if isinstance(entry, Observation) else None)
    if isinstance(entry, RuleJudgment):
        lines = inspection.skill(entry.skill).definition.lines
        if not 0 < entry.line <= len(lines) or not lines[entry.line - 1].strip():
            raise RetroError(f"{entry.skill} has no text at line {entry.line}." if lines else "Definition unavailable.")
    if isinstance(entry, Skipped):
        name = one_line(entry.skill, 80)
        if any(short_name(skill.name) == short_name(entry.skill) for skill in inspection.skills):
            raise RetroError(f"The session used {name}, so it was not skipped.")
        if entry.skill not in inspection.unused:
            raise RetroError(f"{name} was not installed, so it was not skipped. --unused lists those that were.")
        rework = {number for event in known_rework(timeline) for number in event.steps}
        if not rework.issuperset(entry.steps):
            raise RetroError(f"{name} counts as skipped only if rework followed: `steps` must be in a logged event.")
