"""Groups short texts that say much the same, where there is no model to read them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from agent_retro.language.wording import forbidden_words, key_words, opposed

ALIKE = 0.62
_SURELY_ALIKE = 0.8
"""Below this likeness of meaning, two texts must also share a key word."""
_TRANSLATED = 0.65
"""The same, for texts in two scripts, whose vectors lie further apart."""
_ROWS_AT_A_TIME = 256


def cluster(texts: Sequence[str], alike: float = ALIKE) -> list[list[int]]:
    """The places of the texts, in groups of two or more: the largest first, and in each the most typical text first.

    Every member is like that first one, so no chain of small steps joins two subjects. A text is in at most one
    group, and never with its opposite.
    """
    from agent_retro.language.meaning import embed

    vectors = embed(texts)
    neighbours: list[Any] = []  # rows of flags: as lists, 6,000 texts that are all alike would take 1.4 GB
    weights: list[float] = []
    for start in range(0, len(texts), _ROWS_AT_A_TIME):
        likeness = vectors[start : start + _ROWS_AT_A_TIME] @ vectors.T
        near = likeness >= alike
        neighbours += list(near)
        weights += (likeness * near).sum(axis=1).round(3).tolist()
    groups: list[list[int]] = []
    taken: set[int] = set()
    for centre in sorted(range(len(texts)), key=lambda place: -weights[place]):
        if centre in taken:
            continue
        free = (other for other in neighbours[centre].nonzero()[0].tolist() if other != centre and other not in taken)
        if members := [at for at in free if _agree(texts[centre], texts[at], float(vectors[centre] @ vectors[at]))]:
            groups.append([centre, *members])
            taken.update(groups[-1])
    return sorted(groups, key=lambda group: -len(group))


def _agree(first: str, second: str, likeness: float) -> bool:
    translated = first.isascii() != second.isascii() and likeness >= _TRANSLATED
    if likeness < _SURELY_ALIKE and not translated and key_words(first).isdisjoint(key_words(second)):
        return False
    return not (opposed(first, second) and forbidden_words(first).isdisjoint(forbidden_words(second)))
