"""Whose words a prompt holds, for every agent: by the record's structure first, and by its wording last."""

from __future__ import annotations

import collections
import re
from collections.abc import Iterable, Iterator
from typing import Literal

from agent_retro.agents.markup import is_wrapped
from agent_retro.agents.model import Doubt, Session, Step
from agent_retro.agents.recorder import Recorder, text_key
from agent_retro.agents.wrappers import BY_APP, chat_messages, own_words, shows_an_app
from agent_retro.base.text import lazy_pattern

Sender = Literal["person", "program"] | Doubt
"""What a transcript's own fields say of a prompt."""

_PAUSES = {"sdk": 7.0, "unmarked": 1.0}
"""Seconds after the agent's turn. A script that starts the client anew for each prompt needs a few."""
_TYPED_LENGTH = 1000
"""A longer prompt may be pasted or a model's, so it proves nothing."""
_ROLE = lazy_pattern(r"\W*(?:you are (?:an?|the|generating|acting)\b|your (?:task|job|role) is\b)", re.IGNORECASE)
_TEMPLATE = lazy_pattern(
    r"\A\W*(?:phase|step|stage|round|iteration|attempt|turn|task) \d+ ?(?:of|/) ?\d"
    r"|\b(?:reply|respond|answer) (?:with )?(?:only|exactly):? (?:with |the |valid )?\W?(?-i:[A-Z_]{4,})"
    r"|\b(?:reply|respond|answer) with \W?(?-i:[A-Z_]{4,})\W*\Z",
    re.IGNORECASE,
)
_SENTENCE = 4
"""Spaces. People repeat shorter prompts too."""
_HABIT = 3
"""So many prompts or sessions in the same words come from a template."""


def prompt_step(text: str, sender: Sender, tag: str = "typed") -> Step | None:
    """None if a wrapper wrote all of it. A prompt in doubt is a program's until `settle_authors` finds otherwise."""
    if sent := chat_messages(text):
        return Step("person", sent, tag=tag)
    words = own_words(text)
    if not words:
        return None
    if sender == "program" or BY_APP.match(words) or is_wrapped(words) or words.startswith("<channel "):
        return Step("program", words)
    if sender == "person":
        return Step("person", words, tag=tag)
    return Step("program", words, tag=tag, doubt="app" if shows_an_app(text) else sender)


def settle_authors(recorder: Recorder) -> None:
    """Decide on the prompts in doubt. All of the session is weighed each time, so reading in pieces changes nothing."""
    if not recorder.ledger.doubtful:
        return
    talk = [step for step in recorder.conversation() if step.kind != "notice"]
    prompts = [step for step in talk if step.doubt and step.text]  # past retention, what was decided stands
    scripted = {step.number for step in prompts if _TEMPLATE.search(step.text)}
    scripted |= {step.number for step in prompts[:1] if _ROLE.match(step.text)}
    shapes = [_shape(step.text) for step in prompts]
    if len(shapes) > 1 and all(shape.count(" ") >= _SENTENCE for shape in shapes[:3][-2:]):
        recorder.session.script = text_key("", "\n".join(shapes[:3][-2:]))
    counts = collections.Counter(shapes)
    repeated = {
        step.number: shape.count(" ") >= _SENTENCE
        for step, shape in zip(prompts, shapes, strict=True)
        if counts[shape] >= _HABIT or shape == shapes[0]
    }
    turns = list(_human_turns(talk, repeated | dict.fromkeys(scripted, True), timed=not recorder.session.scripted))
    enough = _HABIT if prompts and prompts[0].number in scripted else min(_HABIT, max(1, len(turns) / 2))
    attended = sum(turns) >= enough or any(step.doubt == "app" for step in prompts)
    for step in prompts:
        recorder.attribute(step, person=attended and step.number not in scripted)


def newly_scripted(sessions: Iterable[Session]) -> Iterator[Session]:
    """Marks the sessions that have turned out to share their prompts with several others."""
    by_script = collections.defaultdict(list)
    for session in sessions:
        if session.script:
            by_script[session.script].append(session)
    for alike in by_script.values():
        for session in alike:
            if len(alike) >= _HABIT and not session.scripted:
                session.scripted = True
                yield session


def _human_turns(talk: list[Step], repeated: dict[int, bool], *, timed: bool) -> Iterator[bool]:
    """For each turn after the first that tells anything: whether it was taken as a person would.

    `repeated` has the prompts that are no sign of a person, and says which of them are a sign of a program.
    """
    before: Step | None = None
    for step in talk:
        if before and step.tag in ("refusal", "answer"):
            yield True
        elif before and step.doubt:
            if step.number in repeated:
                if repeated[step.number]:
                    yield False
            elif before.kind == "interrupt" or before.refused_by == "person":
                yield True
            elif step.tag != "queued" and len(step.text) <= _TYPED_LENGTH:
                yield timed and step.time - before.time - before.seconds >= _PAUSES.get(step.doubt, 0)
        if before or step.doubt:
            before = step


def _shape(text: str) -> str:
    """The opening words, without the numbers that a template fills in."""
    return " ".join(re.sub(r"\d+", "0", text[:200]).split()[:12])
