"""The finder for what people write."""

from __future__ import annotations

import collections
import dataclasses
import statistics
from collections.abc import Iterable, Sequence

from agent_retro.findings.model import Finding
from agent_retro.findings.words.groups import Group, as_finding, most_telling, occasions, sessions_of, shortened, titled
from agent_retro.findings.words.phrases import phrase_groups
from agent_retro.findings.words.requests import Message, Request, list_messages, requests_of
from agent_retro.findings.words.rules import correction_groups, rule_groups
from agent_retro.findings.words.skills import skill_groups
from agent_retro.findings.words.themes import pasted_reviews, theme_groups
from agent_retro.history.history import History
from agent_retro.signals.pushback import Reaction

SMALL_HISTORY = 60
"""Up to this many messages, two occasions make a finding of anything but a routine."""
TOGETHER = 0.5
"""A group is a step of another's routine when this share of its messages are the other's too."""
WITHIN = 0.8
"""A theme is no finding of its own when this share of it lies within such routines."""
TEAMMATE_SESSIONS = 3
STEP_CHARACTERS = 160


def find_in_words(history: History) -> list[Finding]:
    """Preferences, routines and rework."""
    return findings_of(list_messages(history.messages(), history.signals(Reaction)))


def findings_of(messages: Sequence[Message]) -> list[Finding]:
    requests = [request for message in messages for request in requests_of(message)]
    small = len(messages) <= SMALL_HISTORY
    claimed: set[Request] = set()

    def claim(groups: Iterable[Group]) -> list[Group]:
        listed = list(groups)
        claimed.update(request for group in listed for request in group.requests)
        return listed

    named = claim([*skill_groups(messages, requests), *pasted_reviews(messages)])
    named += claim(theme_groups(requests, claimed, small=small))
    stated = claim(rule_groups(requests, claimed))
    typed = claim(phrase_groups(requests, claimed))
    corrected = claim(correction_groups(requests, claimed, small=small))
    others = _joined([*typed, *stated, *corrected])
    prompts = {message for group in others if "steps" in group.subject for message in _messages(group)}
    named = [group for group in named if len(prompts.intersection(_messages(group))) < WITHIN * len(_messages(group))]
    team = _is_team(messages)
    return [as_finding(group, team=team) for group in (*named, *others)]


def _is_team(messages: Sequence[Message]) -> bool:
    """One person also turns up under a second account now and then, on a server or in a container."""
    people = collections.Counter(message.person for message in messages if message.opening and message.person)
    return sum(sessions >= TEAMMATE_SESSIONS for sessions in people.values()) > 1


def _joined(groups: Sequence[Group]) -> list[Group]:
    """Requests that keep coming in the same message are one prompt, typed again and again."""
    prompts: list[list[Group]] = []
    holder: dict[Message, int] = {}
    for group in sorted(groups, key=lambda group: -len(_messages(group))):
        messages = _messages(group)
        shared = collections.Counter(holder[message] for message in messages if message in holder).most_common(1)
        if shared and shared[0][1] >= TOGETHER * len(messages):
            place = shared[0][0]
        else:
            place = len(prompts)
            prompts.append([])
        prompts[place].append(group)
        for message in messages:
            holder.setdefault(message, place)
    return [_prompt(steps) if len(steps) > 1 else steps[0] for steps in prompts if not _is_one_task(steps)]


def _is_one_task(steps: Sequence[Group]) -> bool:
    """One piece of work that takes a few sessions opens each of them with the same words."""
    return len(steps) == 1 and steps[0].kind == "routine" and len(occasions(steps[0].requests)) < 3


def _prompt(steps: Sequence[Group]) -> Group:
    requests = [request for step in steps for request in step.requests]
    typical = _typical(sorted(steps, key=lambda step: statistics.median(map(_position, step.requests))))
    lines = list(dict.fromkeys(shortened(request.clause, STEP_CHARACTERS) for request in typical))
    opening = sum(request.message.opening for request in requests) * 2 > len(requests)
    lead = "Sessions open with the same routine" if opening else "The same prompt is typed again and again"
    oldest = min(steps, key=lambda step: (min(request.message.time for request in step.requests), step.key))
    return dataclasses.replace(
        oldest,
        kind="routine",
        title=titled(lead, " … ".join(line.rstrip(".。") for line in lines)),
        requests=requests,
        confidence=1.0,
        lesson="",
        subject={"steps": "\n".join(lines)},
        quoted=typical,
    )


def _typical(steps: Sequence[Group]) -> list[Request]:
    """The most telling request of each step; where several sessions have it alike, from one not yet quoted."""
    chosen: list[Request] = []
    for step in steps:
        best, *others = most_telling(step.requests)
        alike = [best, *(request for request in others if request.keys == best.keys)]
        chosen.append(min(alike, key=lambda request: request.message.session.id in sessions_of(chosen)))
    return chosen


def _messages(group: Group) -> list[Message]:
    return list(dict.fromkeys(request.message for request in group.requests))


def _position(request: Request) -> float:
    text = request.message.step.text
    return text.find(request.clause) / len(text)
