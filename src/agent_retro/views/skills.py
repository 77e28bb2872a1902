"""Skill health at the terminal and as JSON."""

from __future__ import annotations

import shlex
import textwrap
from collections.abc import Sequence

import msgspec

from agent_retro.agents.model import short_id
from agent_retro.base.text import count, one_line
from agent_retro.findings.model import Evidence
from agent_retro.skills.health import Health, SkillHealth
from agent_retro.skills.patterns import Pattern, PatternKind
from agent_retro.skills.runs import Run
from agent_retro.skills.scores import ENOUGH_SESSIONS, Comparison
from agent_retro.views.output import date, iso_time, styled
from agent_retro.views.suggestions import suggesting
from agent_retro.views.table import table

FORMAT_VERSION = 1
MAX_NAMED = 12
LATEST_RUNS = 10
MAX_PATTERNS = 5
FLAT = 0.1

_HEADINGS: dict[PatternKind, str] = {
    "error": "Recurring errors",
    "correction": "Repeated corrections",
    "follow-up": "What is asked for afterwards",
}
_TRENDS = {"better": "up", "worse": "down", "no clear change": "unclear", "too few": "-"}


def dashboard_lines(health: Health) -> list[str]:
    lines = _table(health) if health.skills else ["No skill ran in these sessions."]
    named = (skill for skill in health.skills if skill.name in health.asked_for)
    asked = [f"{skill.name} ({skill.asked_for} of {skill.sessions} sessions)" for skill in named]
    lines += _named("Had to be asked for by name", asked)
    lines += _named(
        "Called where the client did not know it",
        [f"{name} ({count(n, 'call')})" for name, n in health.unknown_skills.items()],
    )
    lines += _named("Ran, but not installed here", [skill.name for skill in health.skills if not skill.file])
    lines += _named("Installed, and never ran", [skill.name for skill in health.never_ran if skill.file])
    lines += _named("Listed by the client, and never ran", [skill.name for skill in health.never_ran if not skill.file])
    patterned = [f"{skill.name} ({len(skill.patterns)})" for skill in health.skills if skill.patterns]
    lines += _named("With patterns", patterned)
    if health.skills:
        first = f"retro skills {shlex.quote(health.skills[0].name)}"
        more = f"`{first}` shows a skill's patterns and runs; `retro skills update` proposes what skills can learn."
        lines += ["", suggesting(more)]
    return lines


def skill_lines(skill: SkillHealth, runs: Sequence[Run], *, all_runs: bool) -> list[str]:
    outcomes = ", ".join(f"{number} {outcome}" for outcome, number in skill.outcomes.items() if number)
    caution = " Too few sessions to rely on." * skill.tentative
    lines = [
        f"{styled(skill.name, 'strong')}  {styled(skill.file or 'not installed here', 'faint')}",
        f"{count(skill.runs, 'run')} in {count(skill.sessions, 'session')}: {outcomes}.",
        f"Score {_score(skill)}, 95% interval {_interval(*skill.interval)}.{caution}",
        f"{count(skill.errors, 'failed call')} ({skill.unresolved_errors} left unresolved), "
        f"{count(skill.corrections, 'correction')}, {skill.tokens:,} output tokens.",
    ]
    if skill.trend.direction != "too few":
        before, after = skill.trend.before.score, skill.trend.after.score
        lines.append(f"Earlier against later sessions: {before:.2f}, then {after:.2f}: {skill.trend.direction}.")
    for kind, heading in _HEADINGS.items():
        if patterns := [pattern for pattern in skill.patterns if pattern.kind == kind]:
            lines += ["", styled(heading, "strong")]
            lines += [line for pattern in patterns[:MAX_PATTERNS] for line in _pattern_lines(pattern)]
            lines += [f"  … and {len(patterns) - MAX_PATTERNS} more in --json."] * (len(patterns) > MAX_PATTERNS)
    if not skill.patterns:
        lines += ["", "No pattern: nothing has recurred in two sessions."]
    shown = runs if all_runs else runs[-LATEST_RUNS:]
    heading = "Runs" if len(shown) == len(runs) else f"The latest {len(shown)} runs (--runs lists all)"
    rows = [
        [
            _place(run.session, run.step),
            date(run.time),
            run.outcome,
            f"{run.score:.1f}",
            f"{run.reason} (step {run.decided_at})",
            one_line(run.intent.text, 48) if run.intent else "",
        ]
        for run in shown
    ]
    return [*lines, "", styled(heading, "strong"), *table(["at", "day", "outcome", "score", "why", "request"], rows)]


def health_json(health: Health, only: str = "") -> dict[str, object]:
    """With `only`, that skill and its runs."""
    skills = [
        msgspec.structs.asdict(skill) | {"last_used": iso_time(skill.last_used)}
        for skill in health.skills
        if only in ("", skill.name)
    ]
    if only:
        return {
            "version": FORMAT_VERSION,
            "skills": skills,
            "runs": [_run_json(run) for run in health.runs if run.skill == only],
        }
    others = {"never_ran": health.never_ran, "asked_for": health.asked_for, "unknown_skills": health.unknown_skills}
    return {"version": FORMAT_VERSION, "skills": skills, **others}


def _run_json(run: Run) -> dict[str, object]:
    failures = [
        {"step": call.step, "command": call.command, "signature": call.signature, "recovered": bool(call.recovery)}
        for call in run.failures
    ]
    refusals = [{"step": refusal.step, "command": refusal.command, "by": refusal.by} for refusal in run.refusals]
    return msgspec.structs.asdict(run) | {"time": iso_time(run.time), "failures": failures, "refusals": refusals}


def _table(health: Health) -> list[str]:
    headings = [
        "skill",
        "runs",
        "sessions",
        "score",
        "likely range",
        "corrections",
        "errors",
        "tokens",
        "trend",
        "last use",
    ]
    rows = [
        [
            one_line(skill.name, 44),
            str(skill.runs),
            str(skill.sessions),
            _score(skill) + "?" * (skill.tentative and skill.outcomes["unknown"] < skill.runs),
            _interval(*skill.interval),
            str(skill.corrections),
            str(skill.errors),
            f"{skill.tokens / 1000:,.0f}k" if skill.tokens >= 1000 else str(skill.tokens),
            _trend(skill.trend),
            date(skill.last_used),
        ]
        for skill in health.skills
    ]
    sessions = len({run.session for run in health.runs})
    lines = [
        styled(
            f"{count(len(health.runs), 'run')} of {count(len(rows), 'skill')} in {count(sessions, 'session')}", "strong"
        ),
        "",
    ]
    lines += table(headings, rows, right=("runs", "sessions", "corrections", "errors", "tokens"))
    if any(skill.tentative for skill in health.skills):
        lines.append(styled(f"? Too few to tell: fewer than {ENOUGH_SESSIONS} sessions have a known outcome.", "faint"))
    return lines


def _score(skill: SkillHealth) -> str:
    return f"{skill.score:.2f}" if skill.outcomes["unknown"] < skill.runs else "?"


def _trend(trend: Comparison) -> str:
    flat = trend.direction == "no clear change" and abs(trend.after.score - trend.before.score) < FLAT
    return "flat" if flat else _TRENDS[trend.direction]


def _interval(low: float, high: float) -> str:
    return f"{low:.2f}-{high:.2f}"


def _named(heading: str, names: Sequence[str]) -> list[str]:
    if not names:
        return []
    more = f", and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    text = ", ".join(one_line(name, 80) for name in names[:MAX_NAMED]) + more
    wrapped = textwrap.wrap(text, 110, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False)
    return ["", styled(heading, "strong"), *wrapped]


def _pattern_lines(pattern: Pattern) -> list[str]:
    size = f"{count(pattern.runs, 'run')}, {count(len(pattern.sessions), 'session')}"
    lines = [f"  {styled(pattern.id, 'accent')}  {pattern.title}  {styled(f'({size})', 'faint')}"]
    lines += [f"      {_cited(example)}" for example in pattern.examples]
    if pattern.fix_example:
        lines += [f"    {pattern.fix}:", f"      {_cited(pattern.fix_example)}"]
    return lines


def _cited(evidence: Evidence) -> str:
    return f"{styled(_place(evidence.session, evidence.step).ljust(13), 'faint')} {one_line(evidence.quote, 110)}"


def _place(session: str, step: int) -> str:
    return f"{short_id(session)}:{step}"
