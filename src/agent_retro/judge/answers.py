"""Takes the judge's answer to a page, from the agent and from a back end alike."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from agent_retro.base.errors import RetroError
from agent_retro.base.privacy import load_redactor
from agent_retro.base.text import each_text, harmless, one_line
from agent_retro.findings.model import Finding
from agent_retro.findings.observations import Drop, Notes, changing_notes, in_scope
from agent_retro.findings.retrospective import find_observed
from agent_retro.history.history import History
from agent_retro.judge.claims import Checker, read_claim
from agent_retro.judge.pages import Page, given_page, remember
from agent_retro.judge.topics import Outcome, Rejection, Topic

MAX_ANSWER_BYTES = 1 << 20
_MOST_ITEMS = 300


def read_answer(text: str) -> dict[str, Any]:
    """Small models wrap their JSON in thoughts or a fence."""
    start = text.find("{", text.rfind("</think>") + 1)
    if start < 0 or text[:start].strip().endswith("["):
        raise RetroError('The answer holds no JSON object such as {"page": "…", "findings": []}.')
    try:
        answer: dict[str, Any] = each_text(json.JSONDecoder(strict=False).raw_decode(text, start)[0], harmless)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise RetroError(f"The answer is not valid JSON: {error.msg} ({place}).") from error
    except (RecursionError, ValueError) as error:
        raise RetroError("The answer is nested too deeply, or holds an endless number.") from error
    return answer


def take_answer(
    history: History, answer: dict[str, Any], topics: Sequence[Topic] = (), listed: Sequence[Finding] = ()
) -> Outcome:
    """Without a `page` it marks nothing read. What is rejected voids nothing else, and can be sent again.

    `listed` are findings from later stages, which can only be dropped.
    """
    page = given_page(history, topics, str(answer["page"]).strip()) if answer.get("page") else None
    topic = next((topic for topic in topics if (topic.name == page.topic if page else topic.name in answer)), None)
    wanted = ("findings", "drop", *([topic.name] if topic else []))
    if not answer.keys() & set(wanted):
        raise RetroError(f'The answer has no "{topic.name if topic else "findings"}". Give an empty list for none.')
    findings, drops, *asked = (_listed(answer, key) for key in wanted)
    outcome = Outcome()
    if topic:
        outcome = topic.accept(
            history, page.questions if page else [], [item for item in asked[0] if isinstance(item, dict)]
        )
    with changing_notes() as notes:
        rows = {finding.id: finding for finding in find_observed(history)}
        _observe(history, notes, rows, findings, page, outcome)
        _drop(notes, {finding.id: finding for finding in listed} | rows, drops, outcome)
        for session, step in page.steps if page else ():
            if step not in notes.read.setdefault(session, []):
                notes.read[session].append(step)
    if page:
        page.open = False
        remember(history, page)
    return outcome


def take_back(history: History, name: str) -> None:
    """Of a finding that the judge dropped."""
    sessions = {session.id for session in history.sessions()}
    with changing_notes() as notes:
        kept = [drop for drop in notes.drops if drop.finding != name or sessions.isdisjoint(drop.sessions)]
        if len(kept) == len(notes.drops):
            raise RetroError(f"The judge has not dropped {one_line(name, 40)}. `retro judge` lists what it has.")
        notes.drops = kept


def _listed(answer: dict[str, Any], key: str) -> list[Any]:
    items = answer.get(key) or []
    if not isinstance(items, list) or len(items) > _MOST_ITEMS:
        raise RetroError(f'"{key}" must be a list of at most {_MOST_ITEMS} items.')
    return items


def _observe(
    history: History, notes: Notes, rows: dict[str, Finding], findings: list[Any], page: Page | None, outcome: Outcome
) -> None:
    ours = {stored.id: stored for stored in notes.observations if in_scope(history, [stored])}
    checker, redact = Checker(history, rows, ours), load_redactor().redact
    for written in findings:
        if not isinstance(written, dict):
            outcome.rejected.append(Rejection("", "A finding must be a JSON object."))
            continue
        title = one_line(redact(str(written.get("title") or written.get("id") or "")), 120)
        remarks: list[str] = []
        try:
            observation = checker.check(read_claim(written), remarks)
        except RetroError as error:
            outcome.rejected.append(Rejection(title, one_line(redact(str(error)), 2000)))
            continue
        observation.skill = (page and page.skill) or observation.skill
        before = ours[observation.id].absorbs if observation.id in ours else []
        outcome.merged += [(name, observation.id) for name in observation.absorbs if name not in before]
        replaced = [ours.pop(name) for name in (observation.id, *observation.absorbs) if name in ours]
        notes.observations = [*(stored for stored in notes.observations if stored not in replaced), observation]
        ours[observation.id] = observation
        outcome.accepted.append(observation.id)
        outcome.notes += [f"{observation.id}: {redact(remark)}" for remark in remarks]


def _drop(notes: Notes, rows: dict[str, Finding], names: list[Any], outcome: Outcome) -> None:
    for name in (one_line(str(name), 40) for name in names):
        if name not in rows:
            outcome.rejected.append(Rejection(name, "There is no such finding to drop."))
        elif name not in outcome.accepted:
            notes.drops.append(Drop(name, rows[name].sessions))
            outcome.dropped.append(name)
