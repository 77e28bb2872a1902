"""Groups requests by their theme, which gives a finding its title, its lesson and a lasting id."""

from __future__ import annotations

import collections
from collections.abc import Iterator, Sequence

from agent_retro.findings.words.groups import RESTATED, Group, most_telling, occasions, sessions_of, titled
from agent_retro.findings.words.requests import Message, Request
from agent_retro.findings.words.stance import RULE, firmness, is_lasting
from agent_retro.signals.words.speech import pasted_review
from agent_retro.signals.words.themes import PASTED_REVIEWS, Theme, declines, themes, themes_of


def theme_groups(requests: Sequence[Request], claimed: set[Request], *, small: bool) -> Iterator[Group]:
    """A group for each theme that recurs. What was taken back is added to `claimed`, so that it joins no group."""
    asked: dict[str, list[Request]] = collections.defaultdict(list)
    declined: dict[str, list[Request]] = collections.defaultdict(list)
    overruled: dict[str, list[Request]] = collections.defaultdict(list)
    for request, name in ((one, name) for one in requests if one not in claimed for name in themes_of(one.concepts)):
        theme = themes()[name]
        if declines(request.concepts, name):
            declined[name].append(request)
        elif theme.place in ("any", "opening" if request.message.opening else "later"):
            asked[name].append(request)
            overruled[theme.opposite].append(request)
    standing = {name: _standing(members, declined[name], overruled[name]) for name, members in asked.items()}
    for name, members in asked.items():
        claimed.update(set(members).difference(standing[name]))
    recurring = {name: members for name, members in standing.items() if _recurs(themes()[name], members, small)}
    for name, members in standing.items():
        if (whole := themes()[name].part_of) in recurring:
            recurring[whole] = recurring[whole] + members
            recurring.pop(name, None)
    return (_group(name, members) for name, members in recurring.items())


def pasted_reviews(messages: Sequence[Message]) -> Iterator[Group]:
    """A reviewer's findings that people carry over by hand, known by their shape."""
    lines = ((message, pasted_review(message.step.text)) for message in messages)
    members = [Request(message, line, line) for message, line in lines if line]
    if _recurs(themes()[PASTED_REVIEWS], members, small=False):
        yield _group(PASTED_REVIEWS, members)


def _recurs(theme: Theme, members: Sequence[Request], small: bool) -> bool:
    stated = any(firmness(request) == RULE for request in members)
    enough = 2 if stated or (small and theme.kind != "routine") else theme.sessions
    return len(sessions_of(members)) >= enough and len(occasions(members)) >= 2


def _group(name: str, members: list[Request]) -> Group:
    theme = themes()[name]
    group = Group(name, theme.kind, theme.title, members, theme.weight, theme.lesson, theme.terms)
    group.examples = theme.examples
    parts = [part for part, other in themes().items() if other.part_of == name]
    group.trigger = theme.trigger or {"asks": [name, *parts]}
    if theme.kind == "routine":
        group.subject = {"skill": name, "steps": "\n".join(theme.steps)} if theme.steps else {"skill": name}
    rules = [request for request in members if firmness(request) == RULE and not request.has("question")]
    if len(sessions_of(rules)) * 2 >= len(sessions_of(members)):
        # People's own rule is more exact than the theme's.
        group.lesson = most_telling(rules)[0].clause
        group.title, group.kind, group.confidence = titled(RESTATED, group.lesson), "preference", 1.0
    return group


def _standing(asked: list[Request], declined: Sequence[Request], overruled: Sequence[Request]) -> list[Request]:
    """Without what a person asked before they made a rule of the opposite.

    "Not this time" takes nothing back, and neither does a rule about a special case, such as "never commit to main".
    """
    holders = collections.Counter(key for request in asked for key in set(request.keys))
    general = [request for request in declined if all(holders[key] * 2 >= len(asked) for key in request.keys)]
    against = sorted([*general, *overruled], key=lambda request: request.message.time)
    reversed_at = {request.message.person: request.message.time for request in against if is_lasting(request)}
    return [request for request in asked if request.message.time >= reversed_at.get(request.message.person, 0)]
