"""Groups the rules that people state ("we use pnpm here") with the other times that they asked for the same."""

from __future__ import annotations

import collections
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from agent_retro.findings.words.groups import RESTATED, Group, founding_key, most_telling, occasions, titled
from agent_retro.findings.words.requests import Request
from agent_retro.findings.words.stance import RULE, firmness, is_lasting, standing
from agent_retro.signals.meaning import embed

SEEDS = 300
"""Requests are compared with this many rules at most, which keeps the cost in step with the history's size."""
RELATED = 0.3
"""Below this likeness of their vectors, shared words are a coincidence."""
SAME_MEANING = 0.7
"""From here two rules need no word in common; across languages, from SAME_TRANSLATED."""
SAME_TRANSLATED = 0.52
SAME_WORDS = 0.6
"""The share of their key words, weighed by rarity, that a rule and a request must have in common."""
SAME_WORDS_IN_RULES = 0.45
MOST_KEYS = 12


def rule_groups(requests: Sequence[Request], claimed: set[Request]) -> Iterator[Group]:
    """Every member resembles the rule that the group grew from, so a chain of likenesses cannot drift."""
    pool = [one for one in requests if one not in claimed and 0 < len(one.keys) <= MOST_KEYS and one.asks]
    pool = [request for request in pool if not request.has("passing")]
    firm = [firmness(request) for request in pool]
    seeds = sorted(itertools.compress(range(len(pool)), firm), key=lambda index: (-firm[index], index))
    if not seeds:
        return
    # Where there are too many, the firmest and then the latest stay.
    kept = set(sorted(seeds, key=lambda index: (firm[index], index))[-SEEDS:])
    rarity = _rarity(requests)
    vectors = embed([request.clause for request in pool])
    taken: set[Request] = set()
    for index in filter(kept.__contains__, seeds):
        seed = pool[index]
        if seed in taken:
            continue
        likeness = vectors @ vectors[index]
        matter = [
            pool[at]
            for at in np.flatnonzero(likeness >= RELATED).tolist()
            if pool[at] not in taken and _alike(seed, pool[at], firm[index], firm[at], likeness[at], rarity)
        ]
        members = standing(matter, seed)
        if len(occasions(members)) >= 2 and _is_stated(members):
            taken.update(matter)
            yield _group(members)


def _rarity(requests: Sequence[Request]) -> dict[str, float]:
    """A product's own nouns are in many sentences, and so say little of what one of them asks."""
    uses = collections.Counter(key for request in requests for key in request.keys)
    return {key: 1 / (1 + math.log(max(1, used / 8))) for key, used in uses.items()}


def _alike(
    seed: Request, other: Request, firm: int, other_firm: int, likeness: float, rarity: Mapping[str, float]
) -> bool:
    first, second = set(seed.keys), set(other.keys)
    shared = sum(rarity[key] for key in first & second)
    both_rules = firm + other_firm > RULE
    if seed.language != other.language and other_firm and not (seed.clause + other.clause).isascii():
        return likeness >= SAME_TRANSLATED - 0.1 * min(shared, 2)
    if both_rules and seed.has("choose") and other.has("choose") and min(len(first), len(second)) <= 2 and shared >= 1:
        return True
    if _name_other_things(seed, other):
        return False
    if both_rules and likeness >= SAME_MEANING and min(len(first), len(second)) > 1:
        return True
    overlap = 2 * shared / sum(rarity[key] for key in (*first, *second))
    return shared >= 0.8 and overlap >= (SAME_WORDS_IN_RULES if both_rules else SAME_WORDS)


def _name_other_things(one: Request, other: Request) -> bool:
    """The same sentence with another object, as "reply in French" and "reply in German" are, asks for something else."""
    if one.keys == other.keys or len(one.keys) != len(other.keys) or set(one.keys) == set(other.keys):
        return False
    chosen = one.has("choose") and other.has("choose") and one.keys[1:] == other.keys[1:]
    return chosen or one.keys[:-1] == other.keys[:-1]


def _is_stated(members: Sequence[Request]) -> bool:
    """Put as a rule on two occasions, or once in so many words."""
    firm = [request for request in members if firmness(request)]
    return len(occasions(firm)) >= 2 or any(firmness(request) == RULE for request in firm)


def _group(members: list[Request]) -> Group:
    best = max(most_telling(members), key=firmness)
    return Group(
        founding_key(members),
        "preference",
        titled(RESTATED, best.clause),
        members,
        confidence=1.0 if any(map(is_lasting, members)) else 0.7,
        lesson=best.clause if firmness(best) and not best.has("question") else "",
        terms=[key for key in dict.fromkeys(best.keys) if sum(key in one.keys for one in members) > 1],
    )
