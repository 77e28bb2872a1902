"""Groups requests by what people ask of an agent in any project: tests, docs, green checks, a pull request.

"Can we add a test?", "is this tested?" and "test first please" share no phrase and lie far apart as vectors. The
themes in data/themes.toml name such wishes, which also gives their findings a title, a lesson and a lasting id.
"""

from __future__ import annotations

import collections
import functools
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import msgspec

from agent_retro.findings.model import Kind
from agent_retro.findings.words.groups import RESTATED, Group, most_telling, occasions, sessions_of, titled
from agent_retro.findings.words.lexicon import DATA
from agent_retro.findings.words.requests import Message, Request
from agent_retro.findings.words.speech import pasted_review
from agent_retro.findings.words.stance import RULE, firmness, is_lasting
from agent_retro.signals.language import NAMES

NEAR = 5
"""How many words may lie between the concepts of one alternative."""
SMALL_HISTORY = 12
"""Up to this many sessions, two occasions make a finding of any preference."""
WRITTEN_IN = ("de", "en", "es", "fr", "ja", "ko", "pt", "ru", "zh", "it", "tr", "vi", "pl", "nl", "id", "uk")
_ANYWHERE = frozenset({"wish", "question", "current", "passing"})
"""These bear on the whole clause."""


class Theme(msgspec.Struct, forbid_unknown_fields=True):
    """data/themes.toml explains the fields."""

    kind: Kind
    title: str
    when: list[str]
    terms: list[str]
    examples: list[str]
    lesson: str = ""
    unless: list[str] = []
    negated: Literal["reverses", "agrees"] = "reverses"
    opposite: str = ""
    part_of: str = ""
    steps: list[str] = []
    occasions: int = 3
    weight: float = 1.0
    place: Literal["any", "opening", "later"] = "any"
    trigger: dict[str, Any] | None = None


@functools.cache
def themes() -> dict[str, Theme]:
    listed = msgspec.toml.decode((DATA / "themes.toml").read_bytes(), type=dict[str, Theme])
    return listed | {f"write-in-{code}": _language_theme(code, NAMES[code]) for code in WRITTEN_IN}


def _language_theme(code: str, name: str) -> Theme:
    """One for each language, since by any other measure "in French" and "in German" ask for the same."""
    title = f"People keep asking the agent to write in {name}"
    when = [f"in-{code} {concept}" for concept in ("wish", "rule", "say")]
    return Theme("preference", title, when, [name], [], unless=["translate"], occasions=2)


def theme_groups(requests: Sequence[Request], sessions: int) -> Iterator[Group]:
    """A group for each theme that recurs, and that was not taken back."""
    asked: dict[str, list[Request]] = collections.defaultdict(list)
    declined: dict[str, list[Request]] = collections.defaultdict(list)
    overruled: dict[str, list[Request]] = collections.defaultdict(list)
    for request, name in ((one, name) for one in requests for name in themes_of(one)):
        theme = themes()[name]
        if theme.negated == "reverses" and request.has("not") and not request.has("missing"):
            declined[name].append(request)
        elif theme.place in ("any", "opening" if request.message.opening else "later"):
            asked[name].append(request)
            overruled[theme.opposite].append(request)
    standing = {name: _standing(members, declined[name], overruled[name]) for name, members in asked.items()}
    recurring = {name: members for name, members in standing.items() if _recurs(themes()[name], members, sessions)}
    for name, members in standing.items():
        if (whole := themes()[name].part_of) in recurring:
            recurring[whole] = recurring[whole] + members
            recurring.pop(name, None)
    return (_group(name, members) for name, members in recurring.items())


def pasted_reviews(messages: Sequence[Message]) -> Iterator[Group]:
    """A reviewer's findings that people carry over by hand, known by their shape."""
    lines = ((message, pasted_review(message.step.text)) for message in messages)
    members = [Request(message, line, line) for message, line in lines if line]
    if len(occasions(members)) >= 3:
        title = "Review findings are pasted in by hand, round after round"
        lesson = "Fetch all of the reviewer's findings at once, check that each one holds, then fix those that do."
        steps = "Fetch every finding of the reviewer.\nCheck each against the code.\nFix those that hold; say why not."
        subject = {"skill": "review-findings", "steps": steps}
        yield Group("pasted-reviews", "routine", title, members, 1.0, lesson, ["review findings"], subject)


def _recurs(theme: Theme, members: Sequence[Request], sessions: int) -> bool:
    stated = any(firmness(request) == RULE for request in members)
    enough = 2 if stated or (sessions <= SMALL_HISTORY and theme.kind != "routine") else theme.occasions
    return len(occasions(members)) >= enough


def _group(name: str, members: list[Request]) -> Group:
    theme = themes()[name]
    group = Group(name, theme.kind, theme.title, members, theme.weight, theme.lesson, theme.terms)
    group.examples = theme.examples
    group.trigger = theme.trigger or ({"like": theme.examples} if theme.examples else None)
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


def themes_of(request: Request) -> list[str]:
    """The themes that it fits. A word serves only the first, so "commit and push" may fit two and "commit" one."""
    names: list[str] = []
    used: set[int] = set()
    for name, needed in _candidates(frozenset(request.concepts)):
        free = [[place for place in request.concepts[concept] if place not in used] for concept in needed]
        for anchor in free[0]:
            near = [[place for place in places if abs(place - anchor) <= NEAR] for places in free[1:]]
            if all(near) and name not in names:
                names.append(name)
                used.update([anchor], *near)
    return names


@functools.lru_cache(maxsize=4096)
def _candidates(present: frozenset[str]) -> list[tuple[str, list[str]]]:
    """The alternatives whose concepts are all there, each with those that must stand close together."""
    return [
        (name, sorted(needed - _ANYWHERE))
        for name, needed, barred in _alternatives()
        if needed <= present and barred.isdisjoint(present)
    ]


@functools.cache
def _alternatives() -> list[tuple[str, frozenset[str], frozenset[str]]]:
    """Each as its theme, the concepts that it needs, and those that rule it out."""
    return [
        (
            name,
            frozenset(concept for concept in concepts if concept[0] != "-"),
            frozenset([*theme.unless, *(concept[1:] for concept in concepts if concept[0] == "-")]),
        )
        for name, theme in themes().items()
        for concepts in map(str.split, theme.when)
    ]
