"""Logistic regression from examples to the heads of the classifier."""

import collections
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from agent_retro.language import meaning, pieces
from agent_retro.signals.pushback.classifier import Head, PieceWeights
from training.examples import WRITTEN, Example

Numbers = NDArray[np.float64]

_PRIOR_COUNT = 3
_NEGLIGIBLE = 0.01


@dataclass(frozen=True)
class Recipe:
    """How one head is fitted. A block with a larger scale is held back less; one that is not named is not used."""

    target: Callable[[Example], bool | None]
    named: dict[str, float]
    pieces: dict[str, tuple[float, float]] = field(default_factory=dict)
    """For the message and the reply: the scale of each piece's own weight, and that of its vector."""
    expected: dict[str, float] = field(default_factory=dict)
    """The weight that a group of cues has before any example is seen. Few examples move it little."""
    written_weight: float = 1.0
    freedom: float = 0.1
    """The inverse of the L2 penalty."""


class Design:
    """The examples as matrices, built once for all folds."""

    def __init__(self, examples: Sequence[Example], weights: Sequence[float]) -> None:
        self.examples = examples
        self.weights = np.array(weights)
        self.projects = np.array([example.project for example in examples])
        columns: dict[tuple[str, str], int] = collections.defaultdict(lambda: len(columns))
        named = [
            [
                (columns[block, name], value)
                for block, values in example.features.named.items()
                for name, value in sorted(values.items())
                if value
            ]
            for example in examples
        ]
        self.names = list(columns)
        self.named = _matrix(named, len(columns))
        self.pieces = {}
        for part in ("message", "reply"):
            listed = (example.features.pieces[part] for example in examples)
            cells = [[(row, 1 / math.sqrt(len(rows))) for row in rows] for rows in listed]
            self.pieces[part] = _matrix(cells, len(pieces.vocabulary()))
        self.directions = meaning.directions(np.arange(len(pieces.vocabulary())))
        self.vectors = {part: matrix @ self.directions for part, matrix in self.pieces.items()}

    def fit(self, recipe: Recipe, chosen: NDArray[np.bool_]) -> Head:
        """A head that has seen only the chosen examples."""
        answers = [recipe.target(example) for example in self.examples]
        rows = np.flatnonzero(chosen & np.array([answer is not None for answer in answers]))
        target = np.array([bool(answers[row]) for row in rows])
        weights = self.weights[rows] * np.where(self.projects[rows] == WRITTEN, recipe.written_weight, 1)

        named = self.named[rows]
        scale = np.array([recipe.named.get(block, 0.0) for block, _ in self.names])
        scale *= _contrast(named, target, weights)
        scales = [scale]
        blocks = [named]
        for part, (own, vector) in recipe.pieces.items():
            blocks += [self.pieces[part][rows], self.vectors[part][rows]]
            scales += [own * self._is_general(blocks[-2], rows), np.full(meaning.DIMENSIONS, vector)]
        expected = np.array(
            [recipe.expected.get(name, 0.0) * (block == "cue in few words") for block, name in self.names]
        )
        bias, (by_name, *by_piece) = _regress(blocks, scales, named @ expected, target, weights * recipe.freedom)
        by_name += expected

        head = Head(round(bias, 3), {})
        for (block, name), weight in sorted(zip(self.names, by_name.tolist(), strict=True)):
            if abs(weight) > _NEGLIGIBLE and block != WRITTEN:
                head.named.setdefault(block, {})[name] = round(weight, 3)
        for part, own_weights, axis in zip(recipe.pieces, by_piece[::2], by_piece[1::2], strict=True):
            table = own_weights + self.directions @ axis.astype(np.float32)
            unit = float(f"{np.abs(table).max() / 126:.3g}")
            head.pieces[part] = PieceWeights(unit, np.round(table / unit).astype(np.int8).tobytes())
        return head

    def _is_general(self, matrix: sparse.csr_array, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
        """Words that only one project uses get no weight: they would not carry over, and they are not ours to ship."""
        sources = np.zeros(matrix.shape[1])
        for project in set(self.projects[rows]):
            sources[np.unique(matrix[self.projects[rows] == project].indices)] += 2 if project == WRITTEN else 1
        return sources >= 2


def _matrix(cells: list[list[tuple[int, float]]], width: int) -> sparse.csr_array:
    rows = [row for row, listed in enumerate(cells) for _ in listed]
    columns, values = zip(*(cell for listed in cells for cell in listed), strict=True)
    return sparse.csr_array((np.array(values, float), (rows, columns)), shape=(len(cells), width))


def _contrast(matrix: sparse.csr_array, target: NDArray[np.bool_], weights: Numbers) -> Numbers:
    """Larger for a feature that occurs mostly in one class (Wang and Manning, "Baselines and bigrams", 2012)."""
    present = (matrix != 0).T
    yes, no = present @ (weights * target), present @ (weights * ~target)
    rate = yes.sum() / (yes.sum() + no.sum())
    odds = (yes + _PRIOR_COUNT * rate) / (no + _PRIOR_COUNT * (1 - rate)) * (1 - rate) / rate
    return np.asarray(0.3 + 0.8 * np.abs(np.log(odds)))


def _regress(
    blocks: list[sparse.csr_array], scales: list[Numbers], offset: Numbers, target: NDArray[np.bool_], weights: Numbers
) -> tuple[float, list[Numbers]]:
    """The bias, and the weights of each block's columns. `offset` is added to each example's log odds."""
    used = [np.flatnonzero(scale) for scale in scales]
    kept = [block[:, columns] for block, columns in zip(blocks, used, strict=True)]
    scale = np.concatenate([scale[columns] for scale, columns in zip(scales, used, strict=True)])
    edges = np.cumsum([len(columns) for columns in used])[:-1]

    def loss(point: Numbers) -> tuple[float, Numbers]:
        bias, free = point[0], point[1:]
        odds = (
            offset + bias + sum(block @ part for block, part in zip(kept, np.split(free * scale, edges), strict=True))
        )
        error = weights * (special.expit(odds) - target)
        slope = np.concatenate([block.T @ error for block in kept]) * scale + free
        return weights @ (np.logaddexp(0, odds) - target * odds) + free @ free / 2, np.append(error.sum(), slope)

    point = optimize.minimize(loss, np.zeros(len(scale) + 1), jac=True, method="L-BFGS-B", options={"ftol": 1e-7}).x
    fitted = [np.zeros(len(scale)) for scale in scales]
    for whole, columns, part in zip(fitted, used, np.split(point[1:] * scale, edges), strict=True):
        whole[columns] = part
    return float(point[0]), fitted


def best_threshold(scores: Numbers, target: NDArray[np.bool_]) -> float:
    """The cut with the best F1. Each decision is blurred a little, so that the luck of a few examples cannot set it."""
    cuts = np.arange(-4, 2, 0.05)
    said = special.expit((scores[None, :] - cuts[:, None]) / 0.15)
    return round(float(cuts[np.argmax(said @ target / (said.sum(axis=1) + target.sum() + 1e-9))]), 2)
