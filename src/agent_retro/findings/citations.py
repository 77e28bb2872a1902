"""Whether a citation is true: the session and the step exist, and the quote stands there."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal

from agent_retro.base.errors import RetroError
from agent_retro.base.text import one_line
from agent_retro.findings.model import Evidence
from agent_retro.history.history import History
from agent_retro.transcripts.model import Session, Step

Author = Literal["person", "agent", "tool"]

# Between two ellipses, a few letters would be found in any text.
_LEAST_CHARACTERS = 2
_ELLIPSIS = re.compile(r"\[?\.\.\.\]?")
_PUNCTUATION = str.maketrans("‘’“”", "''\"\"")
_PASTED = re.compile(r"<pasted_content\b.*?(?:</pasted_content[^>]*>|\Z)", re.S)


class CitationError(RetroError):
    """Says which citation is false, and in what way."""


def verify(history: History, cited: Evidence) -> Evidence:
    """The citation with its session's full id, its time, and who wrote the quote. Any stored session can be cited."""
    name = f"{one_line(cited.session, 40)}:{cited.step}"
    try:
        session = history.session(cited.session.strip())
    except RetroError as error:
        raise CitationError(f"{name}: {error}") from error
    if session.expired:
        raise CitationError(f"{name}: the session's text is past the retention period, so no quote can be checked.")
    step = history.step(session, cited.step)
    if step is None:
        raise CitationError(f"{name}: the session has no such step. `retro show {session.short}` lists its steps.")
    if not _parts(cited.quote):
        raise CitationError(f"{name}: the quote is empty or too short. Copy some words from that step.")
    author = quoted_from(session, step, cited.quote)
    if author is None:
        there = next((other for other in history.steps(session) if quoted_from(session, other, cited.quote)), None)
        hint = (
            f"It stands in step {there.number}." if there else f"`retro show {session.short}:{step.number}` shows it."
        )
        raise CitationError(f'{name}: the quote "{one_line(cited.quote, 80)}" is not in that step. {hint}')
    return Evidence(session.id, step.number, cited.quote.strip(), step.time, author)


def verify_all(history: History, citations: Iterable[Evidence]) -> list[Evidence]:
    """Each true citation once. If any is false, one error names them all."""
    verified: list[Evidence] = []
    faults = []
    for cited in citations:
        try:
            if (evidence := verify(history, cited)) not in verified:
                verified.append(evidence)
        except CitationError as error:
            faults.append(f"  {error}")
    if faults:
        raise CitationError("\n".join(["The evidence does not hold:", *faults]))
    return verified


def quoted_from(session: Session, step: Step, quote: str) -> Author | None:
    """Who wrote the part of the step that holds the quote; None where none does. What a person pasted is a tool's."""
    path = f"{step.path} {session.relative(step.path, step.cwd)}"
    said: list[tuple[Author, str]]
    if step.kind == "person":
        said = [("person", _PASTED.sub("\0", step.text)), ("tool", step.text)]
    elif step.kind in ("agent", "call"):
        said = [("tool", step.output), *(("agent", text) for text in (step.text, path, step.added, step.removed))]
    else:
        said = []
    said.append(("tool", " ".join((step.tool, step.name, path, step.text, step.output))))
    return next((author for author, text in said if stands_in(quote, text)), None)


def stands_in(quote: str, text: str) -> bool:
    """Word for word, white space and the shape of quotation marks aside. "…" marks what was left out."""
    parts, rest = _parts(quote), _folded(text)
    for part in parts:
        _, found, rest = rest.partition(part)
        if not found:
            return False
    return bool(parts)


def _parts(quote: str) -> list[str]:
    parts = [part.strip() for part in _ELLIPSIS.split(_folded(quote)) if part.strip()]
    return parts if any(len(part) >= _LEAST_CHARACTERS for part in parts) else []


def _folded(text: str) -> str:
    """NFKC also spells an ellipsis as three dots."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PUNCTUATION).split())
