"""Print the tables of docs/accuracy.md.

usage: python -m training.evaluate [CORPUS KEY] [--encoder]

Every real message is scored by weights that were trained without its project. The model-written test set is scored by
the weights that ship. CORPUS and KEY are as for training.train; see training/README.md. Without them only
the model-written test set is scored.
"""

import argparse
import collections
import dataclasses
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from agent_retro.language.detection import NAMES
from agent_retro.signals.pushback.classifier import FAILURE, Classifier, Head, load_classifier
from agent_retro.signals.pushback.exchanges import Exchange
from agent_retro.signals.pushback.reactions import durable_offset, pushback_offset
from training import encoder
from training.examples import WRITTEN, Example, read_labelled, read_test_set, read_written, with_less_context
from training.fitting import Recipe
from training.recall import recall_table
from training.scoring import Flags, Outcome, interval, outcome_table, table
from training.train import (
    CORRECTION_KINDS,
    DURABLE,
    FAILURE_REPORT,
    PUSHBACK,
    Training,
    check_folders,
    correction_recipe,
)

Offset = Callable[[Exchange], float]

_KEYWORDS = re.compile(r"(?i)\b(no,|don't|wrong|revert|undo|instead|still|why did you|doesn't work|not what)")
_SITUATION_NAMES = ("Before the agent has replied", "As pasted text, without calls", "Pasted, and not yet answered")


def decide(training: Training, recipe: Recipe, offset: Offset) -> list[Outcome]:
    """For each situation. Neither the weights nor the threshold come from the message's own project."""
    scores = training.held_out(recipe)
    cuts = {project: training.thresholds(recipe, scores, without=project) for project in set(training.projects)}
    truth = np.array([bool(recipe.target(example)) for example in training.real])
    offsets = [offset(example.exchange) for example in training.real]
    return [
        Outcome(truth, row + offsets > [cuts[example.project][example.features.situation] for example in view])
        for row, view in zip(scores, training.views, strict=True)
    ]


def _by_language(training: Training, outcome: Outcome, scored: Flags) -> dict[str, Outcome]:
    languages = np.array([example.language for example in training.real])
    largest = collections.Counter(training.projects).most_common(1)[0][0]
    groups = {
        "All": scored,
        "Without the largest project": training.projects != largest,
        "English": languages == "en",
        "Outside English": languages != "en",
    }
    groups |= {NAMES.get(code, code): languages == code for code in sorted(set(languages) - {"en"})}
    return {name: outcome.among(scored & chosen) for name, chosen in groups.items()}


def _baselines(training: Training, whole: Outcome, scored: Flags) -> str:
    texts = [example.exchange.message.text[:400] for example in training.real]
    fixed = {block: PUSHBACK.named[block] for block in ("situation", WRITTEN)}
    uncued = {block: scale for block, scale in PUSHBACK.named.items() if "cue" not in block}
    recipes = {
        "Word pieces and their vectors alone": Recipe(PUSHBACK.target, fixed, {"message": PUSHBACK.pieces["message"]}),
        "Everything but the cue lists": dataclasses.replace(PUSHBACK, named=uncued),
        "Everything but the written text": dataclasses.replace(PUSHBACK, written_weight=1e-9),
    }
    outcomes = {
        "Calling every message pushback": Outcome(whole.truth, np.ones_like(whole.truth)),
        "Ten English keywords": Outcome(whole.truth, np.array([bool(_KEYWORDS.search(text)) for text in texts])),
        **{name: decide(training, recipe, pushback_offset)[0] for name, recipe in recipes.items()},
        "The detector": whole,
    }
    foreign = np.array([example.language != "en" for example in training.real])
    rows = (
        [name, f"{outcome.among(scored).f1:.2f}", f"{outcome.among(scored & foreign).f1:.2f}"]
        for name, outcome in outcomes.items()
    )
    return table("Method", ("F1", "Outside English"), rows)


def _kinds(training: Training) -> str:
    """The key only tells failure reports from corrections, so the finer kinds are scored on the written text."""
    broad: list[bool] = []
    for project in sorted(set(training.projects)):
        head = training.fit(FAILURE_REPORT, without=project)
        own = (example for example in training.real if example.kind and example.project == project)
        broad += [(head.score(example.features) > 0) == (example.kind == FAILURE) for example in own]
    fine: list[bool] = []
    design = training.design
    languages = np.array([example.language for example in design.examples])
    corrections = [example for example in design.examples if example.kind in CORRECTION_KINDS]
    for language in sorted({example.language for example in corrections}):
        heads = {kind: design.fit(correction_recipe(kind), languages != language) for kind in CORRECTION_KINDS}
        for example in (example for example in corrections if example.language == language):
            fine.append(max(heads, key=lambda kind: heads[kind].score(example.features)) == example.kind)
    named = {"Failure report or correction, projects left out": broad, "Which of six corrections, written text": fine}
    return table(
        "Kind",
        ("Messages", "Right"),
        ([name, str(len(outcome)), f"{np.mean(outcome):.2f}"] for name, outcome in named.items()),
    )


def outcome_of(head: Head, recipe: Recipe, examples: Sequence[Example]) -> Outcome:
    truth = np.array([bool(recipe.target(example)) for example in examples])
    return Outcome(truth, np.array([head.score(example.features) > 0 for example in examples]))


def multilingual_outcomes(classifier: Classifier) -> dict[str, Outcome]:
    cases = read_test_set()
    whole = outcome_of(classifier.pushback, PUSHBACK, cases)
    alone = [with_less_context(case, answered=False, has_calls=False) for case in cases]
    languages = np.array([case.language for case in cases])
    return {
        "Pushback, all languages": whole,
        "Calling every message pushback": Outcome(whole.truth, np.ones_like(whole.truth)),
        "Pushback, without the reply or the interrupt": outcome_of(classifier.pushback, PUSHBACK, alone),
        "Durable, all languages": outcome_of(classifier.durable, DURABLE, cases),
    } | {NAMES[code]: whole.among(languages == code) for code in sorted(set(languages), key=NAMES.__getitem__)}


def _with_encoder(real: list[Example], built_in: Outcome, scored: Flags) -> str:
    training = Training(real, read_written(), encoder.add_encoder)
    recipe = dataclasses.replace(PUSHBACK, named=PUSHBACK.named | {encoder.BLOCK: encoder.SCALE})
    enriched = decide(training, recipe, pushback_offset)[0]
    foreign = np.array([example.language != "en" for example in real])
    rows = []
    for name, chosen in (("All", scored), ("Outside English", scored & foreign)):
        without, with_it = built_in.among(chosen), enriched.among(chosen)
        rows.append(
            [name, f"{without.f1:.3f}", f"{with_it.f1:.3f}", interval(with_it.resampled() - without.resampled())]
        )
    return table("F1", ("Built in", "With the encoder too", "95% interval of the gain"), rows)


def tables(corpus: Path, key: Path, *, with_encoder: bool = False) -> Iterator[str]:
    real, unread = read_labelled(corpus, key)
    yield f"retro read {len(real):,} of {len(real) + len(unread):,} labelled messages. Only those are scored.\n"
    training = Training(real, read_written())
    scored = np.array([example.pushback is not None for example in real])
    whole, *lessened = decide(training, PUSHBACK, pushback_offset)
    situations = {name: variant.among(scored) for name, variant in zip(_SITUATION_NAMES, lessened, strict=True)}
    yield outcome_table("Pushback", _by_language(training, whole, scored) | situations)
    durable = decide(training, DURABLE, durable_offset)[0]
    yield outcome_table("Durable", _by_language(training, durable, np.ones_like(scored)))
    yield _baselines(training, whole, scored)
    yield _kinds(training)
    yield outcome_table("Model-written", multilingual_outcomes(load_classifier()))
    yield recall_table(corpus, key)
    if with_encoder:
        yield _with_encoder(real, whole, scored)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, nargs="?")
    parser.add_argument("key", type=Path, nargs="?")
    parser.add_argument("--encoder", action="store_true", help="also try a sentence encoder; needs torch, transformers")
    options = parser.parse_args(arguments)
    if options.corpus is None:
        print(outcome_table("Model-written", multilingual_outcomes(load_classifier())))
        return
    check_folders(parser, options.corpus, options.key)
    for text in tables(options.corpus, options.key, with_encoder=options.encoder):
        print(text, flush=True)


if __name__ == "__main__":
    main()
