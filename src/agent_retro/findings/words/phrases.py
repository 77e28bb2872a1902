"""Groups the requests that people type again and again in much the same words, where no theme knows them.

A product's own nouns recur too. They differ from a request in what surrounds them: each time another sentence, and
mostly not an order.
"""

from __future__ import annotations

import collections
import itertools
import re
from collections.abc import Iterator, Sequence

from agent_retro.findings.words.groups import Group, founding_key, most_telling, occasions, sessions_of
from agent_retro.findings.words.lessons import as_order, needs_approval, offer_skill, plainest, unasked
from agent_retro.findings.words.prompts import with_parameters
from agent_retro.findings.words.quoting import titled
from agent_retro.findings.words.requests import Request
from agent_retro.findings.words.stance import standing
from agent_retro.signals.meaning import embed

SESSIONS = 3
LARGE_HISTORY = 2000
"""Among more clauses than this, a few say the same by chance."""
ORDERS = 0.6
"""The share of a phrase's uses that must ask for something."""
TYPICAL = 0.6
"""The share of a phrase's uses that must be of one kind of sentence."""
FIXED = 0.6
"""Two words are a fixed phrase when the rarer one stands with the other in this share of its uses."""
SAME_MEANING = 0.55
SAME_WORDING = 0.72
"""The mean likeness of two members that it takes with a fixed phrase, and without."""
VERBATIM = 0.85
"""From this likeness two occasions are enough."""
OPENER_CONFIDENCE = 0.3
"""One line that opens many sessions is often just the name of the work."""

Pair = tuple[str, str]


def phrase_groups(requests: Sequence[Request], claimed: set[Request]) -> Iterator[Group]:
    """The widest first. All `requests` tell how a phrase is used; the `claimed` ones join no group."""
    uses = _uses(requests)
    cores = {pair: core for pair, users in uses.items() if len(users) >= SESSIONS and (core := _core(users))}
    alone = collections.Counter(key for request in requests for key in request.keys)
    taken = set(claimed)
    for pair, core in sorted(cores.items(), key=lambda item: (-len(sessions_of(item[1])), item[0])):
        free = [request for request in core if request not in taken]
        if len(free) * 2 <= len(core):
            continue
        fixed = _side_by_side(pair, core) >= FIXED * min(alone[key] for key in pair)
        members, likeness = _alike(standing(free, most_telling(free)[0]), SAME_MEANING if fixed else SAME_WORDING)
        needed = SESSIONS + (not fixed and len(requests) > LARGE_HISTORY)
        if len(sessions_of(members)) >= needed and len(occasions(members)) >= (2 if likeness >= VERBATIM else needed):
            taken.update(free)
            yield _group(members, likeness)


def _uses(requests: Sequence[Request]) -> dict[Pair, list[Request]]:
    """Of each pair that is used often enough in orders. Most are not, so the rest is searched for those alone."""
    ordered = collections.Counter(pair for request in requests if request.asks for pair in _pairs(request.keys))
    uses: dict[Pair, list[Request]] = {pair: [] for pair, times in ordered.items() if times >= ORDERS * SESSIONS}
    words = {key for pair in uses for key in pair}
    for request in requests:
        if len(words.intersection(request.keys)) > 1:
            for pair in _pairs(request.keys) & uses.keys():
                uses[pair].append(request)
    return uses


def _pairs(keys: Sequence[str]) -> set[Pair]:
    """Key words that stand side by side or one apart, in either order."""
    near = itertools.chain(itertools.pairwise(keys), zip(keys, keys[2:], strict=False))
    return {(one, other) if one < other else (other, one) for one, other in near if one != other}


def _core(users: list[Request]) -> list[Request]:
    """The uses that consist largely of the words which most uses share; none if the phrase is no request."""
    orders = [request for request in users if request.asks]
    if len(orders) < ORDERS * len(users) or len(sessions_of(users)) < SESSIONS:
        return []
    holders = collections.Counter(key for request in users for key in set(request.keys))
    common = {key for key, held in holders.items() if held * 2 > len(users)}
    core = [request for request in users if len(common.intersection(request.keys)) * 2.5 >= len(set(request.keys))]
    return core if len(core) >= TYPICAL * len(users) else []


def _side_by_side(pair: Pair, requests: Sequence[Request]) -> int:
    return sum(pair in (near := set(itertools.pairwise(one.keys))) or pair[::-1] in near for one in requests)


def _alike(requests: Sequence[Request], enough: float) -> tuple[list[Request], float]:
    """Those whose mean likeness to the others is enough, and the mean of that."""
    if len(requests) < SESSIONS:
        return [], 0.0
    vectors = embed([request.clause for request in requests])
    likeness = (vectors @ vectors.sum(axis=0) - 1) / (len(requests) - 1)
    kept = likeness >= enough
    return list(itertools.compress(requests, kept)), float(likeness[kept].mean()) if kept.any() else 0.0


def _group(members: list[Request], likeness: float) -> Group:
    best = plainest(members)
    opening = sum(request.message.opening for request in members) * 2 > len(members)
    lead = "Sessions keep opening with the same request" if opening else "People keep having to ask"
    confidence = OPENER_CONFIDENCE if opening else min(0.9, likeness + 0.1)
    group = Group(founding_key(members), "preference", titled(lead, best.clause), members, confidence, unasked(best))
    if opening or needs_approval(best):
        # What differs each time, such as a task's number, becomes the skill's argument.
        group.title = titled(lead, with_parameters([best.clause], [one.message for one in members])[0])
        return offer_skill(group, [re.sub(r"\d+", "N", as_order(best)) if opening else as_order(best)])
    return group
