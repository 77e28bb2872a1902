"""Groups the rules that people state ("we use pnpm here") with the other times that they asked for the same."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from agent_retro.findings.words.groups import RESTATED, Group, founding_key, most_telling, occasions, titled
from agent_retro.findings.words.requests import Request
from agent_retro.findings.words.stance import RULE, firmness, is_lasting, standing
from agent_retro.signals.meaning import embed

SEEDS = 300
"""Requests are compared with this many rules at most, which keeps the cost in step with the history's size."""
SAME_MEANING = 0.8
SAME_MEANING_WITH_WORDS = 0.55
"""Enough where most key words are shared too."""
SAME_MEANING_ACROSS_LANGUAGES = 0.62
LEEWAY = 0.25
"""Two firm rules that share their key words may lie this much further apart."""
MOST_KEYS = 12


def rule_groups(requests: Sequence[Request]) -> Iterator[Group]:
    """Every member resembles the rule that the group grew from, so a chain of likenesses cannot drift."""
    pool = [request for request in requests if 0 < len(request.keys) <= MOST_KEYS and request.asks]
    firm = [firmness(request) for request in pool]
    seeds = sorted(itertools.compress(range(len(pool)), firm), key=lambda index: (-firm[index], -index))[:SEEDS]
    if not seeds:
        return
    vectors = embed([request.clause for request in pool])
    least = SAME_MEANING_WITH_WORDS - LEEWAY * np.array(firm, bool)
    taken: set[Request] = set()
    for index in seeds:
        seed = pool[index]
        if seed in taken:
            continue
        likeness = vectors @ vectors[index]
        near = np.flatnonzero(likeness >= least)
        matter = [pool[at] for at in near if pool[at] not in taken and _alike(seed, pool[at], float(likeness[at]))]
        members = standing(matter, seed)
        if len(occasions(members)) >= 2 and _is_stated(members):
            taken.update(matter)
            yield _group(members)


def _alike(seed: Request, other: Request, likeness: float) -> bool:
    first, second = set(seed.keys), set(other.keys)
    shared = len(first & second)
    if seed.language != other.language and firmness(other):
        return likeness >= SAME_MEANING_ACROSS_LANGUAGES - 0.1 * min(shared, 2)
    if likeness >= SAME_MEANING and (shared or min(len(first), len(second)) > 1):
        return shared >= min(len(first), len(second)) / 2 or firmness(other) > 0
    firm = firmness(seed) + firmness(other) >= 3
    if firm and shared * 2 >= min(len(first), len(second)) and shared * 3 >= max(len(first), len(second)):
        return likeness >= SAME_MEANING_WITH_WORDS - LEEWAY * (shared > 1)
    return likeness >= SAME_MEANING_WITH_WORDS and shared * 4 >= (len(first) + len(second)) * 1.2


def _is_stated(members: Sequence[Request]) -> bool:
    """Put as a rule on two occasions, or once in so many words."""
    firm = [request for request in members if firmness(request)]
    return len(occasions(firm)) >= 2 or any(firmness(request) == RULE for request in firm)


def _group(members: list[Request]) -> Group:
    best = max(most_telling(members), key=firmness)
    lasting = sum(map(is_lasting, members))
    return Group(
        founding_key(members),
        "preference",
        titled(RESTATED, best.clause),
        members,
        confidence=1.0 if lasting else 0.7,
        lesson=best.clause if firmness(best) == RULE and not best.has("question") else "",
        terms=[key for key in dict.fromkeys(best.keys) if sum(key in one.keys for one in members) > 1],
    )
