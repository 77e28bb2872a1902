"""The skills that exist, whether their files are here or only the transcripts know of them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from agent_retro.findings.model import Finding
from agent_retro.findings.written.reading import bearing
from agent_retro.findings.written.topics import Topic, topic_of
from agent_retro.history.history import History
from agent_retro.instructions.front_matter import text_of
from agent_retro.instructions.model import InstructionFile, Instructions, Line
from agent_retro.instructions.statements import Statement, statements_of
from agent_retro.instructions.wording import forbids, key_words
from agent_retro.signals.skills import BODY_REACH, SkillListing, SkillStart, listed_skills, short_name
from agent_retro.transcripts.model import Session

_OPENING_CHARACTERS = 400
"""A skill says within so many what it is for."""
_HEADING_WORDS = 3
_MOST_READ = 8
"""Of the most used skills, so many are read for their rules."""


@dataclass(eq=False)
class KnownSkill:
    name: str
    load: Callable[[], InstructionFile]
    starts: list[tuple[Session, SkillStart]] = field(default_factory=list)
    recorded: float = 0.0
    """When a transcript recorded the text that is read; 0 for a file."""
    earlier: KnownSkill | None = None
    """The copy that was recorded before this one."""
    cited: str = ""
    """The step that holds this copy."""

    @cached_property
    def file(self) -> InstructionFile:
        return self.load()

    @cached_property
    def rules(self) -> list[Statement]:
        return [one for one in statements_of(self.file) if not one.line.code and one.is_rule]

    @property
    def called(self) -> str:
        if self.cited:
            return f"/{self.name} ({self.cited})"
        return f"The {self.name} sub-agent" if self.file.kind == "agent" else f"/{self.name}"

    @property
    def opening(self) -> Line:
        """Its description, or else its first line."""
        lines = self.file.document.lines
        number = next((number for number, text in enumerate(lines, 1) if text.startswith("description:")), 1)
        first = "".join(lines[:1])[:_OPENING_CHARACTERS] if self.recorded else ""
        return Line(self.file, number, text_of(self.file.front_matter, "description") or first or self.name)

    def gained(self, line: Line, after: float) -> bool:
        """Whether the line is known only from copies that were recorded after that moment."""
        copy: KnownSkill | None = self
        while copy and copy.recorded > after:
            copy = copy.earlier
        return copy is not self and not (copy and line.text in copy.file.document.lines)

    def sessions_with(self, finding: Finding) -> int:
        """In how many sessions it was started by, or right after, one of the finding's steps."""
        steps = {(seen.session, seen.step) for seen in finding.occurrences}
        near = ((session.id, start.step - back) for session, start in self.starts for back in range(BODY_REACH))
        return len({session for session, _ in steps.intersection(near)})


def installed_skills(instructions: Instructions) -> list[KnownSkill]:
    agents = [(file.path.stem, file) for file in instructions.files if file.kind == "agent"]
    named = [*((skill.name, skill.file) for skill in instructions.skills), *agents]
    return [KnownSkill(name, _given(file)) for name, file in named]


def known_skills(history: History, instructions: Instructions) -> list[KnownSkill]:
    """The most used first. No text is read until it is needed."""
    skills = {short_name(skill.name): skill for skill in reversed(installed_skills(instructions))}
    installed = set(skills)
    for session, start in history.signals(SkillStart):
        name = short_name(start.name)
        earlier = skills.get(name)
        # Agents also call skills that do not exist, and those bring no text.
        if not earlier and start.by == "tool" and not start.body:
            continue
        if name not in installed and (start.body or not earlier):
            number = start.body or start.step
            load = _recorded(history, session, number, start.name, whole=bool(start.body))
            skills[name] = KnownSkill(start.name, load, earlier.starts if earlier else [], start.time or 1.0, earlier)
            skills[name].cited = f"{session.short}:{number}"
        skills[name].starts.append((session, start))
    for skill in _listed(history):
        skills.setdefault(short_name(skill.name), skill)
    return sorted(skills.values(), key=lambda skill: -len(skill.starts))


def skill_for(name: str, topic: Topic | None, skills: Sequence[KnownSkill]) -> KnownSkill | None:
    """The first that has the routine's name or a usual one, or that is in use and opens by describing the routine."""
    for skill in skills:
        short = short_name(skill.name).casefold().replace("_", "-")
        if short == name or (topic and topic.skill and re.fullmatch(topic.skill, short)):
            return skill
        if topic and topic.purpose and skill.starts:
            opening = " ".join(skill.file.document.lines)[:_OPENING_CHARACTERS]
            if re.search(topic.purpose, opening.casefold()):
                return skill
    return None


def skill_that_says(finding: Finding, skills: Sequence[KnownSkill]) -> tuple[KnownSkill, Line] | None:
    """A skill in use that has the finding's rule, and the line."""
    words = frozenset() if topic_of(finding) else key_words(" ".join(finding.terms))
    for skill in (one for one in skills[:_MOST_READ] if one.starts):
        if line := next((one.line for one in skill.rules if bearing(finding, one) == "says"), None):
            return skill, line
        # A skill often gives a rule a section of its own.
        headings = (line for line in skill.file.lines if line.heading) if len(words) >= _HEADING_WORDS else ()
        if line := next((line for line in headings if _announces(line.text, words)), None):
            return skill, line
    return None


def _announces(heading: str, words: frozenset[str]) -> bool:
    shared = len(words & key_words(heading))
    return shared >= _HEADING_WORDS and shared * 2 > len(words) and not forbids(heading)


def skill_beside(finding: Finding, skills: Sequence[KnownSkill]) -> KnownSkill | None:
    """A skill that speaks of the matter, and that the wish comes with in a quarter of its sessions or more."""
    for skill in skills[:_MOST_READ] if finding.terms else ():
        if skill.sessions_with(finding) >= max(2, len(finding.sessions) / 4):
            text = " ".join(skill.file.document.lines).casefold()
            if re.search(rf"\b{re.escape(finding.terms[0].casefold())}", text):
                return skill
    return None


def _listed(history: History) -> Iterator[KnownSkill]:
    """Those of the client's latest full list. A later, shorter one only adds to it."""
    listings = history.signals(SkillListing)[-_MOST_READ:]
    for session, listing in sorted(listings, key=lambda pair: len(pair[1].names))[-1:]:
        for name in listing.names:
            load = _recorded(history, session, listing.step, name, whole=False)
            yield KnownSkill(name, load, recorded=listing.time or 1.0, cited=f"{session.short}:{listing.step}")


def _given(file: InstructionFile) -> Callable[[], InstructionFile]:
    return lambda: file


def _recorded(
    history: History, session: Session, number: int, name: str, *, whole: bool
) -> Callable[[], InstructionFile]:
    """Where the step does not hold the `whole` text, it may hold a description."""

    def load() -> InstructionFile:
        step = history.step(session, number)
        text = "" if not step else step.text if whole else listed_skills(step.text).get(name, "")
        return InstructionFile(Path(name), f"/{name}", "skill", "user", content=text.strip().encode("utf-8", "replace"))

    return load
