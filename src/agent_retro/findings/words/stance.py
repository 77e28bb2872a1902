"""Whether two requests pull the same way. By words and by vectors, "Always X" and "Never X" are all but equal."""

from __future__ import annotations

from collections.abc import Sequence

from agent_retro.findings.words.requests import Request
from agent_retro.signals.words.lexicon import lexicon

RULE = 2
"""The firmness of a rule in so many words."""
_QUOTES = ('"', "“", "「")
_VERB_LAST = ("ja", "ko", "tr")
"""Here a negation bears on the words before it."""


def opposed(one: Request, other: Request) -> bool:
    """Whether one asks for what the other rules out."""
    first, second = signs(one), signs(other)
    shared = first.keys() & second.keys()
    if not shared:
        return forbids(one) != forbids(other)
    flipped = sum(first[key] != second[key] for key in shared)
    return flipped * 2 >= len(shared)


def forbids(request: Request) -> bool:
    """Whether the first thing that it names is ruled out."""
    return request.has("not") and not next(iter(signs(request).values()), True)


def standing(requests: Sequence[Request], seed: Request) -> list[Request]:
    """The requests on one side of a matter: that of the latest rule, or else the seed's.

    A one-off exception reverses nothing. After a reversal, only what was said since counts.
    """
    along: list[Request] = []
    against: list[Request] = []
    for request in requests:
        (against if opposed(seed, request) else along).append(request)
    rules = [request for request in against if is_lasting(request)]
    if not rules or not along:
        return along
    reversed_at = max(request.message.time for request in rules)
    latest = max(along, key=lambda request: request.message.time)
    if all(request.message.person != latest.message.person for request in rules):
        return along
    if latest.message.time > reversed_at:
        return [request for request in along if request.message.time > reversed_at]
    return [request for request in against if request.message.time >= latest.message.time]


def is_lasting(request: Request) -> bool:
    """Whether it is put as a rule, and not as an order for the work at hand."""
    return not request.has("passing") and (request.has("lasting", "custom") or request.durable)


def firmness(request: Request) -> int:
    """RULE for "always" and its kin, 1 for a prohibition or a choice of one thing over another, else 0."""
    if request.has("passing", "wonder") or request.clause.startswith(_QUOTES):
        return 0
    if request.has("custom") or (request.has("lasting") and request.has("wish", "ban")):
        return 1 if request.has("question") else RULE
    choice = request.has("choose") and (request.has("instead", "not") or len(request.keys) <= 3)
    return int(choice or request.has("ban") or (request.durable and request.asks))


def signs(request: Request) -> dict[str, bool]:
    """For each key word, whether it is wanted.

    Each of "not", "without", "instead of" and "before" turns the sign of what it governs. So "never push without
    asking" and "ask before pushing" agree.
    """
    if not request.has("not", "instead", "before"):
        return dict.fromkeys(request.keys, True)
    known = lexicon(request.language)
    words = list(enumerate(known.words(request.clause)))
    if request.language in _VERB_LAST:
        words.reverse()
    turns = {place for concept in ("not", "instead") for place in request.concepts.get(concept, ())}
    found: dict[str, bool] = {}
    wanted = True
    for place, word in words:
        if place in turns or (found and place in request.concepts.get("before", ())):
            wanted = not wanted
            continue
        for key in known.keys([word]):
            found.setdefault(key, wanted)
    return found
