"""Guards, their replay and their firings, at the terminal and as JSON."""

from __future__ import annotations

import textwrap
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec

from agent_retro.base.projects import Project
from agent_retro.base.text import count, one_line
from agent_retro.doctor.installs import why_no_hooks
from agent_retro.guards.acceptance import Standing
from agent_retro.guards.alternatives import better_guard
from agent_retro.guards.firings import Firing
from agent_retro.guards.replay import NO_SESSIONS, Match, Replay
from agent_retro.history.history import History
from agent_retro.retrospective.follow_up import GuardRecord
from agent_retro.retrospective.next_step import NextStep, guard_step
from agent_retro.triggers.derivation import describe_trigger
from agent_retro.triggers.remedies import remedies
from agent_retro.views.output import date, iso_time, styled
from agent_retro.views.steps import citation
from agent_retro.views.suggestions import suggested, suggesting
from agent_retro.views.table import table

_FORMS = 6
_MODES = {
    "hint": "gives its hint when the failure happens",
    "warn": "warns the agent, and lets the call run",
    "ask": "asks you before the call; when nobody attends, it warns",
    "deny": "denies the call",
}


def standing_line(standing: Standing, *, deniable: bool = False) -> str:
    """`deniable` says that its replay is known to bear out a denial."""
    name = standing.guard.name
    if standing.state == "active":
        stricter = f" `retro guard set {name} deny` makes it stop the call." * (deniable and standing.mode == "warn")
        return f"{name} {_MODES[standing.mode or 'warn']}.{suggesting(stricter)}"
    return _step_line(guard_step(standing))


def _step_line(step: NextStep) -> str:
    return f"{step.text} Next: {suggested(step.command)}"


def unenforced_lines(project: Project) -> list[str]:
    """A warning, where no hook will run this project's guards."""
    why = why_no_hooks(project)
    return [styled(f"No hook enforces guards here, so they do nothing yet. {why}", "warn")] if why else []


def guard_lines(standing: Standing, replayed: Sequence[str] = (), *, deniable: bool = False) -> list[str]:
    guard = standing.guard
    where = f".retro/guards/{guard.name}.toml" if guard.team else "your own"
    title = f"{styled(guard.name, 'accent')}  {styled(where, 'faint')}"
    closing = standing_line(standing, deniable=deniable)
    spared = [f"  It lets `{remedy}` through, as its reason asks." for remedy in remedies(guard.trigger, guard.reason)]
    return [title, textwrap.indent(guard.text, "  "), *spared, "", *replayed, *[""] * bool(replayed), closing]


def list_lines(records: Sequence[GuardRecord], problems: Sequence[str]) -> list[str]:
    warnings = [styled(problem, "warn") for problem in problems]
    if not records:
        return [*warnings, suggesting("No guards. Try one on your history: retro guard replay --command 'git stash'")]
    rows = []
    for record in records:
        standing, guard = record.standing, record.standing.guard
        allowed = record.firings.get("allowed", 0)
        counts = (str(sum(record.firings.values()) - allowed), str(allowed))
        when = one_line(describe_trigger(guard.trigger), 60)
        rows.append((guard.name, _acts(standing), "team" if guard.team else "own", *counts, when))
        if record.step.kind != "none":
            warnings.append(styled(_step_line(record.step), "warn"))
    headings = ("guard", "acts", "whose", "fired", "allowed", "when the agent")
    return [*table(headings, rows, right=("fired", "allowed")), *[""] * bool(warnings), *warnings]


def replay_lines(history: History, replayed: Replay, limit: int) -> list[str]:
    matches, searched = replayed.matches, count(replayed.sessions_searched, "session")
    when = f"When the agent {describe_trigger(replayed.trigger)}"
    if not replayed.sessions_searched:
        return [NO_SESSIONS]
    if not matches:
        return [f"{when}: never, in {searched}. So history cannot tell whether it would block wrongly."]
    sessions = len({match.session for match in matches})
    lines = [styled(f"{when}: {count(len(matches), 'time')}, in {sessions} of {searched}.", "strong")]
    forms, wrong = Counter(match.form for match in matches), Counter(match.form for match in replayed.wrong)
    rows = [(one_line(form, 60), str(times), str(wrong[form])) for form, times in forms.most_common(_FORMS)]
    if len(forms) > 1:
        lines += [f"  {line}" for line in table(("form", "times", "false"), rows, right=("times", "false"))]
    latest = matches[::-1]
    rule = replayed.demanded_at
    excuse = f"{rule} forbids it" if rule else "elsewhere it often failed or drew objections"
    groups = {
        "Failed, or drew an objection": [match for match in latest if not match.likely_false],
        f"Nobody objected, but {excuse}": [match for match in latest if match.likely_false and not match.wrong],
        "Likely false blocks": [match for match in latest if match.wrong],
    }
    share = max(limit // sum(map(bool, groups.values())), 1)
    for title, group in groups.items():
        if group:
            lines += ["", f"{title} ({len(group)})", *(_match_line(history, match) for match in group[:share])]
            lines += [styled(f"  … and {len(group) - share} more", "faint")] * (len(group) > share)
    return [*lines, "", _judgment(replayed)]


def better_guard_lines(trigger: dict[str, Any]) -> list[str]:
    return list(filter(None, [better_guard(trigger)]))


def _judgment(replayed: Replay) -> str:
    text = f"{len(replayed.wrong)} of {len(replayed.matches)} are likely false blocks."
    if replayed.clean:
        return f"{styled('The replay is clean:', 'good')} {text}"
    return f"{styled('The replay is not clean:', 'warn')} {text} `unless` narrows a trigger."


def _match_line(history: History, match: Match) -> str:
    fates = {"objected to": match.objected, "asked for": match.asked, "no objection": match.succeeded}
    fate = next((fate for fate, holds in fates.items() if holds), "failed")
    place = styled(f"{citation(history.session(match.session), match.step):<16} {date(match.time)}", "faint")
    flat = " ".join(match.command[:20_000].split())
    start = flat.find(match.form)
    return f"  {place}  {fate:<12}  {one_line(flat if start < 40 else '…' + flat[start:], 70)}"


def fired_lines(fired: Sequence[Standing]) -> list[str]:
    lines = [f"{standing.guard.name} fires ({_acts(standing)}): {standing.guard.reason}" for standing in fired]
    return lines or ["No guard fires."]


def _acts(standing: Standing) -> str:
    return standing.mode if standing.mode and standing.state == "active" else standing.state


def examples_line(standings: Sequence[Standing], examples: int) -> str:
    return f"{count(len(standings), 'guard')} read, and {count(examples, 'example')} checked: nothing is wrong."


def log_lines(firings: Sequence[Firing]) -> list[str]:
    rows = [
        (
            time.strftime("%Y-%m-%d %H:%M", time.localtime(firing.time)),
            one_line(firing.guard, 60),
            one_line(firing.action, 10),
            firing.session[:8],
            one_line(firing.command, 70),
        )
        for firing in firings
    ]
    return table(("time", "guard", "action", "session", "call"), rows) if rows else ["No guard has fired."]


def standing_json(standing: Standing) -> dict[str, Any]:
    guard = standing.guard
    return {
        "name": guard.name,
        "state": standing.state,
        "mode": standing.mode,
        "since": iso_time(standing.since),
        "team": guard.team,
        "reason": guard.reason,
        "lesson": guard.lesson or None,
        "trigger": guard.trigger,
    }


def record_json(record: GuardRecord) -> dict[str, Any]:
    return {
        **standing_json(record.standing),
        "firings": record.firings,
        "last_fired": iso_time(record.last_fired),
        "overridden": record.overridden,
        "retire": record.retire or None,
    }


def replay_json(replayed: Replay) -> dict[str, Any]:
    return {
        "matches": [{**msgspec.structs.asdict(match), "time": iso_time(match.time)} for match in replayed.matches],
        "trigger": replayed.trigger,
        "chances": replayed.chances,
        "sessions_searched": replayed.sessions_searched,
        "likely_false": sum(match.likely_false for match in replayed.matches),
        "wrong": len(replayed.wrong),
        "clean": replayed.clean,
        "demanded_at": replayed.demanded_at or None,
        "better_guard": better_guard(replayed.trigger) or None,
    }


def firing_json(firing: Firing) -> dict[str, Any]:
    return {**msgspec.structs.asdict(firing), "time": iso_time(firing.time)}
