"""What people asked for, a clause at a time."""

from __future__ import annotations

import collections
import functools
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field

from agent_retro.base.paths import portable
from agent_retro.signals.pushback import Reaction
from agent_retro.signals.words.lexicon import Concepts, has_word_list
from agent_retro.signals.words.utterances import Utterance, Work, read_message
from agent_retro.transcripts.model import Session, Step

SHORT_CHARACTERS = 40
"""A longer message that comes twice in a session was sent again, and not asked again."""
SCRIPTED_CHARACTERS = 80
SCRIPTED_A_DAY = 6
_ASKING = frozenset({"wish", "rule", "ban", "custom", "choose"})
_HOME = re.compile(r"(?:[A-Za-z]:)?/(?:Users|home)/([^/]+)")


@dataclass(slots=True, eq=False)
class Message:
    session: Session
    step: Step
    reaction: Reaction
    opening: bool
    """Nobody wrote before it in its session."""
    work: Work = ""
    review: str = ""
    requests: list[Request] = field(default_factory=list)
    belied: tuple[str, ...] = ()
    """The themes of which the agent's next calls show nothing."""

    @property
    def time(self) -> float:
        return self.step.time or self.session.started

    @property
    def person(self) -> str:
        """Who wrote it, as far as the bundle or the home folder tells."""
        home = _HOME.match(portable(self.session.cwd))
        return self.session.author or (home[1] if home else "")


@dataclass(slots=True, eq=False)
class Request:
    """One clause of a message."""

    message: Message
    sentence: str
    """The sentence that holds it, word for word."""
    clause: str
    language: str = ""
    keys: tuple[str, ...] = ()
    concepts: Concepts = field(default_factory=dict)
    themes: tuple[str, ...] = ()
    asks: bool = field(init=False)
    """Whether it is an order, a wish or a rule. Without a word list any clause may be."""

    def __post_init__(self) -> None:
        self.asks = not _ASKING.isdisjoint(self.concepts) or self.durable or not has_word_list(self.language)

    @property
    def said(self) -> tuple[Message, str]:
        """The same for all clauses of one sentence."""
        return self.message, self.sentence

    @property
    def durable(self) -> bool:
        """The detector judges a whole message, so in a long one it says little of this clause."""
        return self.message.reaction.durable and self._fills_message

    @property
    def objects(self) -> bool:
        """Whether it is most of a message that corrects the agent."""
        reaction = self.message.reaction
        return reaction.pushback and reaction.kind != "failure report" and self._fills_message

    @property
    def _fills_message(self) -> bool:
        return len(self.sentence) * 2 >= len(self.message.step.text)

    def has(self, *concepts: str) -> bool:
        return not self.concepts.keys().isdisjoint(concepts)


def list_messages(
    steps: Iterable[tuple[Session, Step]],
    reactions: Iterable[tuple[Session, Reaction]],
    utterances: Iterable[tuple[Session, Utterance]],
) -> list[Message]:
    """Those that can be evidence, oldest first. A prompt that was rewound, or sent twice, is no repeated request."""
    by_step = {(session.id, reaction.step): reaction for session, reaction in reactions}
    read = {(session.id, utterance.step): _compact(utterance) for session, utterance in utterances}
    messages: list[Message] = []
    said: dict[str, set[str]] = {}
    for session, step in steps:
        # An interview's answers also stand in the session that asked for them.
        if not session.attended or session.agent == "interview" or step.abandoned:
            continue
        earlier = said.setdefault(session.id, set())
        if step.text in earlier and len(step.text) > SHORT_CHARACTERS:
            continue
        if step.tag == "queued" and messages and messages[-1].step.text == step.text:
            continue
        reaction = by_step.get((session.id, step.number)) or Reaction(step.number, step.time)
        messages.append(_message(session, step, reaction, read.get((session.id, step.number)), opening=not earlier))
        earlier.add(step.text)
    return sorted(_without_scripted(messages), key=lambda message: message.time)


def _compact(utterance: Utterance) -> Utterance:
    """A long history repeats its words a great deal, and most of a run's memory would go to the copies."""
    sentences: dict[str, str] = {}
    for phrase in utterance.phrases:
        phrase.sentence = sentences.setdefault(phrase.sentence, phrase.sentence)
        phrase.text = sentences.get(phrase.text, phrase.text)
        phrase.language, phrase.keys = sys.intern(phrase.language), tuple(map(sys.intern, phrase.keys))
        phrase.concepts = {sys.intern(name): _shared(*places) for name, places in phrase.concepts.items()}
    return utterance


@functools.cache
def _shared(*places: int) -> list[int]:
    return list(places)


def _without_scripted(messages: list[Message]) -> list[Message]:
    """A script that starts the agent in a terminal leaves prompts that look typed.

    They are long, begin alike, are all that their session holds, and come many a day.
    """
    batches: dict[str, list[Message]] = collections.defaultdict(list)
    written = collections.Counter(message.session.id for message in messages)
    for message in messages:
        if written[message.session.id] == 1 and len(message.step.text) >= SCRIPTED_CHARACTERS:
            batches[re.sub(r"\d+", "", message.step.text[:40])[:16]].append(message)
    scripted = {
        message
        for batch in batches.values()
        if len(batch) >= SCRIPTED_A_DAY * len({message.time // 86400 for message in batch})
        for message in batch
    }
    return [message for message in messages if message not in scripted]


def _message(session: Session, step: Step, reaction: Reaction, read: Utterance | None, *, opening: bool) -> Message:
    work: Work = read.work if read else "" if opening else "code"
    # A bundle holds a message's quote and not its clauses, and nothing else in it may be cited as a person's words.
    if read is None or session.partial:
        read = read_message(step, work, reaction.language or "en")
    message = Message(session, step, reaction, opening, work, read.review, belied=read.belied)
    message.requests = [
        Request(message, one.sentence, one.text, one.language, one.keys, one.concepts, one.themes)
        for one in read.phrases
    ]
    return message
