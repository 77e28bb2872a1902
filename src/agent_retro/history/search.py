"""Finding text in steps. It matches parts of words, so it needs no word boundaries and works in any script."""

from __future__ import annotations

import heapq
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from agent_retro.agents.model import Session, Step
from agent_retro.history.history import History

_BEFORE = 50
_AFTER = 150


@dataclass
class Match:
    session: Session
    step: Step
    excerpt: str


def search(
    history: History, terms: Sequence[str], kinds: Collection[str], only: Session | None, limit: int
) -> tuple[list[Match], int]:
    """The best steps that hold every term, and how many do. People's words come first, then the newest."""
    wanted = [_folded(term) for term in terms]
    total = 0

    def matching() -> Iterator[tuple[Session, Step]]:
        nonlocal total
        for session in [only] if only else history.sessions():
            for step in history.steps(session):
                if (not kinds or step.kind in kinds) and history.scope.covers(step.time):
                    text = _folded(_all_text(step))
                    if all(term in text for term in wanted):
                        total += 1
                        yield session, step

    best = heapq.nlargest(limit, matching(), key=lambda pair: (pair[1].kind == "person", pair[1].time))
    return [Match(session, step, _excerpt(_all_text(step), wanted[0])) for session, step in best], total


def _all_text(step: Step) -> str:
    return "\n".join(filter(None, (step.name, step.path, step.text, step.added, step.removed, step.output)))


def _folded(text: str) -> str:
    """One spelling for upper and lower case, and for full-width and half-width forms."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def _excerpt(text: str, term: str) -> str:
    # Folding can change a text's length, so the position is scaled back.
    folded = _folded(text)
    position = folded.find(term) * len(text) // len(folded)
    start, end = max(0, position - _BEFORE), position + len(term) + _AFTER
    return "…" * bool(start) + " ".join(text[start:end].split()) + "…" * (end < len(text))
