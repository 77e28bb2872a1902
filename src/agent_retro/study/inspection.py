"""All that code can see of one session: its overview, its timeline, and each skill's rules against what happened."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.text import one_line
from agent_retro.history.catalog import load_entries
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.signals.skills import SkillStart, listed_skills, short_name
from agent_retro.study.conformance import Check, check_rules
from agent_retro.study.definitions import Definition, PinnedText, SkillFile, find_definition, related_files
from agent_retro.study.outcomes import Ending, judge_run
from agent_retro.study.rules import find_rules
from agent_retro.study.runs import Run, installed_names, names_skill, session_facts, session_runs
from agent_retro.study.skipped import Candidate, Task, find_candidates, task_kinds
from agent_retro.study.spans import Span, changes_files, opens_turn, threads_of
from agent_retro.study.timeline import Event, deviations, find_events, position
from agent_retro.transcripts.model import Session, Step

SHORTCUT_LINES = 6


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

    @cached_property
    def checks(self) -> list[Check]:
        return check_rules(find_rules(self.definition.lines), self.spans)

    @property
    def is_shortcut(self) -> bool:
        """A command of a few lines that only has the agent load another skill."""
        firsts = [next((step.action for step in span.steps[1:] if step.kind == "call"), "") for span in self.spans]
        return set(firsts) == {"skill"} and 0 < sum(map(bool, self.definition.lines)) <= SHORTCUT_LINES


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
    def request(self) -> list[Step]:
        """The first message. After a bare command that asked for the task, also the answer."""
        spans = {span.first.number: span for skill in self.skills for span in skill.spans}
        requests = [step for step in self.steps.values() if opens_turn(step) or step.tag == "plan"]
        real = [step for step in requests if step.tag != "command" or step.number in spans or " " in step.text]
        first = (real or requests)[:1]
        if first and first[0].tag == "command" and " " not in first[0].text and first[0].number in spans:
            first += [step for step in spans[first[0].number].steps if step.tag == "typed"][:1]
        return first

    @cached_property
    def skills(self) -> list[UsedSkill]:
        pairs = session_runs(self.history, self.session, list(self.steps.values()), installed_names(self.instructions))
        names = [run.skill for _, run in pairs]
        if self.session.agent == "pasted":
            said = [step.text for step in self.steps.values() if step.kind == "person"]
            names += [one.name for one in self.instructions.skills if any(names_skill(text, one.name) for text in said)]
        used = []
        for name in dict.fromkeys(names):
            spans = [span for span, run in pairs if run.skill == name]
            first = next((span for span in spans if span.start.body), spans[0] if spans else None)
            definition = find_definition(self.instructions, self.session, name, first)
            if name in self.pinned and self.pinned[name].lines != definition.lines:
                definition.source, definition.lines = "pinned", self.pinned[name].lines
            used.append(UsedSkill(name, spans, [run for _, run in pairs if run.skill == name], definition))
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
        return sum(one.cursor.bad_lines + one.cursor.unfinished for one in entries if one.session == self.session.id)

    @cached_property
    def went_well(self) -> list[CitedText]:
        """Like outcomes, these need judgment before they reach a report."""
        good = {run.decided_at: run for skill in self.skills for run in skill.runs if run.outcome == "success"}
        return [CitedText([step], f"{run.skill}: {run.reason}") for step, run in sorted(good.items())]

    @cached_property
    def listed(self) -> dict[str, str]:
        """Descriptions by name, as the client listed them then. Empty where the transcript has no such list."""
        listings = (listed_skills(step.text) for step in self.steps.values() if step.tag == "skills")
        return {name: text for listing in listings for name, text in listing.items()}

    @cached_property
    def installed(self) -> dict[str, str]:
        loadable = (skill for skill in self.instructions.skills if self.session.agent in ("pasted", *skill.file.loads))
        return self.listed or {skill.name: skill.description for skill in loadable}

    @cached_property
    def unused(self) -> dict[str, str]:
        used = {short_name(skill.name) for skill in self.skills}
        return {name: text for name, text in self.installed.items() if short_name(name) not in used}

    @cached_property
    def tasks(self) -> list[Task]:
        edited = {self.session.relative(step.path, step.cwd) for step in self.steps.values() if changes_files(step)}
        return task_kinds(" ".join(step.text[:1000] for step in self.request), len(edited))

    @cached_property
    def maybe_skipped(self) -> list[Candidate]:
        return find_candidates(self.unused, self.tasks, self.timeline)
