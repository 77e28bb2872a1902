"""Where does the effort go: friction and tokens by week and by agent, the skills, and the memory."""

from __future__ import annotations

import collections
from collections.abc import Sequence
from datetime import UTC, datetime

import msgspec

from agent_retro.base.text import count, one_line
from agent_retro.history.history import History
from agent_retro.history.spending import spending
from agent_retro.instructions.health import Health
from agent_retro.instructions.model import AGENT_NAMES, Instructions
from agent_retro.signals.failures import Failure
from agent_retro.signals.pushback import Reaction
from agent_retro.signals.refusals import Interrupt, Refusal
from agent_retro.study.health import SkillHealth
from agent_retro.transcripts.model import Session
from agent_retro.views.output import date
from agent_retro.views.report.discretion import Discretion
from agent_retro.views.report.weeks import Weeks

_PATTERNS = 3


class AgentRow(msgspec.Struct, kw_only=True):
    name: str
    sessions: int
    active_seconds: int
    calls: int
    friction: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    weeks: list[int]
    """Output tokens, week by week."""


class Effort(msgspec.Struct, kw_only=True):
    """Sessions, calls and friction count in the week in which their session began."""

    agents: list[AgentRow]
    sessions: list[int]
    calls: list[int]
    friction: dict[str, list[int]]
    friction_totals: dict[str, int]


class SkillRow(msgspec.Struct, kw_only=True):
    name: str
    runs: int
    sessions: int
    score: float | None
    """None where no run has a known outcome."""
    low: float
    high: float
    tentative: bool
    corrections: int
    errors: int
    tokens: int
    trend: str
    last_used: str
    patterns: list[str]


class BudgetRow(msgspec.Struct):
    file: str
    share: float
    size: str
    faults: list[str]


class StartRow(msgspec.Struct):
    """What an agent has read before a session's first message."""

    agent: str
    tokens: int
    files: list[str]


def gather_effort(history: History, discretion: Discretion, weeks: Weeks, sessions: Sequence[Session]) -> Effort:
    """A session past the retention period has calls but no signals, and would flatter the friction per call."""
    friction = _friction(history)
    by_agent: dict[str, list[Session]] = collections.defaultdict(list)
    for session in sessions:
        by_agent[session.agent].append(session)
    agents = []
    for agent, own in by_agent.items():
        days = spending(own, history.scope)[0]
        agents.append(
            AgentRow(
                name=AGENT_NAMES.get(agent) or one_line(discretion.plain(agent), 30).capitalize(),
                sessions=len(own),
                active_seconds=round(sum(spent.active_seconds for spent in days.values())),
                calls=sum(session.tool_calls for session in own if not session.expired),
                friction=sum(session.agent == agent for found in friction.values() for session in found),
                input_tokens=sum(spent.input_tokens for spent in days.values()),
                cached_tokens=sum(spent.cached_tokens for spent in days.values()),
                output_tokens=sum(spent.output_tokens for spent in days.values()),
                weeks=weeks.tally((_start_of(day), spent.output_tokens) for day, spent in days.items()),
            )
        )
    return Effort(
        agents=sorted(agents, key=lambda row: -row.sessions),
        sessions=weeks.tally((session.started, 1) for session in sessions),
        calls=weeks.tally((session.started, session.tool_calls) for session in sessions if not session.expired),
        friction={name: weeks.tally((session.started, 1) for session in found) for name, found in friction.items()},
        friction_totals={name: len(found) for name, found in friction.items()},
    )


def _friction(history: History) -> dict[str, list[Session]]:
    """For each sort, the session of every occurrence. A refusal or an interrupt is one event with its reason."""
    refusals, interrupts = history.signals(Refusal), history.signals(Interrupt)
    reasons = {(session.id, one.reason_step) for session, one in refusals}
    reasons |= {(session.id, one.reason_step) for session, one in interrupts}
    reactions = ((session, one) for session, one in history.signals(Reaction) if session.agent != "interview")
    return {
        "failed call": [session for session, one in history.signals(Failure) if not one.routine],
        "pushback": [session for session, one in reactions if one.pushback and (session.id, one.step) not in reasons],
        "refusal": [session for session, _ in refusals],
        "interrupt": [session for session, _ in interrupts],
    }


def _start_of(day: str) -> float:
    return 0.0 if day == "undated" else datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp()


def skill_row(discretion: Discretion, skill: SkillHealth) -> SkillRow:
    patterns = []
    for pattern in skill.patterns[:_PATTERNS]:
        if pattern.kind == "wording":  # it names a word of people's requests
            title = discretion.typed(pattern.title)
        else:
            title = (discretion.derived if pattern.kind == "error" else discretion.title)(pattern.title)
        patterns += [f"{title} ({count(len(pattern.sessions), 'session')})"] * bool(title)
    return SkillRow(
        name=one_line(discretion.plain(skill.name), 80),
        runs=skill.runs,
        sessions=skill.sessions,
        score=skill.score if skill.outcomes["unknown"] < skill.runs else None,
        low=skill.interval[0],
        high=skill.interval[1],
        tentative=skill.tentative,
        corrections=skill.corrections,
        errors=skill.errors,
        tokens=skill.tokens,
        trend=skill.trend.direction,
        last_used=date(skill.last_used),
        patterns=patterns,
    )


def budget_row(discretion: Discretion, health: Health) -> BudgetRow:
    faults = (
        (health.never_loaded, "line that never loads", "lines that never load"),
        (health.too_long, "overlong line", ""),
        (health.broken, "broken link", ""),
        (health.unindexed, "entry not in the index", "entries not in the index"),
    )
    measured, role = health.memory.measured, health.memory.role
    # The native index lies in a folder that is named after the project's whole path.
    name = discretion.plain(health.name) if role else "Claude Code’s MEMORY.md"
    listed = [count(len(found), one, several) for found, one, several in faults if found]
    return BudgetRow(name, measured.share, measured.describe(), listed)


def start_rows(discretion: Discretion, instructions: Instructions, sessions: Sequence[Session]) -> list[StartRow]:
    rows = []
    for agent in sorted({session.agent for session in sessions} & AGENT_NAMES.keys()):
        files = [file for file in instructions.files if file.loads.get(agent) == "start" and file.tokens(agent)]
        names = [discretion.plain(file.path.name if file.kind == "index" else file.name) for file in files]
        rows += [StartRow(AGENT_NAMES[agent], instructions.tokens_at_start(agent), names)] * bool(files)
    return rows
