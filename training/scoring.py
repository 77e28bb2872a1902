"""Decisions against labels, and tables of them in Markdown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]

_RESAMPLES = 1000
HEADINGS = ("Messages", "Positive", "Precision", "Recall", "F1", "95% interval")


@dataclass(frozen=True)
class Outcome:
    """For each message, what the label says and what the detector said."""

    truth: Flags
    said: Flags

    def among(self, chosen: Flags) -> "Outcome":
        return Outcome(self.truth[chosen], self.said[chosen])

    @property
    def f1(self) -> float:
        return float(2 * (self.truth & self.said).sum() / max(1, self.truth.sum() + self.said.sum()))

    def resampled(self) -> NDArray[np.float64]:
        """F1 on messages drawn with replacement. Outcomes of one length get the same draws, so they can be compared."""
        draws = np.random.default_rng(0).integers(len(self.truth), size=(_RESAMPLES, len(self.truth)))
        return np.array([Outcome(self.truth[drawn], self.said[drawn]).f1 for drawn in draws])

    def cells(self) -> list[str]:
        """Under HEADINGS."""
        hits, positive = int((self.truth & self.said).sum()), int(self.truth.sum())
        figures = (hits / max(1, self.said.sum()), hits / max(1, positive), self.f1)
        counts = [f"{len(self.truth):,}", f"{positive:,}"]
        return [*counts, *(f"{figure:.2f}" for figure in figures), interval(self.resampled())]


def interval(samples: NDArray[np.float64]) -> str:
    low, high = np.percentile(samples, [2.5, 97.5])
    return f"{low:.2f} to {high:.2f}"


def table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [(title, *headings), ["---"] * (len(headings) + 1), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def outcome_table(title: str, outcomes: dict[str, Outcome]) -> str:
    return table(
        title, HEADINGS, ([name, *outcome.cells()] for name, outcome in outcomes.items() if len(outcome.truth))
    )
