"""Whether a citation is true: the session and the step exist, and the quote stands there."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from typing import Literal

from agent_retro.agents.model import Session, Step
from agent_retro.base.errors import RetroError
from agent_retro.base.text import one_line
from agent_retro.findings.model import Evidence
from agent_retro.history.history import History
from agent_retro.language.clauses import sentence_spans

Author = Literal["person", "agent", "tool"]

# Between two ellipses, a few letters would be found in any text.
_LEAST_CHARACTERS = 2
_PASSAGE = 240
_ELLIPSIS = re.compile(r"\[?\.\.\.\]?")
_PUNCTUATION = str.maketrans("‘’“”", "''\"\"")
_PASTED = re.compile(r"<pasted_content\b.*?(?:</pasted_content[^>]*>|\Z)", re.S)


class CitationError(RetroError):
    """Says which citation is false, and in what way."""


def verify(history: History, cited: Evidence) -> Evidence:
    """The citation with its session's full id, its time, and who wrote the quote. Any stored session can be cited."""
    session, step = cited_step(history, cited.session, cited.step)
    author = quoted_from(session, step, cited.quote)
    if author is None:
        raise _misquoted(history, session, step, cited.quote)
    return Evidence(session.id, step.number, cited.quote.strip(), step.time, author)


def cited_step(history: History, name: str, number: int) -> tuple[Session, Step]:
    place = f"{one_line(name, 40)}:{number}"
    try:
        session = history.session(name.strip())
    except RetroError as error:
        raise CitationError(f"{place}: {error}") from error
    if session.expired:
        raise CitationError(f"{place}: the session's text is past the retention period, so no quote can be checked.")
    step = history.step(session, number)
    if step is None:
        raise CitationError(f"{place}: the session has no such step. `retro show {session.short}` lists its steps.")
    return session, step


def passage_in(history: History, session: Session, step: Step, quote: str) -> Evidence:
    """The step's own sentences around a few words of it, whose case and punctuation may differ."""
    for author, text in _authored(session, step):
        if span := _span(quote, text):
            return Evidence(session.id, step.number, _passage(text, *span), step.time, author)
    raise _misquoted(history, session, step, quote)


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
    """Who wrote the part of the step that holds the quote; None where none does."""
    return next((author for author, text in _authored(session, step) if stands_in(quote, text)), None)


def stands_in(quote: str, text: str) -> bool:
    """Word for word, white space and the shape of quotation marks aside. "…" marks what was left out."""
    parts, rest = _parts(quote), _folded(text)
    for part in parts:
        _, found, rest = rest.partition(part)
        if not found:
            return False
    return bool(parts)


def _authored(session: Session, step: Step) -> list[tuple[Author, str]]:
    """What a person pasted is a tool's."""
    path = f"{step.path} {session.relative(step.path, step.cwd)}"
    said: list[tuple[Author, str]] = []
    if step.kind == "person":
        said = [("person", _PASTED.sub("…", step.text)), ("tool", step.text)]
    elif step.kind in ("agent", "call"):
        said = [("tool", step.output), *(("agent", text) for text in (step.text, path, step.added, step.removed))]
    return [*said, ("tool", " ".join((step.tool, step.name, path, step.text, step.output)))]


def _misquoted(history: History, session: Session, step: Step, quote: str) -> CitationError:
    place = f"{session.short}:{step.number}"
    if not _parts(quote):
        return CitationError(f"{place}: the quote is empty or too short. Copy some words from that step.")
    there = next((other for other in history.steps(session) if quoted_from(session, other, quote)), None)
    hint = f"It stands in step {there.number}." if there else f"`retro show {place}` shows it."
    return CitationError(f'{place}: the quote "{one_line(quote, 80)}" is not in that step. {hint}')


def _span(quote: str, text: str) -> tuple[int, int] | None:
    """Only letters and digits are compared."""
    parts = ["".join(filter(str.isalnum, _folded(part).casefold())) for part in re.split(r"…|\.\.\.|→", quote)]
    if max(len(part.encode()) for part in parts) < _LEAST_CHARACTERS:
        return None
    letters = [(at, letter) for at, sign in enumerate(text) for letter in _folded(sign).casefold() if letter.isalnum()]
    squeezed = "".join(letter for _, letter in letters)
    start, end = -1, 0
    for part in filter(None, parts):
        if (found := squeezed.find(part, end)) < 0:
            return None
        start, end = found if start < 0 else start, found + len(part)
    return letters[start][0], letters[end - 1][0] + 1


def _passage(text: str, start: int, end: int) -> str:
    """Whole sentences, so that no quote leaves out the "not" before it."""
    around = [span for span in sentence_spans(text) if span[0] < end and start < span[1]] or [(start, end)]
    first, last = (0, len(text)) if len(text) <= _PASSAGE else (around[0][0], around[-1][1])
    if last - first > _PASSAGE:
        first = max(first, start - _PASSAGE // 3)
        last = min(last, first + _PASSAGE)
    return "…" * bool(text[:first].strip()) + " ".join(text[first:last].split()) + "…" * bool(text[last:].strip())


def _parts(quote: str) -> list[str]:
    parts = [part.strip() for part in _ELLIPSIS.split(_folded(quote)) if part.strip()]
    return parts if any(len(part) >= _LEAST_CHARACTERS for part in parts) else []


def _folded(text: str) -> str:
    """NFKC also spells an ellipsis as three dots."""
    return " ".join(unicodedata.normalize("NFKC", text).translate(_PUNCTUATION).split())
