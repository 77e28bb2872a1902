"""A message as clauses, each with its key words and concepts."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from agent_retro.signals import pieces
from agent_retro.signals.language import identify
from agent_retro.signals.words.lexicon import Concepts, lexicon
from agent_retro.signals.words.speech import own_sentences

# "Use this, not that" stays whole, and so does "label: value".
_CLAUSE_END = re.compile(
    r":(?= \S+ \S+ \S)|[,;](?! (?:not|never|instead of|rather than) \S+(?: \S+)?$)(?:\s+|$)"
    r"|[，；、]|\s(?:[-–—]{1,3}|->|then|but)\s|\s\("
)


class Clause(NamedTuple):
    sentence: str
    text: str
    language: str
    keys: tuple[str, ...]
    concepts: Concepts


def clauses_of(text: str, usual_language: str = "en") -> Iterator[Clause]:
    """Those that the writer typed, and that hold more than punctuation."""
    language = identify(pieces.words(pieces.fold(text[:300])), usual_language)
    known = lexicon(language)
    for sentence in own_sentences(text):
        for clause in _CLAUSE_END.split(sentence):
            words = known.words(clause)
            concepts = known.concepts(words)
            if clause.rstrip().endswith(("?", "？")):
                concepts["question"] = [len(words)]
            if (keys := tuple(known.keys(words))) or concepts:
                yield Clause(sentence, clause.strip(), language, keys, concepts)
