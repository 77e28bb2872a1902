"""Requests that ask for the same thing, and the finding that they make."""

from __future__ import annotations

import collections
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from agent_retro.findings.model import FAINT, Evidence, Finding, Kind, Occurrence, finding_id
from agent_retro.findings.words.quoting import QUOTE_CHARACTERS, quote, shortened, without_links
from agent_retro.findings.words.requests import Request
from agent_retro.findings.words.stance import RULE, firmness, signs
from agent_retro.signals.meaning import embed
from agent_retro.signals.words.lexicon import lexicon

OCCASION_SECONDS = 8 * 3600
"""Sessions that follow one another within a working day are one occasion."""
QUOTES = 5
TRIGGER_SENTENCES = 5
EASY_LENGTH = 70
"""A sentence longer than this is read less readily, and tends to hold other matters too."""

_PRIVATE = re.compile(r"\w[/\\@]|[@~]|/\w+/|\d{3}|REDACTED")


@dataclass
class Group:
    key: str
    """What the finding's id is made from; it must not change as requests are added."""
    kind: Kind
    title: str
    requests: list[Request]
    confidence: float = 1.0
    lesson: str = ""
    terms: list[str] = field(default_factory=list)
    subject: dict[str, str] = field(default_factory=dict)
    trigger: dict[str, Any] | None = None
    examples: Sequence[str] = ()
    """What a typical request sounds like, where that is known."""
    quoted: Sequence[Request] = ()
    """To be quoted first."""
    faint: bool = False
    """It has come too seldom to rule out chance."""


def occasions(requests: Iterable[Request]) -> list[Request]:
    """The first request of each occasion: in a session not met before, and hours after the last occasion began."""
    firsts: list[Request] = []
    met: set[str] = set()
    began: dict[str, float] = {}
    for request in sorted(requests, key=lambda request: request.message.time):
        message = request.message
        if message.session.id in met:
            continue
        met.add(message.session.id)
        if not message.time or message.time - began.get(message.person, -math.inf) >= OCCASION_SECONDS:
            began[message.person] = message.time
            firsts.append(request)
    return firsts


def sessions_of(requests: Iterable[Request]) -> set[str]:
    return {request.message.session.id for request in requests}


def most_telling(requests: Sequence[Request], examples: Sequence[str] = ()) -> list[Request]:
    """One from each session: first the short, explicit ones that hold the words which the group shares."""
    fits = dict.fromkeys(requests, 1.0)
    if examples:
        likeness = embed([without_links(request.clause) for request in requests]) @ embed(examples).T
        fits = dict(zip(requests, likeness.max(axis=1).clip(0.2).tolist(), strict=True))
    holders = collections.Counter(
        key for key, _ in {(key, request.message.session.id) for request in requests for key in request.keys}
    )
    total = len(sessions_of(requests))
    repeated = collections.Counter(request.sentence.lower() for request in requests)

    def worth(request: Request) -> float:
        shared = sum(math.sqrt((holders[key] - 1) / total) for key in set(request.keys))
        stated = 1 + 0.3 * request.asks + 0.5 * (firmness(request) == RULE)
        stated += (repeated[request.sentence.lower()] - 1) / len(requests)
        # A sentence that is mostly about something else shows the point badly, and so does one that needs its link.
        stated *= 0.5 if "://" in request.clause else 1
        stated *= math.pow(len(request.clause) / len(request.sentence), 0.3)
        return (shared + 0.1) * stated * fits[request] / math.pow(max(1, len(request.sentence) / EASY_LENGTH), 0.7)

    chosen: list[Request] = []
    repeats: list[Request] = []
    sessions: set[str] = set()
    wordings: set[frozenset[str]] = set()
    for request in sorted(requests, key=worth, reverse=True):
        if request.message.session.id not in sessions:
            sessions.add(request.message.session.id)
            (repeats if frozenset(request.keys) in wordings else chosen).append(request)
            wordings.add(frozenset(request.keys))
    return chosen + repeats


def as_finding(group: Group, *, team: bool) -> Finding:
    """In the history of a `team`, what only one of them asks for is that person's own."""
    telling = most_telling(group.requests, group.examples)
    quotes = {(one.message, one.sentence): one for one in (*group.quoted, *telling)}
    messages = sorted(dict.fromkeys(request.message for request in group.requests), key=lambda message: message.time)
    alone = team and len({message.person for message in messages}) == 1
    return Finding(
        id=finding_id("preference", group.key),
        kind=group.kind,
        title=group.title,
        sessions=list(dict.fromkeys(message.session.id for message in messages)),
        evidence=[
            Evidence(one.message.session.id, one.message.step.number, quote(one), one.message.time, "person")
            for one in list(quotes.values())[:QUOTES]
        ],
        occurrences=[Occurrence(message.session.id, message.step.number, message.time) for message in messages],
        subject={"phrase": shortened(telling[0].clause, QUOTE_CHARACTERS)} | group.subject,
        terms=group.terms or _shared_words(telling),
        lesson=group.lesson,
        remedy="skill" if group.kind == "routine" else "instructions",
        scope="personal" if alone and group.kind == "preference" else "project",
        trigger=group.trigger or _trigger(telling),
        faint=group.faint,
        score=min(group.confidence, FAINT) if group.faint else group.confidence,
    )


def _shared_words(telling: Sequence[Request]) -> list[str]:
    """The key words of the best request that most of the others hold too, as the person spelled them."""
    known = lexicon(telling[0].language)
    words = dict.fromkeys(known.words(telling[0].clause))
    keys = ((word, key) for word in words for key in known.keys([word]))
    return [word for word, key in keys if sum(key in one.keys for one in telling) * 2 > len(telling)]


def _trigger(telling: Sequence[Request]) -> dict[str, Any] | None:
    """Knows the request when it comes again. It can reach a team's file, so it holds no link, path or number."""
    clauses = (one.clause for one in telling if len(one.clause) <= QUOTE_CHARACTERS and not _PRIVATE.search(one.clause))
    like = list(dict.fromkeys(clauses))[:TRIGGER_SENTENCES]
    return {"like": like} if like else None


def founding_key(requests: Sequence[Request]) -> str:
    """The key words that the first two occasions share, with their signs. Later requests cannot change it."""
    first, *later = occasions(requests)
    shared = set(first.keys).intersection(later[0].keys if later else ())
    wanted = signs(first)
    return " ".join(sorted(key if wanted.get(key, True) else f"-{key}" for key in shared or first.keys))
