"""What a store is told when sessions are forgotten or expire."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable

from agent_retro.base.text import lazy_pattern

# Scripts without spaces count by every three letters.
_WORD = lazy_pattern(r"(?=([\u0e00-\u0e7f\u3040-\u9fff]{3}))|\b([^\W\u0e00-\u0e7f\u3040-\u9fff]{4,})")


class Gone:
    """Call it with a session's id, or its `session_stem`, to learn whether that session is to be taken out.

    `messages` gives every stored message with its session's id. `project` is the id of one that goes whole; "" is all.
    """

    def __init__(
        self,
        holds: Callable[[str], bool],
        messages: Callable[[], Iterable[tuple[str, str]]],
        project: str | None = None,
    ) -> None:
        self._holds, self._messages, self._project = functools.cache(holds), messages, project
        self.notes: list[str] = []
        """Where a store tells the user what else went, or what had to stay."""

    def __call__(self, session: str) -> bool:
        return self._project == "" or self._holds(session)

    def echoes_in(self, text: str, project_id: str) -> bool:
        """For text that cites no session: whether it has a word that was typed in these sessions and in no other."""
        return self._project in ("", project_id) or not self._own_words.isdisjoint(_words(text))

    @functools.cached_property
    def _own_words(self) -> set[str]:
        said: dict[bool, set[str]] = {True: set(), False: set()}
        for session, text in self._messages():
            said[self(session)] |= _words(text)
        return said[True] - said[False]


def _words(text: str) -> set[str]:
    return set(map("".join, _WORD.findall(text.casefold())))
