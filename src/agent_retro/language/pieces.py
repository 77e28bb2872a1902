"""Cuts words into the pieces that the shipped vectors and weights are listed by."""

from __future__ import annotations

import functools
import itertools
import os
from collections.abc import Container, Iterable, Iterator

from agent_retro.base.text import lazy_pattern
from agent_retro.language.tokens import UNSPACED

DATA = os.path.join(os.path.dirname(__file__), "data")
START = "▁"
"""Marks a piece that begins a word, in scripts that put spaces between words."""
LONGEST = 16

_UNSPACED = lazy_pattern(f"[{UNSPACED}]")


@functools.cache
def vocabulary() -> dict[str, int]:
    """Each piece's row."""
    with open(os.path.join(DATA, "pieces.txt"), encoding="utf-8") as file:
        listed = file.read().split()
    return dict(zip(listed, range(len(listed)), strict=True))


def cut(word: str, known: Container[str]) -> Iterator[str]:
    """The word's pieces, each the longest that fits. A character that no piece holds is passed over."""
    rest = word if _UNSPACED.match(word) else START + word
    start = 0
    while start < len(rest):
        for end in range(min(len(rest), start + LONGEST), start, -1):
            if rest[start:end] in known:
                yield rest[start:end]
                break
        start = end


@functools.lru_cache(maxsize=50_000)
def rows(word: str) -> tuple[int, ...]:
    known = vocabulary()
    if START + word in known:
        return (known[START + word],)
    if not word[:1].isalpha():
        return ()
    return tuple([known[piece] for piece in cut(word, known)])


def all_rows(words: Iterable[str]) -> list[int]:
    return list(itertools.chain.from_iterable(map(rows, words)))
