"""The report is mailed, so it names no home folder, and on request holds nothing that people typed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from agent_retro.agents.model import Session
from agent_retro.base.paths import portable
from agent_retro.base.privacy import load_redactor
from agent_retro.base.text import harmless
from agent_retro.export.anonymity import without_places
from agent_retro.history.history import History

ECHO_WORDS = 5
"""So many words in a row that also stand in someone's message are taken to be theirs."""
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")


class Discretion:
    """Every text from a transcript or from the user's files passes through one of these methods."""

    def __init__(self, history: History, *, quotes: bool) -> None:
        self.quotes = quotes
        self._redact = load_redactor().redact
        self._own = Session(
            "", "", root=portable(str(history.project.checkout)), project=portable(str(history.project.root))
        )
        self._places: dict[tuple[str, str], Callable[[str], str]] = {}
        self._roots = {session.root for session in history.sessions()}
        messages = () if quotes else (step.text for _, step in history.messages())
        self._typed = {run for message in messages for run, _, _ in _runs(message)}

    def plain(self, text: str, session: Session | None = None) -> str:
        """For retro's own sentences, and for names."""
        session = session or self._own
        tops = (session.root, session.project)
        if tops not in self._places:
            self._places[tops] = without_places(session, self._roots)
        return self._places[tops](self._redact(harmless(text)))

    def derived(self, text: str, session: Session | None = None) -> str:
        """For what an agent or a tool wrote, which may repeat what a person did."""
        pieces, end = [], 0
        for run, first, last in _runs(text) if self._typed else ():
            if run in self._typed:
                pieces += [text[end:first], "[…]"] if first >= end else []
                end = last
        return self.plain("".join(pieces) + text[end:], session)

    def typed(self, text: str, session: Session | None = None) -> str:
        """For what a person wrote, or may have written."""
        return self.plain(text, session) if self.quotes else ""

    def title(self, text: str) -> str:
        """A title that quotes a person does so last, as in `Its lead: “their words”`."""
        return self.plain(text) if self.quotes else self.derived(text.partition("“")[0].rstrip(": "))


def _runs(text: str) -> Iterator[tuple[int, int, int]]:
    """Each run of `ECHO_WORDS` words: its hash, its start and its end."""
    found = list(_WORD.finditer(text))
    words = [word[0].casefold() for word in found]
    for at in range(len(words) - ECHO_WORDS + 1):
        yield hash(tuple(words[at : at + ECHO_WORDS])), found[at].start(), found[at + ECHO_WORDS - 1].end()
