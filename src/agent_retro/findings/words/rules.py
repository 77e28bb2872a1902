"""Groups the rules that people state ("we use pnpm here") with the other times that they asked for the same.

Corrections that recur in much the same words are gathered in the same way.
"""

from __future__ import annotations

import collections
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from agent_retro.findings.words.groups import Group, founding_key, most_telling, occasions
from agent_retro.findings.words.lessons import plainest, unasked
from agent_retro.findings.words.quoting import RESTATED, titled
from agent_retro.findings.words.requests import Request
from agent_retro.findings.words.stance import RULE, firmness, is_lasting, standing
from agent_retro.signals.meaning import embed

SEEDS = 300
"""Requests are compared with this many rules at most, which keeps the cost in step with the history's size."""
RELATED = 0.3
"""Below this likeness of their vectors, shared words are a coincidence."""
SAME_MEANING = 0.7
"""From here two rules need no word in common; across scripts, from SAME_TRANSLATED."""
SAME_TRANSLATED = 0.52
SAME_WORDS = 0.6
"""The share of their key words, weighed by rarity, that a rule and a request must have in common."""
SAME_WORDS_IN_RULES = 0.45
RARE_USES = 8
"""A word used up to this often weighs 1."""
LEAST_SHARED = 0.8
MOST_KEYS = 12
_OWN_SCRIPT = ("ar", "bn", "el", "fa", "he", "hi", "ja", "ko", "ru", "th", "uk", "zh")
"""Their vectors lie further from English ones than those of the languages in Latin script do."""


def rule_groups(requests: Sequence[Request], claimed: set[Request]) -> Iterator[Group]:
    """Every member resembles the rule that the group grew from, so a chain of likenesses cannot drift."""
    asking = [one for one in requests if 0 < len(one.keys) <= MOST_KEYS and one.asks and not one.has("passing")]
    asking = [request for request in asking if request not in claimed]
    for members in _gathered(asking, [firmness(request) for request in asking], requests, claimed):
        if _is_stated(members):
            yield _group(members)


def correction_groups(requests: Sequence[Request], claimed: set[Request], *, small: bool) -> Iterator[Group]:
    """Objections and reminders ("did you also…?") that name no rule and still say the same.

    In a long history two objections may do so by chance.
    """
    pool = [one for one in requests if 1 < len(one.keys) <= MOST_KEYS and (one.has("remind") or one.objects)]
    pool = [request for request in pool if request not in claimed]
    for members in _gathered(pool, [1] * len(pool), requests, claimed):
        reminders = all(request.has("remind") for request in members)
        if len(occasions(members)) >= (2 if small or reminders else 3):
            lead = "People keep having to remind the agent" if reminders else "The same correction keeps coming back"
            best = plainest(members)
            yield Group(founding_key(members), "rework", titled(lead, best.clause), members, 0.8, unasked(best))


def _gathered(
    requests: Sequence[Request], firm: list[int], everything: Sequence[Request], claimed: set[Request]
) -> Iterator[list[Request]]:
    """Around each firm request in turn, those that stand on one side of its matter, if they span two occasions.

    Those that a later rule has overruled are added to `claimed`, so that they join no other group either.
    """
    if not any(firm):
        return
    pool = _Pool(requests, firm, _rarity(everything))
    taken: set[Request] = set()
    for index in pool.seeds():
        seed = requests[index]
        if seed in taken:
            continue
        matter = [one for one in pool.like(index) if one not in taken and not name_other_things(seed, one)]
        if len(matter) < 2:
            continue
        members = standing(matter, seed)
        if members and any(map(is_lasting, members)):
            began = min(request.message.time for request in members)
            overruled = [request for request in matter if request.message.time < began]
            claimed.update(overruled)
            taken.update(overruled)
        if len(occasions(members)) >= 2:
            taken.update(matter)
            yield members


class _Pool:
    """Requests, laid out so that one can be held against all the others at once."""

    def __init__(self, requests: Sequence[Request], firm: list[int], rarity: Mapping[str, float]) -> None:
        self._requests, self._rarity = requests, rarity
        self._vectors = embed([request.clause for request in requests])
        self._firmness = np.array(firm)
        self._sizes = np.array([len(set(request.keys)) for request in requests])
        self._weights = np.array([sum(rarity[key] for key in set(request.keys)) for request in requests])
        self._chooses = np.array([request.has("choose") for request in requests])
        self._scripts = np.array([one.language if one.language in _OWN_SCRIPT else "" for one in requests])
        self._holders: dict[str, list[int]] = collections.defaultdict(list)
        for index, request in enumerate(requests):
            for key in set(request.keys):
                self._holders[key].append(index)

    def seeds(self) -> list[int]:
        """The firmest first, and of those the oldest. Where there are too many, the latest are taken."""
        firm = self._firmness.tolist()
        kept = sorted(np.flatnonzero(self._firmness).tolist(), key=lambda index: (firm[index], index))[-SEEDS:]
        return sorted(kept, key=lambda index: (-firm[index], index))

    def like(self, seed: int) -> list[Request]:
        """Those on the same matter, whichever side they take."""
        likeness = self._vectors @ self._vectors[seed]
        shared = np.zeros(len(likeness))
        for key in set(self._requests[seed].keys):
            shared[self._holders[key]] += self._rarity[key]
        overlap = 2 * shared / (self._weights + self._weights[seed])
        fewest = np.minimum(self._sizes, self._sizes[seed])
        rules = self._firmness + self._firmness[seed] > RULE

        same_words = (shared >= LEAST_SHARED) & (overlap >= np.where(rules, SAME_WORDS_IN_RULES, SAME_WORDS))
        same_meaning = rules & (likeness >= SAME_MEANING) & (fewest > 1)
        same_choice = rules & self._chooses & self._chooses[seed] & (fewest <= 2) & (shared >= 1)
        foreign = (self._scripts != self._scripts[seed]) & (self._firmness > 0)
        translated = foreign & (likeness >= SAME_TRANSLATED - 0.1 * np.minimum(shared, 2))
        alike = (likeness >= RELATED) & (same_words | same_meaning | same_choice | translated)
        return [self._requests[index] for index in np.flatnonzero(alike).tolist()]


def _rarity(requests: Sequence[Request]) -> dict[str, float]:
    """A product's own nouns are in many sentences, and so say little of what one of them asks."""
    uses = collections.Counter(key for request in requests for key in request.keys)
    return {key: 1 / (1 + math.log(max(1, used / RARE_USES))) for key, used in uses.items()}


def name_other_things(one: Request, other: Request) -> bool:
    """The same sentence with another object, as in "use tabs" and "use spaces", asks for something else."""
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
        lesson=best.clause if firmness(best) and not best.has("question") else unasked(plainest(members)),
    )
