"""The report's rows on skills and on memory."""

from __future__ import annotations

from typing import Any

from agent_retro.audit.model import Load
from agent_retro.base.text import count, one_line
from agent_retro.instructions.health import Health
from agent_retro.instructions.model import AGENT_NAMES
from agent_retro.skills.health import SkillHealth
from agent_retro.views.output import date
from agent_retro.views.report.masking import Discretion

_PATTERNS = 3


def skill_row(discretion: Discretion, skill: SkillHealth) -> dict[str, Any]:
    """It has no score where no run has a known outcome."""
    patterns = []
    for pattern in skill.patterns[:_PATTERNS]:
        title = (discretion.derived if pattern.kind == "error" else discretion.title)(pattern.title)
        patterns += [f"{title} ({count(len(pattern.sessions), 'session')})"] * bool(title)
    return {
        "name": one_line(discretion.plain(skill.name), 80),
        "runs": skill.runs,
        "sessions": skill.sessions,
        "score": skill.score if skill.outcomes["unknown"] < skill.runs else None,
        "low": skill.interval[0],
        "high": skill.interval[1],
        "tentative": skill.tentative,
        "corrections": skill.corrections,
        "errors": skill.errors,
        "tokens": skill.tokens,
        "trend": skill.trend.direction,
        "last_used": date(skill.last_used),
        "patterns": patterns,
    }


def budget_row(discretion: Discretion, health: Health) -> dict[str, Any]:
    faults = (
        (health.never_loaded, "line that never loads", "lines that never load"),
        (health.too_long, "overlong line", ""),
        (health.broken, "broken link", ""),
        (health.unindexed, "entry not in the index", "entries not in the index"),
    )
    measured, role = health.memory.measured, health.memory.role
    # The native index lies in a folder that is named after the project's whole path.
    name = discretion.plain(health.name) if role else "Claude Code’s MEMORY.md"
    listed = [count(len(found), noun, plural) for found, noun, plural in faults if found]
    return {"file": name, "share": measured.share, "size": measured.describe(), "faults": listed}


def start_row(discretion: Discretion, load: Load) -> dict[str, Any]:
    """What an agent has read before a session's first message."""
    names = [discretion.plain(name.rpartition("/memory/")[2]) for name in load.files]
    return {"agent": AGENT_NAMES[load.agent], "tokens": sum(load.files.values()), "files": names}
