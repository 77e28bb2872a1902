"""The steps of a prompt that is typed again and again, without what belongs to one use of it."""

from __future__ import annotations

import collections
import re
from collections.abc import Sequence

from agent_retro.findings.words.requests import Message, Request

ALIKE = 0.7
"""Two messages are one prompt when they share so much of their key words."""
LONGEST_PROMPT = 1000
_COMPARED = 40
_USUAL_SHARE = 0.8
_VALUE = re.compile(r"\w+(?:[-.]\w+)+|\b\d+\b")


def usual_prompt(messages: Sequence[Message]) -> list[Request]:
    """Of the message that more than half of them repeat nearly word for word, the sentences that they share."""
    keys = {one: {key for request in one.requests for key in request.keys} for one in messages[-_COMPARED:]}

    def likeness(message: Message) -> list[float]:
        return [len(keys[message] & other) / max(1, len(keys[message] | other)) for other in keys.values()]

    usual = max(keys, key=lambda message: sum(likeness(message)))
    repeats = sum(share >= ALIKE for share in likeness(usual))
    if repeats * 2 <= len(keys) or len(usual.step.text) > LONGEST_PROMPT:
        return []
    holders = collections.Counter(key for held in keys.values() for key in held)
    common: dict[str, list[bool]] = collections.defaultdict(list)
    for request in usual.requests:
        common[request.sentence] += [holders[key] * 2 > len(keys) for key in request.keys]
    return [one for one in usual.requests if sum(common[one.sentence]) * 2 > len(common[one.sentence])]


def with_parameters(lines: Sequence[str], messages: Sequence[Message]) -> list[str]:
    """A number or an id that varies between the messages, such as an issue's, becomes N."""
    held = collections.Counter(number for one in messages for number in set(_VALUE.findall(one.step.text)))
    written = collections.Counter(_VALUE.findall(" ".join(lines)))

    def general(found: re.Match[str]) -> str:
        # A hyphened word without a digit is taken for an id only where the prompt comes back to it.
        is_id = written[found[0]] > 1 or any(map(str.isdigit, found[0]))
        return "N" if is_id and held[found[0]] < _USUAL_SHARE * len(messages) else found[0]

    return [_VALUE.sub(general, line) for line in lines]
