"""The finder for what people write."""

from __future__ import annotations

import collections
import dataclasses
import statistics
from collections.abc import Iterable, Sequence

from agent_retro.findings.model import Finding
from agent_retro.findings.words.echoes import echo_groups
from agent_retro.findings.words.groups import Group, as_finding, most_telling, occasions, sessions_of
from agent_retro.findings.words.lessons import offer_skill
from agent_retro.findings.words.phrases import LARGE_HISTORY, phrase_groups
from agent_retro.findings.words.prompts import usual_prompt, with_parameters
from agent_retro.findings.words.quoting import shortened, titled, without_links
from agent_retro.findings.words.requests import Message, Request, list_messages
from agent_retro.findings.words.rules import correction_groups, rule_groups
from agent_retro.findings.words.skills import skill_groups
from agent_retro.findings.words.themes import faint_theme_groups, pasted_reviews, theme_groups, theme_members
from agent_retro.history.history import History
from agent_retro.signals.pushback import Reaction
from agent_retro.signals.words.utterances import Utterance

SMALL_HISTORY = 60
"""Up to this many messages, two occasions make a finding of anything but a routine."""
TOGETHER = 0.5
"""A group is a step of another's routine when this share of its messages are the other's too."""
WITHIN = 0.8
"""A theme is no finding of its own when this share of it lies within such routines."""
BATCH_CONFIDENCE = 0.6
"""A prompt that is used on two occasions only may belong to one batch of work."""
TEAMMATE_SESSIONS = 3
STEP_CHARACTERS = 160


def find_in_words(history: History) -> list[Finding]:
    """Preferences, routines and rework."""
    utterances = (pair for session in history.sessions() for pair in history.signals(Utterance, session))
    return findings_of(list_messages(history.messages(), history.signals(Reaction), utterances))


def findings_of(messages: Sequence[Message]) -> list[Finding]:
    requests = [request for message in messages for request in message.requests]
    small = len(messages) <= SMALL_HISTORY
    claimed: set[Request] = set()

    def claim(groups: Iterable[Group]) -> list[Group]:
        listed = list(groups)
        claimed.update(request for group in listed for request in group.requests)
        return listed

    named = claim([*skill_groups(messages, requests), *pasted_reviews(messages)])
    themed = theme_members(requests, claimed, small=small)
    stated = claim(rule_groups(requests, claimed))
    typed = claim(phrase_groups(requests, claimed))
    corrected = claim(correction_groups(requests, claimed, small=small))
    others = _joined([*typed, *stated, *corrected])
    prompts = {message for group in others if group.quoted for message in _messages(group)}
    themed = {name: members for name, members in themed.items() if not _is_within(members, prompts)}
    named = [group for group in named if not _is_within(group.requests, prompts)]
    sessions = len({message.session.id for message in messages})
    named += theme_groups(themed, [*named, *others], sessions, small=small)
    if len(requests) <= LARGE_HISTORY:
        shown = {request.said for group in (*named, *others) for request in group.requests}
        others += claim(faint_theme_groups([one for one in requests if one.said not in shown]))
        others += _joined(list(echo_groups(requests, claimed)), together=1.0)
    team = _is_team(messages)
    return [as_finding(group, team=team) for group in (*named, *others)]


def _is_within(requests: Sequence[Request], prompts: set[Message]) -> bool:
    messages = {request.message for request in requests}
    return len(prompts & messages) >= WITHIN * len(messages)


def _is_team(messages: Sequence[Message]) -> bool:
    """One person also turns up under a second account now and then, on a server or in a container."""
    people = collections.Counter(message.person for message in messages if message.opening and message.person)
    return sum(sessions >= TEAMMATE_SESSIONS for sessions in people.values()) > 1


def _joined(groups: Sequence[Group], together: float = TOGETHER) -> list[Group]:
    """Requests that keep coming in the same message are one prompt, typed again and again."""
    prompts: list[list[Group]] = []
    holder: dict[Message, int] = {}
    for group in sorted(groups, key=lambda group: -len(_messages(group))):
        messages = _messages(group)
        shared = collections.Counter(holder[message] for message in messages if message in holder).most_common(1)
        if shared and shared[0][1] >= together * len(messages):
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
    orders = [request for request in typical if request.asks]
    listed = orders if len(orders) > 1 else typical
    lines = list(dict.fromkeys(shortened(request.clause, STEP_CHARACTERS) for request in listed))
    messages = list(dict.fromkeys(request.message for request in requests))
    named: list[str] = []
    if usual := usual_prompt(messages):
        named = [one.clause for one in usual if one.asks]
        # The prompt as people type it says more than the clauses that happened to be grouped.
        lines = list(dict.fromkeys(" ".join(without_links(one.sentence).split()) for one in usual))
        typical = [*usual[:1], *(one for one in typical if one.keys != usual[0].keys)]
    lines = with_parameters(lines, messages)
    opening = sum(request.message.opening for request in requests) * 2 > len(requests)
    lead = "Sessions open with the same routine" if opening else "The same prompt is typed again and again"
    oldest = min(steps, key=lambda step: (min(request.message.time for request in step.requests), step.key))
    # The title quotes one step, and that whole if any is short enough.
    titles = [titled(lead, line) for line in (*with_parameters(named, messages), *lines)]
    title = next((title for title in titles if not title.endswith("…”")), titles[0])
    confidence = 1.0 if len(occasions(requests)) > 2 else BATCH_CONFIDENCE
    whole = dataclasses.replace(oldest, title=title, requests=requests, confidence=confidence, quoted=typical)
    return offer_skill(whole, lines, verbatim=bool(usual))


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
