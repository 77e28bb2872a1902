"""What each message of a person's asks for, and what the agent had done by then."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from agent_retro.history.signal import Signal
from agent_retro.shell import CHECKS, parse
from agent_retro.transcripts.model import Session, Step

Work = Literal["", "words", "documents", "code"]

_DOCUMENTS = (".md", ".mdx", ".rst", ".txt", ".adoc")
_TURN_STEPS = 60
_SEQUELS = {
    "sync-branch": r"\bgit\b.*\b(?:merge|rebase|pull|cherry-pick)\b|<{6}|\bgh pr update-branch|\bgt (?:sync|restack)",
    "add-tests": r"(?i)test|spec|assert|expect",
    "red-checks": "|".join(sorted(CHECKS)),
}
"""By theme, what the agent's calls hold when it has understood a message so."""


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
    belied: tuple[str, ...] = ()
    """The themes that its words fit, and of which the agent's next calls show nothing."""


class Briefing(Signal):
    """The client recorded a file of instructions at this step."""


def detect(session: Session, steps: Sequence[Step]) -> Iterator[Utterance | Briefing]:
    # A fork goes on from work that is not among its steps, and pasted text holds no calls to tell by.
    work: Work = "code" if steps and (steps[0].thread or steps[0].number > 1) else ""
    language = "en"
    for position, step in enumerate(steps):
        if step.kind == "person":
            utterance = read_message(step, work, language)
            utterance.belied = _belied(utterance, steps[position + 1 : position + _TURN_STEPS])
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


def _belied(utterance: Utterance, later: Sequence[Step]) -> tuple[str, ...]:
    fitted = sorted({name for phrase in utterance.phrases for name in phrase.themes if name in _SEQUELS})
    if not fitted:
        return ()
    turn = list(itertools.takewhile(lambda step: step.kind != "person" or step.tag in ("queued", "answer"), later))
    # Nothing is known where the agent was stopped, handed the work on, or is not done yet.
    if not turn or turn[-1].kind != "agent" or any(step.action == "agent" for step in turn):
        return ()
    shell = [step.text for step in turn if step.action == "shell"]
    edits = [
        text for step in turn if step.action in ("edit", "write") for text in (step.path, step.added, step.removed)
    ]
    purposes: list[str] = (
        [command.purpose for line in shell for command in parse(line)] if "red-checks" in fitted else []
    )
    seen = {"sync-branch": shell + edits, "add-tests": shell + edits, "red-checks": purposes}
    return tuple(name for name in fitted if not any(re.search(_SEQUELS[name], text) for text in seen[name]))


def _work_after(session: Session, step: Step, before: Work) -> Work:
    if step.action in ("edit", "write"):
        return "documents" if step.path.lower().endswith(_DOCUMENTS) else "code"
    if step.action == "agent" or step.tag == "compaction" or (step.kind == "agent" and session.agent == "pasted"):
        return "code"
    return before or ("words" if step.kind in ("agent", "call") else "")
