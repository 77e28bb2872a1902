"""A lesson's why and how to apply, from what is known, where nobody has worded them."""

from __future__ import annotations

import time

from agent_retro.base.text import count, one_line
from agent_retro.findings.model import FROM_WORDS, Finding
from agent_retro.proposals.request import Request
from agent_retro.triggers.derivation import listed

_QUOTED = 160
_NOTABLE_SECONDS = 120


def finding_reason(finding: Finding) -> str:
    """What kept happening, how widely, when, and at what cost. It quotes nobody, since it may reach the team."""
    first, last = _day(finding.first), _day(finding.last)
    dates = "" if not finding.last else f" on {last}" if first == last else f" from {first} to {last}"
    spread = count(len(finding.sessions), "session") + dates
    if finding.kind in FROM_WORDS:
        return f"The user had to bring this up in {spread}."
    calls = sum(seen.calls for seen in finding.occurrences)
    seconds = sum(seen.seconds for seen in finding.occurrences)
    minutes = f" and {count(round(seconds / 60), 'minute')}" * (seconds >= _NOTABLE_SECONDS)
    cost = f"cost {count(calls, 'call')}{minutes}" if calls else "happened"
    return f"{finding.title.rstrip('.')}{'' if finding.title.endswith('…') else '.'} That {cost} in {spread}."


def why(request: Request, *, private: bool) -> str:
    """In a `private` entry, the person's own words back a finding's reason."""
    said = next((cited for cited in request.evidence if cited.by == "person"), None)
    quote = one_line(said.quote, _QUOTED) if said and private and said.quote != request.lesson else ""
    if request.why:
        return request.why + f" For example: “{quote}”" * bool(quote and request.finding)
    cited = said or request.evidence[0]
    day = f" on {_day(cited.time)}" if cited.time else ""
    if said:
        return f"The user wrote{day}: “{quote}”" if quote else f"The user stated this as a rule{day}."
    return f"A session ran into this{day}; `retro show {cited.session}:{cited.step}` has the details."


def how_to_apply(request: Request) -> str:
    """The moment at which the lesson matters, and how firmly it holds."""
    if request.how_to_apply:
        return request.how_to_apply
    if request.type == "project":
        stance = "treat this as decided, and ask before going against it"
    elif any(cited.by == "person" for cited in request.evidence):
        stance = "make this your default, unless the request at hand says otherwise"
    else:
        stance = "keep to this on the first attempt, without waiting for the error"
    return f"{_moment(request)}, {stance}."


def _moment(request: Request) -> str:
    if commands := listed((request.trigger or {}).get("command")):
        return f"When you are about to run `{commands[0]}`"
    return f"When you work on `{request.paths[0]}`" if request.paths else "Wherever it comes up"


def _day(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(moment))
