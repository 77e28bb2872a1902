"""How well each skill works: the data of the dashboard."""

from __future__ import annotations

import collections
import difflib

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.instructions.model import Instructions
from agent_retro.signals.skills import SkillListing, short_name
from agent_retro.skills.outcomes import OUTCOMES
from agent_retro.skills.pages import judged_patterns
from agent_retro.skills.patterns import Pattern, find_patterns
from agent_retro.skills.runs import Run, find_usage
from agent_retro.skills.scores import ENOUGH_SESSIONS, Comparison, estimate, trend
from agent_retro.skills.spans import CLIENT_PROMPTS

ASKED_SESSIONS = 2
ASKED_SHARE = 0.2
"""People keep having to ask for a skill once they have in so many sessions, and in this share of its sessions."""


class SkillHealth(msgspec.Struct, kw_only=True):
    name: str
    runs: int
    sessions: int
    score: float
    interval: tuple[float, float]
    tentative: bool
    """Too few sessions have a known outcome for the score to mean much."""
    outcomes: dict[str, int]
    started_by: dict[str, int]
    corrections: int
    errors: int
    """Failed calls, those that the run recovered from included."""
    unresolved_errors: int
    tokens: int
    trend: Comparison
    last_used: float
    asked_for: int
    """In how many sessions a person had to name it."""
    file: str
    """Empty where it is not installed here."""
    patterns: list[Pattern]


class UnusedSkill(msgspec.Struct):
    name: str
    file: str = ""
    """Empty for one that is known only from the client's list in a transcript."""


class Health(msgspec.Struct):
    skills: list[SkillHealth]
    """The most used first."""
    never_ran: list[UnusedSkill]
    asked_for: list[str]
    unknown_skills: dict[str, int]
    runs: list[Run]


def skill_health(history: History, instructions: Instructions | None = None) -> Health:
    """Everything that `retro skills` shows, for the sessions in scope."""
    instructions = instructions or load_instructions(history.project)
    usage = find_usage(history, instructions)
    by_skill: dict[str, list[Run]] = collections.defaultdict(list)
    for run in usage.runs:
        by_skill[run.skill].append(run)

    def all_patterns() -> dict[str, list[Pattern]]:
        return {name: find_patterns(history, runs) for name, runs in by_skill.items()}

    patterns = history.cached("skill patterns", " ".join(by_skill), dict[str, list[Pattern]], all_patterns)
    judged = judged_patterns(history, instructions)
    skills = [
        _health(instructions, name, runs, _joined(judged[name], patterns[name])) for name, runs in by_skill.items()
    ]
    skills.sort(key=lambda skill: (-skill.runs, skill.name))
    asked_for = [skill.name for skill in skills if skill.asked_for >= max(ASKED_SESSIONS, ASKED_SHARE * skill.sessions)]
    return Health(skills, _never_ran(history, instructions, by_skill), asked_for, usage.unknown_skills, usage.runs)


def find_skill(health: Health, instructions: Instructions, name: str) -> SkillHealth:
    name = name.lstrip("/$")
    matches = [skill for skill in health.skills if skill.name == name]
    matches = matches or [skill for skill in health.skills if short_name(skill.name).casefold() == name.casefold()]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise RetroError(f"{name!r} fits {', '.join(skill.name for skill in matches)}. Give the whole name.")
    if instructions.skill(name) or any(skill.name == name for skill in health.never_ran):
        raise RetroError(f"{name} is installed, but never ran in these sessions. --all-projects looks further.")
    close = difflib.get_close_matches(name, [skill.name for skill in health.skills], 1)
    hint = f"Did you mean {close[0]}?" if close else "`retro skills` lists those that did."
    raise RetroError(f"No skill named {name!r} ran in these sessions. {hint} Sessions kept elsewhere need --from.")


def _joined(judged: list[Pattern], found: list[Pattern]) -> list[Pattern]:
    """Where both cite one step, the judge's words stand for it."""
    cited = {(example.session, example.step) for pattern in judged for example in pattern.examples}
    return judged + [own for own in found if cited.isdisjoint((seen.session, seen.step) for seen in own.examples)]


def _health(instructions: Instructions, name: str, runs: list[Run], patterns: list[Pattern]) -> SkillHealth:
    estimated, installed = estimate(runs), instructions.skill(name)
    return SkillHealth(
        name=name,
        runs=len(runs),
        sessions=len({run.session for run in runs}),
        score=estimated.score,
        interval=(estimated.low, estimated.high),
        tentative=estimated.sessions < ENOUGH_SESSIONS,
        outcomes={outcome: sum(run.outcome == outcome for run in runs) for outcome in OUTCOMES},
        started_by=dict(collections.Counter(run.by for run in runs)),
        corrections=sum(len(run.corrections) for run in runs),
        errors=sum(len(run.failures) for run in runs),
        unresolved_errors=sum(run.unresolved for run in runs),
        tokens=sum(run.tokens for run in runs),
        trend=trend(runs),
        last_used=runs[-1].time,
        asked_for=len({run.session for run in runs if run.asked_for}),
        file=installed.file.name if installed else "",
        patterns=patterns,
    )


def _never_ran(history: History, instructions: Instructions, ran: dict[str, list[Run]]) -> list[UnusedSkill]:
    unused = [UnusedSkill(skill.name, skill.file.name) for skill in instructions.skills]
    if listings := history.signals(SkillListing):
        latest = listings[-1][0]
        listed = (name for session, listing in listings if session is latest for name in listing.names)
        unused += [UnusedSkill(name) for name in listed if name not in CLIENT_PROMPTS]
    used = {*ran, *(skill.name for name in ran if (skill := instructions.skill(name)))}
    firsts = {skill.name: skill for skill in reversed(unused)}
    return [firsts[name] for name in sorted(firsts) if name not in used and short_name(name) not in used]
