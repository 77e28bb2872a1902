"""Texts as vectors that lie close when the texts mean the same, in one language or across two.

The vectors are distilled from sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 (Apache-2.0); see
data/NOTICE. A text is the weighted sum of its word pieces, so order and negation hardly count: likeness suggests that
two texts belong together, and never proves it.
"""

from __future__ import annotations

import functools
import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agent_retro.base.errors import RetroError
from agent_retro.language import pieces
from agent_retro.language.tokens import letter_runs

FILE = os.path.join(pieces.DATA, "meaning.bin")
MAGIC = b"retro-meaning-1\n"
DIMENSIONS = 160
ROW = np.dtype([("weight", "<f2"), ("codes", "u1", DIMENSIONS // 2)])
"""A piece's weight in a sum, and its direction at four bits a dimension."""
LEVELS = np.array([0.128, 0.388, 0.657, 0.942, 1.256, 1.618, 2.069, 2.733], np.float32)
LEVELS = np.concatenate([-LEVELS[::-1], LEVELS]) / np.float32(DIMENSIONS**0.5)
"""What the sixteen codes stand for: the levels that lose least of a normal distribution."""
MAX_CHARACTERS = 2000
_AT_A_TIME = 500

Vectors = NDArray[np.float32]


def embed(texts: Sequence[str]) -> Vectors:
    """A unit vector for each text, from its first 2,000 characters; zeros for a text with no known word."""
    if len(texts) > _AT_A_TIME:
        return np.concatenate([embed(texts[start : start + _AT_A_TIME]) for start in range(0, len(texts), _AT_A_TIME)])
    listed = [[row for word in letter_runs(text[:MAX_CHARACTERS]) for row in pieces.rows(word)] for text in texts]
    used, places = np.unique(np.array([row for rows in listed for row in rows], np.intp), return_inverse=True)
    vectors = directions(used) * _table()["weight"][used, None].astype(np.float32)
    sums = np.zeros((len(texts), DIMENSIONS), np.float32)
    start = 0
    for number, rows in enumerate(listed):
        sums[number] = vectors[places[start : start + len(rows)]].sum(axis=0)
        start += len(rows)
    sums /= np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-9)
    return sums


def directions(rows: NDArray[np.intp]) -> Vectors:
    """The unweighted vectors of these pieces, of about unit length."""
    codes = _table()["codes"][rows]
    return np.concatenate([LEVELS[codes >> 4], LEVELS[codes & 15]], axis=1)


@functools.cache
def _table() -> NDArray[np.void]:
    with open(FILE, "rb") as file:
        whole = os.fstat(file.fileno()).st_size == len(MAGIC) + len(pieces.vocabulary()) * ROW.itemsize
        if not whole or file.read(len(MAGIC)) != MAGIC:
            raise RetroError(f"{FILE} is damaged, or belongs to another version. Install retro again.")
        return np.asarray(np.memmap(file, ROW, "r", len(MAGIC)))
