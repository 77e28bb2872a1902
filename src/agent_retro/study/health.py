"""How well each skill works: the data of the dashboard."""

from __future__ import annotations

import collections
from collections.abc import Sequence
from typing import Literal

import msgspec

from agent_retro.base.git import git
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.instructions.model import Instructions, Skill
from agent_retro.signals.skills import SkillListing, short_name
from agent_retro.study.outcomes import OUTCOMES
from agent_retro.study.patterns import Pattern, find_patterns
from agent_retro.study.runs import Run, find_usage
from agent_retro.study.scores import ENOUGH_SESSIONS, Comparison, compare, estimate, trend
from agent_retro.study.spans import CLIENT_PROMPTS

ASKED_SESSIONS = 2
ASKED_SHARE = 0.2
"""People keep having to ask for a skill once they have in so many sessions, and in this share of its sessions."""


class TextChange(msgspec.Struct):
    """The runs under the skill's latest text against those before it."""

    time: float
    known_from: Literal["transcripts", "git"]
    comparison: Comparison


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
    text_change: TextChange | None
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
        return {name: find_patterns(runs) for name, runs in by_skill.items()}

    patterns = history.cached("skill patterns", " ".join(by_skill), dict[str, list[Pattern]], all_patterns)
    skills = [_health(instructions, name, runs, patterns[name]) for name, runs in by_skill.items()]
    skills.sort(key=lambda skill: (-skill.runs, skill.name))
    asked_for = [skill.name for skill in skills if skill.asked_for >= max(ASKED_SESSIONS, ASKED_SHARE * skill.sessions)]
    return Health(skills, _never_ran(history, instructions, by_skill), asked_for, usage.unknown_skills, usage.runs)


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
        text_change=_seen_change(runs) or _committed_change(instructions, installed, runs),
        file=installed.file.name if installed else "",
        patterns=patterns,
    )


def _seen_change(runs: Sequence[Run]) -> TextChange | None:
    told = [run for run in runs if run.text_digest]
    versions = collections.Counter(run.text_digest for run in told)
    # A skill that takes in a command's output reads differently every time, without having changed.
    if len(versions) < 2 or sum(count == 1 for count in versions.values()) * 2 > len(told):
        return None
    after = [run for run in told if run.text_digest == told[-1].text_digest]
    before = told[: told.index(after[0])]
    return TextChange(after[0].time, "transcripts", compare(before, after)) if before else None


def _committed_change(instructions: Instructions, skill: Skill | None, runs: Sequence[Run]) -> TextChange | None:
    checkout = instructions.project.checkout
    unchanged = runs[0].text_digest and runs[0].text_digest == runs[-1].text_digest
    if not skill or not skill.file.path.is_relative_to(checkout) or unchanged:
        return None
    log = git(
        checkout, "log", "--no-show-signature", "--diff-filter=M", "--format=%ct", "--", f":(literal){skill.file.name}"
    )
    times = [float(time) for time in (log or "").split() if runs[0].time < float(time) <= runs[-1].time]
    if not times:
        return None
    before, after = [run for run in runs if run.time < max(times)], [run for run in runs if run.time >= max(times)]
    return TextChange(max(times), "git", compare(before, after))


def _never_ran(history: History, instructions: Instructions, ran: dict[str, list[Run]]) -> list[UnusedSkill]:
    unused = [UnusedSkill(skill.name, skill.file.name) for skill in instructions.skills]
    if listings := history.signals(SkillListing):
        latest = listings[-1][0]
        listed = (name for session, listing in listings if session is latest for name in listing.names)
        unused += [UnusedSkill(name) for name in listed if name not in CLIENT_PROMPTS]
    used = {*ran, *(skill.name for name in ran if (skill := instructions.skill(name)))}
    firsts = {skill.name: skill for skill in reversed(unused)}
    return [firsts[name] for name in sorted(firsts) if name not in used and short_name(name) not in used]
