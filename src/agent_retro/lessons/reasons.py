"""A lesson's why and how to apply, from what is known, where nobody has worded them."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence

from agent_retro.base.text import count, one_line
from agent_retro.findings.model import FROM_WORDS, Finding
from agent_retro.instructions.titles import occasion_in
from agent_retro.lessons.request import Request

_BROUGHT_UP = "The user had to bring this up"
_QUOTED = 160
_NOTABLE_SECONDS = 120
_MOMENTS = {
    r"new branch|worktree": "Before the first edit of a task",
    r"pull requests?|PRs?": "When you open or update a pull request",
    r"push(?:es|ing)?": "Before each push",
    r"commit(?:s|ting)?": "Each time that you commit",
    r"releases?|deploy\w*": "When you prepare a release",
    r"install|dependenc\w+|packages?": "When you add or update a dependency",
    r"plans?|planning": "When you make or check a plan",
    r"reviews?": "When you review work, or have it reviewed",
    r"tests?": "When you write or run tests",
    r"docs|documentation|README": "When you write documentation, or change what it describes",
}


def finding_reason(finding: Finding) -> str:
    """What kept happening, how widely, when, and at what cost. It quotes nobody, since it may reach the team."""
    first, last = _day(finding.first), _day(finding.last)
    dates = "" if not finding.last else f" on {last}" if first == last else f" from {first} to {last}"
    spread = count(len(finding.sessions), "session") + dates
    if finding.kind in FROM_WORDS:
        return f"{_BROUGHT_UP} in {spread}."
    calls = sum(seen.calls for seen in finding.occurrences)
    seconds = sum(seen.seconds for seen in finding.occurrences)
    minutes = f" and {count(round(seconds / 60), 'minute')}" * (seconds >= _NOTABLE_SECONDS)
    cost = f"cost {count(calls, 'call')}{minutes}" if calls else "happened"
    return f"{finding.title.rstrip('.')}{'' if finding.title.endswith('…') else '.'} That {cost} in {spread}."


def why(request: Request, *, private: bool) -> str:
    """In a `private` entry, the person's own words back a reason that code worded."""
    said = next((cited for cited in request.evidence if cited.by == "person"), None)
    quote = one_line(said.quote, _QUOTED) if said and private and said.quote != request.lesson else ""
    if request.why:
        return request.why + f" For example: “{quote}”" * bool(quote and request.why.startswith(_BROUGHT_UP))
    cited = said or request.evidence[0]
    day = f" on {_day(cited.time)}" if cited.time else ""
    if said:
        return f"The user wrote{day}: “{quote}”" if quote else f"The user stated this as a rule{day}."
    return f"A session ran into this{day}; `retro show {cited.session}:{cited.step}` has the details."


def how_to_apply(request: Request) -> str:
    """The moment at which the lesson matters, and how firmly it holds."""
    if request.how_to_apply:
        return request.how_to_apply
    moment = _moment(request)
    if request.type == "project":
        stance = "treat this as decided, and ask before going against it"
    elif any(cited.by == "person" for cited in request.evidence):
        stance = "make this your default, unless the request at hand says otherwise"
    else:
        stance = "keep to this on the first attempt, without waiting for the error"
    return f"{moment or 'In every task in this project'}, {stance}."


def _moment(request: Request) -> str:
    trigger = request.trigger or {}
    if request.scope == "machine":
        return "In every shell command on this machine"
    if occasion := occasion_in(request.lesson):
        return occasion
    if commands := _listed(trigger.get("command")):
        return f"When you are about to run {commands}"
    if paths := _listed(request.paths or trigger.get("edit") or trigger.get("path")):
        return f"When you work on {paths}"
    named = (
        (found.start(), moment)
        for words, moment in _MOMENTS.items()
        if (found := re.search(rf"\b(?:{words})\b", request.lesson, re.I))
    )
    return min(named, default=(0, ""))[1]


def _listed(value: object) -> str:
    names: Sequence[object] = [value] if isinstance(value, str) else value if isinstance(value, list) else []
    return " or ".join(f"`{name}`" for name in names[:3])


def _day(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(moment))
