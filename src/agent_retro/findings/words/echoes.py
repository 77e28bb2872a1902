"""Groups what is left when themes, rules and phrases have had their turn: requests that came only a few times.

Two sentences are little to go on, so these are faint findings, and not worth seeking in a large history,
where chance has more to work with.
"""

from __future__ import annotations

import collections
from collections.abc import Iterator, Sequence

import numpy as np

from agent_retro.findings.words.groups import Group, founding_key, occasions, sessions_of
from agent_retro.findings.words.lessons import plainest
from agent_retro.findings.words.phrases import ORDERS
from agent_retro.findings.words.quoting import titled, without_links
from agent_retro.findings.words.requests import Request
from agent_retro.findings.words.rules import MOST_KEYS, name_other_things
from agent_retro.findings.words.stance import standing
from agent_retro.signals import pieces
from agent_retro.signals.meaning import embed
from agent_retro.signals.words.lexicon import lexicon
from agent_retro.signals.words.themes import NEAR

SAME_MEANING = 0.65
SAME_WORDS = 0.5
"""Two requests echo each other from this likeness of their vectors, with this share of their key words in common."""
STATEMENT_KEYS = 4
"""A sentence that is no order counts when it has so many key words, and comes again with the same ones."""
LEAST_KEYS = 3
"""With fewer it is a way to say yes, such as "implement the plan"."""
MANNER_SESSIONS = 3
MANNER_SHARE = 0.5
"""Of a word's uses, those beside a step of the work. A product's own nouns stand anywhere."""
COMMON_PIECES = 50_000
"""The vocabulary lists common pieces first. An everyday word such as "current" joins requests that share no point."""
MANNER_MEANING = 0.2
"""The mean likeness below which even an uncommon word is shared by chance."""
_STEPS = ("review", "analysis", "building", "test", "commit", "deploy")
_WORK = (*_STEPS, "lint", "ci", "push", "pr", "merge", "branch", "trunk", "docs", "changelog", "release", "agent")
"""The concepts that tell a request about how to work from one about the product."""


def echo_groups(requests: Sequence[Request], claimed: set[Request]) -> Iterator[Group]:
    """No sentence that is `claimed` in part joins a group."""
    taken = {request.said for request in claimed}
    free = [one for one in requests if 1 < len(set(one.keys)) <= MOST_KEYS and not one.has("passing", "wonder")]
    free = [request for request in free if request.said not in taken]
    if not free:
        return
    vectors = embed([without_links(request.clause) for request in free])
    likeness = vectors @ vectors.T
    manners = sorted(_by_manner(free, requests), key=lambda places: -_closeness(places, likeness))
    candidates = [(places, MANNER_SESSIONS) for places in manners if _closeness(places, likeness) >= MANNER_MEANING]
    for places, sessions in (*candidates, *((places, 2) for places in _by_wording(free, likeness))):
        matter = [free[place] for place in places if free[place].said not in taken]
        members = standing(matter, matter[0]) if len(matter) * 2 > len(places) else []
        if len(sessions_of(members)) >= sessions and len(occasions(members)) >= 2:
            taken.update(request.said for request in matter)
            yield _group(members)


def _closeness(places: Sequence[int], likeness: np.ndarray) -> float:
    """The mean likeness of two of them."""
    return float(likeness[np.ix_(places, places)].sum() - len(places)) / (len(places) * (len(places) - 1))


def _by_manner(free: Sequence[Request], requests: Sequence[Request]) -> Iterator[list[int]]:
    """Requests around a word that serves for little else than to say how a step of the work is to be done."""
    uses = collections.Counter(key for request in requests for key in set(request.keys))
    holders: dict[str, list[int]] = collections.defaultdict(list)
    for place, request in enumerate(free):
        for key in _beside_work(request):
            holders[key].append(place)
    for key, places in sorted(holders.items(), key=lambda item: (-len(item[1]), item[0])):
        members = [free[place] for place in places]
        asked = sum(request.asks for request in members) >= ORDERS * len(members)
        if asked and len(sessions_of(members)) >= MANNER_SESSIONS and len(members) >= MANNER_SHARE * uses[key]:
            yield places


def _beside_work(request: Request) -> set[str]:
    """The uncommon words that stand close to a step of the work, and that no word list knows."""
    steps = [place for concept in _STEPS for place in request.concepts.get(concept, ())]
    if not steps:
        return set()
    known = lexicon(request.language)
    listed = {place for places in request.concepts.values() for place in places}
    words = enumerate(known.words(request.clause))
    near = [word for place, word in words if place not in listed and any(abs(place - one) <= NEAR for one in steps)]
    return set(known.keys(list(filter(_is_uncommon, near))))


def _is_uncommon(word: str) -> bool:
    rows = pieces.rows(word)
    return len(rows) > 1 or any(row >= COMMON_PIECES for row in rows)


def _by_wording(free: Sequence[Request], likeness: np.ndarray) -> list[list[int]]:
    """Around each request, those that echo it; the widest first."""
    found = []
    for place, seed in enumerate(free):
        near = np.flatnonzero(likeness[place] >= SAME_MEANING).tolist()
        echoes = [other for other in near if other != place and _echoes(seed, free[other])]
        if echoes:
            found.append([place, *echoes])
    return sorted(found, key=lambda places: -len(sessions_of(free[place] for place in places)))


def _echoes(seed: Request, other: Request) -> bool:
    ours, theirs = set(seed.keys), set(other.keys)
    if min(len(ours), len(theirs)) < LEAST_KEYS:
        return False
    if not (seed.asks and seed.has(*_WORK) and other.has(*_WORK)):
        return ours <= theirs and len(ours) >= STATEMENT_KEYS and seed.clause[0].isalpha()
    shared = len(ours & theirs)
    alike = shared > 1 and 2 * shared >= SAME_WORDS * (len(ours) + len(theirs))
    return alike and other.asks and not name_other_things(seed, other)


def _group(members: list[Request]) -> Group:
    """Without a lesson: whether it should be done unasked takes judgment."""
    title = titled("Said in more than one session", plainest(members).clause)
    return Group(founding_key(members), "preference", title, members, faint=True)
