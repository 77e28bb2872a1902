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
from agent_retro.doctor.plugin import why_no_hooks
from agent_retro.history.history import History
from agent_retro.lessons.follow_up import GuardRecord
from agent_retro.lessons.guards.acceptance import Standing
from agent_retro.lessons.guards.alternatives import better_guard
from agent_retro.lessons.guards.firings import Firing
from agent_retro.lessons.guards.replay import Match, Replay
from agent_retro.triggers.derivation import describe_trigger
from agent_retro.views.output import date, iso_time, styled
from agent_retro.views.steps import citation
from agent_retro.views.suggestions import suggested, suggesting
from agent_retro.views.table import table

NO_SESSIONS = "No session was read, so there is no replay. If the transcripts lie elsewhere, give --from."
_FORMS = 6
_MODES = {
    "hint": "gives its hint when the failure happens",
    "warn": "warns the agent, and lets the call run",
    "ask": "asks you before the call; when nobody attends, it warns",
    "deny": "denies the call",
}


def standing_line(standing: Standing, *, deniable: bool = False) -> str:
    """`deniable` says that its replay is known to be clean."""
    name = standing.guard.name
    if standing.state == "active":
        stricter = f" `retro guard set {name} deny` makes it stop the call." * (deniable and standing.mode == "warn")
        return f"{name} {_MODES[standing.mode or 'warn']}.{suggesting(stricter)}"
    if standing.state == "disabled":
        return f"{name} is switched off. `retro guard enable {name}` switches it on."
    why = "has changed since you approved it" if standing.state == "changed" else "waits for your approval"
    return f"{name} {why}, and does nothing until then: {suggested(f'retro guard approve {name}')}"


def unenforced_lines(project: Project) -> list[str]:
    """A warning, where no hook will run this project's guards."""
    why = why_no_hooks(project)
    return [styled(f"No hook enforces guards here, so they do nothing yet. {why}", "warn")] if why else []


def guard_lines(standing: Standing, replayed: Sequence[str] = (), *, deniable: bool = False) -> list[str]:
    guard = standing.guard
    where = f".retro/guards/{guard.name}.toml" if guard.team else "your own"
    title = f"{styled(guard.name, 'accent')}  {styled(where, 'faint')}"
    closing = standing_line(standing, deniable=deniable)
    return [title, textwrap.indent(guard.text, "  "), "", *replayed, *[""] * bool(replayed), closing]


def list_lines(records: Sequence[GuardRecord], problems: Sequence[str]) -> list[str]:
    warnings = [styled(problem, "warn") for problem in problems]
    if not records:
        return [*warnings, suggesting("No guards. Try one on your history: retro guard replay --command 'git stash'")]
    rows = []
    for record in records:
        standing, guard = record.standing, record.standing.guard
        allowed = record.firings.get("allowed", 0)
        counts = (str(sum(record.firings.values()) - allowed), str(allowed))
        acts = standing.mode if standing.mode and standing.state == "active" else standing.state
        when = one_line(describe_trigger(guard.trigger), 60)
        rows.append((guard.name, acts, "team" if guard.team else "own", *counts, when))
        if standing.state in ("waiting", "changed"):
            warnings.append(standing_line(standing))
        if record.overridden:
            advice = f"Narrow it, or: retro guard disable {guard.name}"
            warnings.append(styled(f"{guard.name} keeps being overridden. {advice}", "warn"))
        if record.retire:
            warnings.append(f"{guard.name} could go, as {record.retire}: retro guard remove {guard.name}")
    headings = ("guard", "acts", "whose", "fired", "allowed", "when the agent")
    return [*table(headings, rows, right=("fired", "allowed")), *[""] * bool(warnings), *warnings]


def replay_lines(history: History, replayed: Replay, limit: int, *, advise: bool = True) -> list[str]:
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
        shown = group[: max(share, limit - (len(matches) - len(group)))]
        if group:
            lines += ["", f"{title} ({len(group)})", *(_match_line(history, match) for match in shown)]
            lines += [styled(f"  … and {len(group) - len(shown)} more", "faint")] * (len(group) > len(shown))
    lines += ["", _judgment(replayed)]
    return lines + list(filter(None, [better_guard(replayed.trigger) if advise else ""]))


def _judgment(replayed: Replay) -> str:
    text = f"{len(replayed.wrong)} of {len(replayed.matches)} are likely false blocks."
    if replayed.clean:
        return f"{styled('The replay is clean:', 'good')} {text}"
    return f"{styled('The replay is not clean:', 'warn')} {text} `unless` narrows a trigger."


def _match_line(history: History, match: Match) -> str:
    fate = (
        "objected to"
        if match.objected
        else "asked for"
        if match.asked
        else "no objection"
        if match.succeeded
        else "failed"
    )
    place = styled(f"{citation(history.session(match.session), match.step):<16} {date(match.time)}", "faint")
    flat = " ".join(match.command[:20_000].split())
    start = flat.find(match.form)
    return f"  {place}  {fate:<12}  {one_line(flat if start < 40 else '…' + flat[start:], 70)}"


def fired_lines(fired: Sequence[Standing]) -> list[str]:
    lines = [
        f"{one.guard.name} fires ({one.mode if one.state == 'active' else one.state}): {one.guard.reason}"
        for one in fired
    ]
    return lines or ["No guard fires."]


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
