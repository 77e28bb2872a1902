"""Train the pushback detector, and write its weights into the package.

usage: python -m training.train CORPUS KEY [--out FILE]

CORPUS has a folder of transcripts for each project, and KEY holds messages.tsv; see training/README.md.
"""

import argparse
import typing
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
import numpy as np

from agent_retro.signals.pushback import WEIGHTS, Kind, classifier
from agent_retro.signals.pushback.classifier import FAILURE, Classifier, Head
from agent_retro.signals.pushback.features import situation
from training.examples import CORRECTION, WRITTEN, Example, read_labelled, read_written, with_less_context
from training.fitting import Design, Numbers, Recipe, best_threshold

_OFFSETS = {"situation": 5.0, WRITTEN: 5.0}
_WORDING = {"cue": 1.0, "cue in few words": 1.0, "first cue": 1.0, "shape": 0.7}
_CONTEXT = {"lead-up": 1.5, "response": 1.3, "reply cue": 0.8, "reply's first cue": 0.8}

PUSHBACK = Recipe(
    lambda example: example.pushback,
    _WORDING | _CONTEXT | _OFFSETS,
    {"message": (3.5, 1.0), "reply": (3.0, 1.2)},
    written_weight=0.8,
)
DURABLE = Recipe(
    lambda example: example.durable,
    {"cue": 1.5, "cue in few words": 1.5, "first cue": 1.0, "shape": 2.0}
    | {"lead-up": 0.5, "response": 1.5, "reply cue": 0.4, "reply's first cue": 0.4}
    | _OFFSETS,
    {"message": (2.0, 1.5)},
    expected={"henceforth": 2.5, "speak": 2.5, "command_always": 2.0}
    | dict.fromkeys(("every", "remember", "custom", "prefer"), 1.0),
    written_weight=0.3,
    freedom=0.06,
)
FAILURE_REPORT = Recipe(
    lambda example: example.kind == FAILURE if example.kind else None, _WORDING | _CONTEXT | _OFFSETS, freedom=0.2
)
CORRECTION_KINDS = [kind for kind in typing.get_args(Kind) if kind not in ("", FAILURE)]

SITUATIONS = [(True, True), (False, True), (True, False), (False, False)]
"""Whether the agent has replied, and whether tool calls are on record. The first is the message as it was."""
_LESS_CONTEXT_WEIGHT = 0.15


def correction_recipe(kind: str) -> Recipe:
    return Recipe(
        lambda example: None if example.kind in ("", CORRECTION, FAILURE) else example.kind == kind,
        _WORDING,
        freedom=0.5,
    )


class Training:
    """Real messages in every situation, and the written text."""

    def __init__(
        self, real: Sequence[Example], written: Sequence[Example], enrich: Callable[[list[Example]], None] | None = None
    ) -> None:
        """`enrich` may add features to the examples, to try whether they help."""
        self.real = real
        self.views = [list(real)] + [
            [with_less_context(example, answered=answered, has_calls=has_calls) for example in real]
            for answered, has_calls in SITUATIONS[1:]
        ]
        lessened = [example for view in self.views[1:] for example in view]
        weights = [1.0] * len(real) + [1.0] * len(written) + [_LESS_CONTEXT_WEIGHT] * len(lessened)
        examples = [*real, *written, *lessened]
        if enrich:
            enrich(examples)
        self.design = Design(examples, weights)
        self.projects = np.array([example.project for example in real])

    def fit(self, recipe: Recipe, without: str = "") -> Head:
        return self.design.fit(recipe, self.design.projects != without)

    def held_out(self, recipe: Recipe) -> Numbers:
        """For each situation, each real message's score from a head that has seen nothing of its project."""
        scores = np.zeros((len(self.views), len(self.real)))
        for project in sorted(set(self.projects)):
            head = self.fit(recipe, without=project)
            for row in np.flatnonzero(self.projects == project):
                scores[:, row] = [head.score(view[row].features) for view in self.views]
        return scores

    def thresholds(self, recipe: Recipe, scores: Numbers, without: str = "") -> dict[str, float]:
        """By situation, from held-out scores."""
        rows = [
            row
            for row, example in enumerate(self.real)
            if recipe.target(example) is not None and example.project != without
        ]
        target = np.array([recipe.target(self.real[row]) for row in rows])
        return {
            situation(answered=answered, has_calls=has_calls): best_threshold(scores[view, rows], target)
            for view, (answered, has_calls) in enumerate(SITUATIONS)
        }

    def classifier(self) -> Classifier:
        pushback, durable = (
            msgspec.structs.replace(self.fit(recipe), thresholds=self.thresholds(recipe, self.held_out(recipe)))
            for recipe in (PUSHBACK, DURABLE)
        )
        kinds = {kind: self.fit(correction_recipe(kind)) for kind in CORRECTION_KINDS}
        return Classifier(classifier.FORMAT_VERSION, pushback, durable, kinds | {FAILURE: self.fit(FAILURE_REPORT)})


def check_folders(parser: argparse.ArgumentParser, corpus: Path, key: Path | None) -> None:
    if not corpus.is_dir():
        parser.error(f"CORPUS must be a folder, and {corpus} is not")
    if key is None or not (key / "messages.tsv").is_file():
        parser.error("KEY must be a folder that holds messages.tsv; training/README.md describes it")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("key", type=Path)
    parser.add_argument("--out", type=Path, default=Path(WEIGHTS))
    options = parser.parse_args(arguments)
    check_folders(parser, options.corpus, options.key)
    real, unread = read_labelled(options.corpus, options.key)
    if len({example.project for example in real}) < 2:
        parser.error("the key must label messages of at least two projects, so that one can be left out")
    options.out.write_bytes(msgspec.json.encode(Training(real, read_written()).classifier()) + b"\n")
    print(f"Wrote {options.out} from {len(real):,} labelled messages; {len(unread):,} more were not found.")


if __name__ == "__main__":
    main()
