"""What people typed that the judge has not read."""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterator

import msgspec

from agent_retro.agents.model import Session, Step
from agent_retro.base.text import estimate_tokens, lazy_pattern
from agent_retro.findings.observations import read_notes
from agent_retro.history.history import History

MESSAGE_CHARACTERS = 800

_APPROVAL = lazy_pattern(
    r"(?i)(?:\W|\d|\b(?:[a-dy]|y[eua]+[sph]?|ok(?:ay)?|sure|please|pls|thanks?|thank you|go|ahead|on|do it|proceed"
    r"|continue|approved?|lgtm|(?:sounds|looks) good|great|perfect|cool|nice|good|sim?|sí|oui|ja|да|continu[ae]r?)\b"
    r"|はい|お願いします|続けて(?:ください)?|好的?|继续|繼續|네|응|계속)*"
)
_TO_RETRO = lazy_pattern(r"[/$](?:agent-)?retro\b")
_LINE_TOKENS = 14
"""For a message's citation, and its share of what the agent had just done."""
_FAILURE_TOKENS = 30
_GUIDANCE_TOKENS = 1500
_PAGE_SHARE = 1.5
"""Whole pages over their messages and failures."""


class Unread(msgspec.Struct):
    messages: int
    sessions: int
    tokens: int
    """A rough guess at what reading them costs."""


def count_unread(history: History) -> Unread:
    """Cheap enough for every run: it makes no page."""

    def sizes(session: Session) -> list[tuple[int, int]]:
        messages = worth_reading(history, session)
        return [
            (step.number, estimate_tokens(step.text[: MESSAGE_CHARACTERS // 2]) + _LINE_TOKENS) for step in messages
        ]

    read = read_notes().read
    unread = [
        (session.id, tokens)
        for session, messages in history.cached_by_session("message sizes", "", list[tuple[int, int]], sizes)
        for done in [set(read.get(session.id, ()))]
        for number, tokens in messages
        if number not in done
    ]
    failures = sum(session.tool_errors for session in history.sessions() if session.id not in read)
    total = int((sum(tokens for _, tokens in unread) + failures * _FAILURE_TOKENS) * _PAGE_SHARE)
    return Unread(len(unread), len(dict(unread)), total + _GUIDANCE_TOKENS if unread else 0)


def unread_messages(history: History, read: Container[tuple[str, int]]) -> Iterator[tuple[Session, Step]]:
    """The newest session first."""
    for session in sorted(history.sessions(), key=lambda session: -session.ended):
        yield from (
            (session, step) for step in worth_reading(history, session) if (session.id, step.number) not in read
        )


def worth_reading(history: History, session: Session) -> list[Step]:
    """Without bare approvals, calls of retro's own skills, and prompts that were sent again."""
    typed = [step for _, step in history.messages(session) if history.scope.covers(step.time) and not step.abandoned]
    return [
        step
        for step, following in itertools.zip_longest(typed, typed[1:])
        if not (len(step.text) < 40 and _APPROVAL.fullmatch(step.text))
        and not _TO_RETRO.match(step.text)
        and not (following and following.number - step.number <= 3 and following.text.startswith(step.text.strip()))
    ]
