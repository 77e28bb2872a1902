"""The trained weights, and the scores that they give. `python -m training.train` writes them.

Every model is linear. What it learned about the word vectors is already multiplied out into one number a piece, so
scoring needs neither the vectors nor numpy.
"""

from __future__ import annotations

import functools
import itertools
import math
import operator

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.language import pieces
from agent_retro.signals.pushback import WEIGHTS
from agent_retro.signals.pushback.features import Features

FORMAT_VERSION = 1
FAILURE = "failure report"


class PieceWeights(msgspec.Struct):
    unit: float
    steps: bytes
    """A signed byte for each row of the vocabulary, in units."""


class Head(msgspec.Struct):
    """The answer to one question."""

    bias: float
    named: dict[str, dict[str, float]]
    pieces: dict[str, PieceWeights] = {}
    thresholds: dict[str, float] = {}
    """By situation."""

    def score(self, features: Features) -> float:
        """In log odds, and positive where the answer is yes."""
        total = self.bias - self.thresholds.get(features.situation, 0.0)
        for block, values in features.named.items():
            if values and (weights := self.named.get(block)):
                total += sum(map(operator.mul, map(weights.get, values, itertools.repeat(0.0)), values.values()))
        for part, table in self.pieces.items():
            if rows := features.pieces[part]:
                steps = memoryview(table.steps).cast("b")
                total += table.unit * sum(map(steps.__getitem__, rows)) / math.sqrt(len(rows))
        return total


class Classifier(msgspec.Struct):
    version: int
    pushback: Head
    durable: Head
    kinds: dict[str, Head]
    """A failure report against any correction, and each kind of correction against the others."""

    def kind(self, features: Features) -> str:
        if self.kinds[FAILURE].score(features) > 0:
            return FAILURE
        return max((kind for kind in self.kinds if kind != FAILURE), key=lambda kind: self.kinds[kind].score(features))


@functools.cache
def load_classifier(path: str = WEIGHTS) -> Classifier:
    try:
        with open(path, "rb") as file:
            classifier = msgspec.json.decode(file.read(), type=Classifier)
    except (OSError, ValueError) as error:
        raise RetroError(f"{path} cannot be read ({error}). Install retro again.") from error
    tables = [table for head in (classifier.pushback, classifier.durable) for table in head.pieces.values()]
    if classifier.version != FORMAT_VERSION or any(len(table.steps) != len(pieces.vocabulary()) for table in tables):
        raise RetroError(f"{path} belongs to another version. Install retro again.")
    return classifier
