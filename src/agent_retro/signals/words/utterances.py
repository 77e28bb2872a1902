"""What each message of a person's asks for, and what the agent had done by then."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from agent_retro.history.signal import Signal
from agent_retro.transcripts.model import Session, Step

Work = Literal["", "words", "documents", "code"]

_DOCUMENTS = (".md", ".mdx", ".rst", ".txt", ".adoc")


class Phrase(msgspec.Struct, array_like=True, gc=False):
    """A clause, with the themes that it fits."""

    sentence: str
    text: str
    language: str
    keys: tuple[str, ...]
    concepts: dict[str, list[int]]
    themes: tuple[str, ...]


class Utterance(Signal):
    """One message of a person's, read once so that findings need not read it again."""

    work: Work = ""
    """The most that the agent had done earlier in the thread: answered, edited documents only, or changed code."""
    phrases: tuple[Phrase, ...] = ()
    review: str = ""
    """The line that ranks a reviewer's finding, where the message relays one."""


class Briefing(Signal):
    """The client recorded a file of instructions at this step."""


def detect(session: Session, steps: Sequence[Step]) -> Iterator[Utterance | Briefing]:
    # A fork goes on from work that is not among its steps, and pasted text holds no calls to tell by.
    work: Work = "code" if steps and (steps[0].thread or steps[0].number > 1) else ""
    language = "en"
    for step in steps:
        if step.kind == "person":
            utterance = read_message(step, work, language)
            # Someone who once wrote in another language is expected to again.
            language = next(
                (one.language for one in utterance.phrases[:1] if one.language not in ("en", "und")), language
            )
            yield utterance
        elif step.tag == "instructions" and not step.thread:
            yield Briefing(step.number, step.time)
        elif work != "code":
            work = _work_after(session, step, work)


def read_message(step: Step, work: Work, usual_language: str = "en") -> Utterance:
    # A run with nothing new never needs the word lists.
    from agent_retro.signals.words.clauses import clauses_of
    from agent_retro.signals.words.speech import pasted_review
    from agent_retro.signals.words.themes import themes_of

    text = step.text.partition(" ")[2] if step.tag == "command" else step.text
    phrases = tuple(Phrase(*clause, tuple(themes_of(clause.concepts))) for clause in clauses_of(text, usual_language))
    return Utterance(step.number, step.time, work, phrases, pasted_review(step.text))


def _work_after(session: Session, step: Step, before: Work) -> Work:
    if step.action in ("edit", "write"):
        return "documents" if step.path.lower().endswith(_DOCUMENTS) else "code"
    if step.action == "agent" or step.tag == "compaction" or (step.kind == "agent" and session.agent == "pasted"):
        return "code"
    return before or ("words" if step.kind in ("agent", "call") else "")
