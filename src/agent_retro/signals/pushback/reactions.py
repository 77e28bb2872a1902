"""Decides each message's reaction: by the user's label if it has one, else by their phrases, else by the classifier."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from typing import cast

from agent_retro.agents.model import Session, Step
from agent_retro.base.text import one_line
from agent_retro.language.tokens import fold
from agent_retro.signals.pushback import Kind, Reaction
from agent_retro.signals.pushback.classifier import load_classifier
from agent_retro.signals.pushback.exchanges import Exchange
from agent_retro.signals.pushback.features import extract_all
from agent_retro.signals.pushback.surrounding_actions import agent_asked
from agent_retro.signals.pushback.teaching import Label, PushbackSettings, load_labels, load_phrases

# The labelled messages hold hardly any of the following sorts, so these log odds are set and not learned.
_PROMPTED = -2.0
"""An answer to the agent's question, or a skill's arguments: "no" and "instead" mostly object to nothing there."""
_UNSURE = -1.0
"""A bare "no" to a question, or a message whose lead-up is not on record."""
_ONE_WORD_CHARACTERS = 5
_BRIEFING = -1.0
"""An opening message is full of "must" and "never" that are about the task alone."""

_VERBS = {"shell": "ran", "edit": "edited", "write": "wrote", "read": "read", "search": "searched for"}
_VERBS |= {"fetch": "fetched", "agent": "delegated", "skill": "ran the skill", "ask": "asked", "plan": "planned"}
_AFTER_WIDTH = 80


def react(session: Session, steps: Sequence[Step]) -> Iterator[Reaction]:
    classifier, phrases = load_classifier(), load_phrases()
    labels = load_labels().sessions.get(session.id, {})
    for exchange, features in extract_all(steps):
        message, last = exchange.message, exchange.before.last
        # The first words of a fork, or of pasted text, may answer work that is not among these steps.
        midway = message.thread > 0 or session.agent == "pasted"
        against = classifier.pushback.score(features) + pushback_offset(exchange, midway=midway)
        lasting = classifier.durable.score(features) + durable_offset(exchange)
        label, said = labels.get(message.number, Label()), _by_phrases(message.text, phrases)
        strength = _chance(against, label.pushback, said.pushback)
        durability = _chance(lasting, label.durable, said.durable)
        yield Reaction(
            message.number,
            message.time,
            pushback=strength >= 0.5,
            kind=cast(Kind, label.kind or classifier.kind(features)) if strength >= 0.5 else "",
            strength=strength,
            durable=durability >= 0.5,
            durability=durability,
            language=features.language if features.tells_language else "",
            after_step=last.number if last else 0,
            after=_describe(session, last) if last else "",
            labelled=message.number in labels,
        )


def pushback_offset(exchange: Exchange, *, midway: bool = False) -> float:
    """Log odds that allow for how the message came to be written. Nobody can object before the agent has begun."""
    message, before = exchange.message, exchange.before
    if before.last is None:
        return _UNSURE if midway else -math.inf
    if message.tag in ("answer", "command"):
        return _PROMPTED
    is_bare_answer = len(message.text) <= _ONE_WORD_CHARACTERS and agent_asked(before) and not before.interrupted
    return _UNSURE if is_bare_answer else 0.0


def durable_offset(exchange: Exchange) -> float:
    return _BRIEFING if exchange.message.tag == "command" or exchange.before.last is None else 0.0


def _chance(odds: float, *told: bool | None) -> float:
    """From 0 to 1. The first of `told` that is not None settles it."""
    for answer in told:
        if answer is not None:
            return float(answer)
    return math.floor(500 * (1 + math.tanh(odds / 2))) / 1000


def _by_phrases(text: str, settings: PushbackSettings) -> Label:
    pushback = True if _holds(text, settings.phrases) else False if _holds(text, settings.neutral_phrases) else None
    return Label(pushback, _holds(text, settings.durable_phrases) or None)


def _holds(text: str, phrases: Sequence[str]) -> bool:
    """Whatever the case and the spacing. In the Latin and Cyrillic scripts a phrase must be whole words."""
    letter = "[0-9a-z\u00df-\u024f\u0430-\u045f]"
    patterns = [r"\s+".join(map(re.escape, fold(phrase).split())) for phrase in phrases if phrase.strip()]
    edge = f"(?:(?<!{letter})|(?!{letter}))"
    return bool(patterns) and bool(re.search(f"{edge}(?:{'|'.join(patterns)}){edge}", fold(text)))


def _describe(session: Session, step: Step) -> str:
    if step.kind == "agent":
        return one_line(f"said: {step.text[: 2 * _AFTER_WIDTH]}", _AFTER_WIDTH)
    subject = session.relative(step.path, step.cwd) if step.action in ("edit", "write", "read") else step.name
    deed = f"{_VERBS.get(step.action, f'called {step.tool}')} {subject or step.text[: 2 * _AFTER_WIDTH]}"
    return one_line(f"{deed} ({step.status})" if step.status in ("refused", "interrupted") else deed, _AFTER_WIDTH)
