"""Bringing a session that older readers stored up to date. No step changes its number, since findings cite it."""

from __future__ import annotations

import collections

import msgspec

from agent_retro.agents.authors import Sender, prompt_step
from agent_retro.agents.codex.prompts import IMPORTED_TURN
from agent_retro.agents.model import Step, Thread
from agent_retro.agents.recorder import SAME_CALL, Ledger, Recorder


def second_reading(stored: Recorder) -> Recorder:
    """A recorder with no steps, which shares the session's files and what is counted already."""
    threads = [Thread(thread.key, thread.kind) for thread in stored.session.threads]
    session = msgspec.structs.replace(stored.session, threads=threads)
    ledger = Ledger(replies=stored.ledger.replies, anchors=stored.ledger.anchors)
    return Recorder(session, ledger, lambda page: [], stored.redact)


def revise(stored: Recorder, fresh: Recorder) -> None:
    """Replace each step that was read again, append those that are new, and mend the rest from what was stored."""
    for field in ("title", "version", "started", "ended", "active_seconds"):
        setattr(stored.session, field, getattr(fresh.session, field))
    for thread in fresh.session.threads:
        stored.thread(thread.key, thread.kind, agent_type=thread.agent_type, task=thread.task)
    keys = collections.defaultdict(list)
    for key, number in fresh.ledger.numbers.items():
        keys[number].append(key)
    left = {step.number: step for step in stored.steps()}
    pairs = [(step, _take_by_key(left, stored, keys[step.number])) for step in fresh.steps()]
    places = collections.defaultdict(list)
    for step in left.values():
        places[_place(step)].append(step.number)
    for step, known in pairs:
        names = keys[step.number]
        if known is None and (same_place := places.get(_place(step))):  # its key holds words that are now cut otherwise
            known = left.pop(same_place.pop(0))
        if known:
            step.number, step.tokens = known.number, known.tokens + step.tokens
            step.abandoned |= known.abandoned and known.file != step.file
            stored.replace(step)
        else:
            stored.file = step.file
            stored.add(step.thread, f"revised:{stored.next_number(step.thread)}", step)
        stored.ledger.numbers.update(dict.fromkeys(names, step.number))
    if not stored.session.reading:
        _mend(stored, left)
    _recount(stored)


def _take_by_key(left: dict[int, Step], stored: Recorder, keys: list[str]) -> Step | None:
    return next((left.pop(number) for number in map(stored.ledger.numbers.get, keys) if number in left), None)


def _place(step: Step) -> tuple[int, int, float, bool]:
    return step.file, step.line, step.time, step.kind == "call"


def _mend(stored: Recorder, unread: dict[int, Step]) -> None:
    """retro 0.1.0 kept wrappers and imported copies, and took all that came through an SDK for a program's."""
    session = stored.session
    copies = {number for key, number in stored.ledger.numbers.items() if key.startswith(IMPORTED_TURN)}
    # Codex's steps do not tell an app from `codex exec`, which other agents resume at a person's pace.
    headless = not session.attended and session.agent != "codex"
    for step in stored.conversation():
        if step.number not in unread or step.kind not in ("person", "program") or step.tag in ("refusal", "answer"):
            continue
        sender: Sender = "person" if step.kind == "person" else "sdk" if headless else "program"
        mended = None if step.number in copies else prompt_step(step.text, sender, step.tag or "typed")
        if mended:
            step.kind, step.text, step.tag, step.doubt = mended.kind, mended.text, mended.tag, mended.doubt
        else:
            step.kind, step.tag = "notice", "copy" if step.number in copies else ""
        stored.touch(step)


def _recount(stored: Recorder) -> None:
    session = stored.session
    for thread in session.threads:
        thread.calls = thread.errors = 0
    session.messages = 0
    for step in stored.steps():
        session.messages += step.kind == "person"
        stored.ledger.doubtful |= bool(step.doubt)
        if step.kind == "call" and step.tag != SAME_CALL:
            session.threads[step.thread].calls += 1
            session.threads[step.thread].errors += step.status == "error"
    session.attended = session.messages > 0
