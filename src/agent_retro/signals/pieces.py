"""Cuts text in any script into the word pieces that the shipped vectors and weights are listed by."""

from __future__ import annotations

import functools
import itertools
import os
import re
import unicodedata
from collections.abc import Container, Iterable, Iterator

DATA = os.path.join(os.path.dirname(__file__), "data")
START = "▁"
"""Marks a piece that begins a word, in scripts that put spaces between words."""
LONGEST = 16

# Thai, kana and Han. Pieces are found anywhere in a run of these.
UNSPACED = "\u0e00-\u0e7f\u3005\u3040-\u30ff\u3400-\u9fff"
# Python's \w leaves out the vowel signs of the Indic scripts.
LETTERS = rf"[{UNSPACED}]+|(?:[^\W\d_{UNSPACED}]|[\u0900-\u0963\u0980-\u0dff])+"
_WORD = re.compile(rf"{LETTERS}|[?!]")
_ASCII_WORD = re.compile(r"[a-z]+|[?!]")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]").match


def fold(text: str) -> str:
    """Lower case, with one spelling for full-width letters, composed accents and the apostrophe."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).replace("İ", "i").lower().replace("’", "'")


def words(folded: str) -> list[str]:
    """Runs of letters, and question and exclamation marks."""
    return (_ASCII_WORD if folded.isascii() else _WORD).findall(folded)


@functools.cache
def vocabulary() -> dict[str, int]:
    """Each piece's row."""
    with open(os.path.join(DATA, "pieces.txt"), encoding="utf-8") as file:
        listed = file.read().split()
    return dict(zip(listed, range(len(listed)), strict=True))


def cut(word: str, known: Container[str]) -> Iterator[str]:
    """The word's pieces, each the longest that fits. A character that no piece holds is passed over."""
    rest = word if _IS_UNSPACED(word) else START + word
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
