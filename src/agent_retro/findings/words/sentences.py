"""The sentences that people typed, and the finding that several of them make."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from agent_retro.agents.model import Session, Step
from agent_retro.base.text import one_line
from agent_retro.findings.hits import Hit, assemble, machine_of
from agent_retro.findings.model import Evidence, Finding, Kind, Occurrence, Wish
from agent_retro.language.speech import own_sentences
from agent_retro.language.wording import key_words, subject_words
from agent_retro.signals.pushback import Reaction, cues, prose

MAX_SENTENCES = 6000
"""The latest so many are compared, each with every other."""
_SENTENCES_A_MESSAGE = 10
_MAX_CHARACTERS = 220
_TITLE_CHARACTERS = 80
_TRIGGER_SENTENCES = 5
_SCRIPTED_CHARACTERS, _SCRIPTED_A_DAY = 80, 6
_LINK = re.compile(r"https?://\S+", re.A)
_PRIVATE = re.compile(r"\w[/\\@]|[@~]|/\w+/|\d{3}|REDACTED")


@dataclass(slots=True, eq=False)
class Sentence:
    session: Session
    step: Step
    reaction: Reaction
    quote: str
    """Word for word."""
    text: str
    """Without its links."""
    words: frozenset[str]
    """What it is about."""

    def cues(self, part: str = "") -> set[str]:
        """The pushback detector's names for the phrases in it, or in a part of it."""
        return set().union(*cues.find(prose.tokens(part or self.text), self.reaction.language or "en", "message"))

    @property
    def time(self) -> float:
        return self.step.time or self.session.started

    @property
    def person(self) -> str:
        return machine_of(self.session)


def list_sentences(said: Sequence[tuple[Session, Step]], judged: Sequence[tuple[Session, Reaction]]) -> list[Sentence]:
    """Oldest first. Rewound prompts are left out, and an interview's answers, which also stand in its session."""
    reactions = {(session.id, reaction.step): reaction for session, reaction in judged}
    messages = [pair for pair in said if pair[0].attended and pair[0].agent != "interview"]
    scripted = set(_scripted_sessions(messages))
    sentences = []
    for session, step in messages:
        if step.abandoned or session.id in scripted:
            continue
        reaction = reactions.get((session.id, step.number)) or Reaction(step.number, step.time)
        typed = step.text.partition(" ")[2] if step.tag == "command" else step.text
        for quote in own_sentences(typed)[:_SENTENCES_A_MESSAGE]:
            text = _LINK.sub("…", quote)
            if len(text) <= _MAX_CHARACTERS and (words := subject_words(text)):
                sentences.append(Sentence(session, step, reaction, quote, text, words))
    return sorted(sentences, key=lambda sentence: sentence.time)[-MAX_SENTENCES:]


def sessions_of(sentences: Iterable[Sentence]) -> set[str]:
    return {sentence.session.id for sentence in sentences}


def quoted(text: str) -> str:
    return f"“{one_line(text.rstrip('.。'), _TITLE_CHARACTERS)}”"


def finding_of(kind: Kind, title: str, sentences: Sequence[Sentence], confidence: float, **fields: Any) -> Finding:
    """The first sentence stands for all. The id comes from the oldest, which later ones cannot change."""
    best, oldest = sentences[0], min(sentences, key=lambda sentence: sentence.time)
    hits = [
        Hit(
            Occurrence(sentence.session.id, sentence.step.number, sentence.time),
            Evidence(sentence.session.id, sentence.step.number, sentence.quote, sentence.time, "person"),
            merit=-place,
        )
        for place, sentence in enumerate(sentences)
    ]
    # A trigger can reach a team's file, so it holds no path, name or number.
    like = list(dict.fromkeys(sentence.text for sentence in sentences if not _PRIVATE.search(sentence.quote)))
    return assemble(
        kind,
        " ".join(sorted(key_words(oldest.text))),
        title,
        hits,
        confidence,
        detail=Wish(best.text),
        trigger={"like": like[:_TRIGGER_SENTENCES]} if like else None,
        **fields,
    )


def _scripted_sessions(messages: Sequence[tuple[Session, Step]]) -> Iterator[str]:
    """A script that starts the agent in a terminal leaves prompts that look typed.

    They are long, begin alike, are all that their session holds, and come many a day.
    """
    batches: dict[str, list[Session]] = collections.defaultdict(list)
    for session, step in messages:
        if session.messages == 1 and len(step.text) >= _SCRIPTED_CHARACTERS:
            batches[re.sub(r"\d+", "", step.text[:40])[:16]].append(session)
    for batch in batches.values():
        if len(batch) >= _SCRIPTED_A_DAY * len({session.started // 86400 for session in batch}):
            yield from (session.id for session in batch)
