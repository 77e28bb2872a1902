"""What people ask of an agent in any project: tests, docs, green checks, a pull request.

"Can we add a test?", "is this tested?" and "test first please" share no phrase, and as vectors they lie no closer to
one another than to "the tests fail". The themes in data/themes.toml name such wishes.
"""

from __future__ import annotations

import functools
from typing import Any, Literal

import msgspec

from agent_retro.signals.language import NAMES
from agent_retro.signals.words.clauses import clauses_of
from agent_retro.signals.words.lexicon import DATA, Concepts
from agent_retro.signals.words.speech import pasted_review

NEAR = 5
"""How many words may lie between the concepts of one alternative."""
WRITTEN_IN = ("de", "en", "es", "fr", "ja", "ko", "pt", "ru", "zh", "it", "tr", "vi", "pl", "nl", "id", "uk")
PASTED_REVIEWS = "pasted-reviews"
"""The one theme that is known by a message's shape."""
_ANYWHERE = frozenset({"wish", "question", "current", "passing"})
"""These bear on the whole clause."""


class Chore(msgspec.Struct, forbid_unknown_fields=True):
    """A theme as a job of its own. `{}` stands for what people name, or else for `default`."""

    skill: str
    title: str
    steps: list[str]
    default: str


class Theme(msgspec.Struct, forbid_unknown_fields=True):
    """data/themes.toml explains the fields."""

    kind: Literal["preference", "routine", "rework"]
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
    skill: str = ""
    sessions: int = 3
    weight: float = 1.0
    place: Literal["any", "opening", "later", "after-code"] = "any"
    orders: bool = False
    names: Literal["", "commands", "documents", "models", "names"] = ""
    specific: str = ""
    parts: dict[str, list[str]] = {}
    chore: Chore | None = None
    trigger: dict[str, Any] | None = None


@functools.cache
def themes() -> dict[str, Theme]:
    listed = msgspec.toml.decode((DATA / "themes.toml").read_bytes(), type=dict[str, Theme])
    return listed | {f"write-in-{code}": _language_theme(code, NAMES[code]) for code in WRITTEN_IN}


def _language_theme(code: str, name: str) -> Theme:
    """One for each language, since by any other measure "in French" and "in German" ask for the same."""
    title = f"People keep asking the agent to write in {name}"
    when = [f"in-{code} {concept}" for concept in ("wish", "rule", "say")]
    return Theme("preference", title, when, [name], [], f"Write to people in {name}.", unless=["translate"], sessions=2)


@functools.lru_cache(maxsize=256)
def asked_for(message: str) -> frozenset[str]:
    """The themes that a message asks for."""
    clauses = [clause.concepts for clause in clauses_of(message)]
    names = {name for concepts in clauses for name in themes_of(concepts) if not declines(concepts, name)}
    return frozenset(names | {PASTED_REVIEWS} if pasted_review(message) else names)


def declines(concepts: Concepts, name: str) -> bool:
    """Whether a clause that fits the theme says no to it. "You did not add a test" does not."""
    return themes()[name].negated == "reverses" and "not" in concepts and "missing" not in concepts


def themes_of(concepts: Concepts) -> list[str]:
    """The themes that a clause fits. Each word serves only the first theme that needs it."""
    if not (candidates := _candidates(frozenset(concepts))):
        return []
    names: list[str] = []
    used: set[int] = set()
    for name, needed in candidates:
        free = [[place for place in concepts[concept] if place not in used] for concept in needed]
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
