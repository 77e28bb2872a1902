"""All that code can see of one session: its overview, its timeline, and each skill's rules against what happened."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import msgspec

from agent_retro.agents.model import Session, Step
from agent_retro.base.errors import RetroError
from agent_retro.base.text import one_line
from agent_retro.history.catalog import load_entries
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.signals.skills import SkillStart, listed_skills, short_name
from agent_retro.skills.conformance import Check, check_rules
from agent_retro.skills.definitions import Definition, PinnedText, SkillFile, as_file, find_definition, related_files
from agent_retro.skills.outcomes import Ending, judge_run
from agent_retro.skills.runs import Run, installed_names, names_skill, session_facts, session_runs
from agent_retro.skills.spans import Span, opens_turn, threads_of
from agent_retro.skills.timeline import Event, deviations, find_events, position
from agent_retro.triggers.timeline import timeline_of


class CitedText(msgspec.Struct):
    steps: list[int]
    text: str


@dataclass
class UsedSkill:
    name: str
    spans: list[Span]
    runs: list[Run]
    """Empty for a skill that pasted text only names."""
    definition: Definition
    checks: list[Check]


class Inspection:
    def __init__(self, history: History, session: Session, pinned: Mapping[str, PinnedText]) -> None:
        self.history, self.session, self.pinned = history, session, pinned
        self.instructions = load_instructions(history.project)
        self.steps = {step.number: step for step in history.steps(session)}
        self.threads = threads_of(list(self.steps.values()))
        self.facts = session_facts(history, session)

    @property
    def empty(self) -> bool:
        """There is no work in it, and no account of any."""
        told = self.session.agent == "pasted" and bool(self.steps)
        return self.session.expired or not (told or any(step.kind in ("agent", "call") for step in self.steps.values()))

    @cached_property
    def request(self) -> Step | None:
        """The first message. A bare command counts only if it started a skill."""
        starts = {span.first.number for skill in self.skills for span in skill.spans}
        requests = [step for step in self.steps.values() if opens_turn(step) or step.tag == "plan"]
        real = [step for step in requests if step.tag != "command" or step.number in starts or " " in step.text]
        return next(iter(real or requests), None)

    @cached_property
    def skills(self) -> list[UsedSkill]:
        pairs = session_runs(self.history, self.session, list(self.steps.values()), installed_names(self.instructions))
        names = [run.skill for _, run in pairs]
        if self.session.agent == "pasted":
            said = "\n".join(step.text for step in self.steps.values() if step.kind == "person")
            names += [skill.name for skill in self.instructions.skills if names_skill(said, skill.name)]
        used, timeline = [], timeline_of(self.history, self.session, list(self.steps.values()))
        for name in dict.fromkeys(names):
            spans = [span for span, run in pairs if run.skill == name]
            first = next((span for span in spans if span.start.body), spans[0] if spans else None)
            definition = find_definition(self.instructions, self.session, name, first)
            if name in self.pinned and self.pinned[name].lines != definition.lines:
                definition.source, definition.lines = "pinned", self.pinned[name].lines
            checks = list(check_rules(as_file(definition.lines), self.history.project.checkout, spans, timeline))
            used.append(UsedSkill(name, spans, [run for _, run in pairs if run.skill == name], definition, checks))
        return used

    def skill(self, name: str) -> UsedSkill:
        name = name.lstrip("/$")
        matches = [skill for skill in self.skills if skill.name == name]
        matches = matches or [skill for skill in self.skills if short_name(skill.name) == name]
        if len(matches) != 1:
            used = ", ".join(skill.name for skill in self.skills) or "no skill"
            raise RetroError(f"The session did not use a skill named {one_line(name, 60)!r}. It used {used}.")
        return matches[0]

    def files(self, skill: UsedSkill) -> list[SkillFile]:
        return related_files(self.instructions, skill.definition, skill.spans)

    @cached_property
    def timeline(self) -> list[Event]:
        events = find_events(self.session, self.threads, self.facts)
        events += [event for skill in self.skills for event in deviations(skill.name, skill.checks)]
        return sorted(events, key=lambda event: position(self.session, event.steps[0]))

    @cached_property
    def ending(self) -> Ending:
        """The outcome of the last turn in which the agent worked, judged like a run."""
        main = self.threads.get(0, [])
        worked = max((at for at, step in enumerate(main) if step.kind == "call"), default=len(main) - 1)
        first = max((at for at in range(worked + 1) if opens_turn(main[at])), default=0)
        last = next((at for at in range(worked + 1, len(main)) if opens_turn(main[at])), len(main))
        if not main[first:last]:
            return Ending("unknown", "it has no main conversation", 0)
        start = SkillStart(main[first].number, main[first].time, "", "command")
        reply = main[last] if last < len(main) and main[last].kind == "person" else None
        return judge_run(Span(start, main[first], main[first:last], reply), self.facts)

    @cached_property
    def bad_lines(self) -> int:
        entries = load_entries(self.history.database.connection).values()
        cursors = (entry.cursor for entry in entries if entry.session == self.session.id)
        return sum(cursor.bad_lines + cursor.unfinished for cursor in cursors)

    @cached_property
    def listed(self) -> dict[str, str]:
        """Descriptions by name, as the client listed them then. Empty where the transcript has no such list."""
        listings = (listed_skills(step.text) for step in self.steps.values() if step.tag == "skills")
        return {name: text for listing in listings for name, text in listing.items()}

    @cached_property
    def unused(self) -> dict[str, str]:
        """Where the transcript lists no skills, today's count as installed."""
        loadable = (skill for skill in self.instructions.skills if self.session.agent in ("pasted", *skill.file.loads))
        installed = self.listed or {skill.name: skill.description for skill in loadable}
        used = {short_name(skill.name) for skill in self.skills}
        return {name: text for name, text in installed.items() if short_name(name) not in used}
