"""Steps as a page quotes them: each on one line, so that no quoted text can pass for the page's own."""

from __future__ import annotations

import datetime
import json
import re

from agent_retro.agents.model import Session, Step
from agent_retro.base.text import harmless, one_line
from agent_retro.history.history import History
from agent_retro.judge.unread import MESSAGE_CHARACTERS, worth_reading
from agent_retro.language.clusters import cluster
from agent_retro.shell import LOOKING, parse
from agent_retro.signals.calls import call_form
from agent_retro.signals.pushback import Reaction

_DEED = 80
_LOOK_BACK = 4
_LOOK_AHEAD = 60
_SHORT = 240
"""A longer message makes sense alone."""
_COMMANDS = 9
_COMPARED = 3000
_PROSE = 0.9
_BLOCK = re.compile(r"```.*?```|<pasted_content.*?</pasted_content[^>]*>", re.S)


def message_lines(history: History) -> dict[str, dict[int, str]]:
    """By session and step, each message that is worth reading."""

    def build() -> dict[str, dict[int, str]]:
        messages = [(session, step) for session in history.sessions() for step in worth_reading(history, session)]
        reacting = {(session.id, found.step) for session, found in history.signals(Reaction) if found.strength > 0.35}
        routines = _typical_requests(messages[-_COMPARED:])
        lines: dict[str, dict[int, str]] = {}
        openings = set()
        for session, step in reversed(messages):
            # A template that is sent again and again is shown in full once.
            text = cut(step.text, _SHORT) if step.text[:_SHORT] in openings else _message(step.text)
            openings.add(step.text[:_SHORT])
            before = _occasion(history, session, step, reacts=(session.id, step.number) in reacting)
            after = _work_done(history, session, step) if (session.id, step.number) in routines else ""
            line = f"{session.short}:{step.number} {before}“{text}”{after}"
            lines.setdefault(session.id, {})[step.number] = line
        return lines

    return history.cached("message lines", "", dict[str, dict[int, str]], build)


def session_heading(session: Session) -> str:
    day = datetime.date.fromtimestamp(session.started) if session.started else ""
    return "### " + ", ".join(map(str, filter(None, (session.short, day, one_line(session.author, 40)))))


def step_line(session: Session, step: Step) -> str:
    """Any step, for a page about one session or one skill."""
    if step.kind != "call":
        length = MESSAGE_CHARACTERS if step.kind == "person" else _SHORT
        return f"{session.short}:{step.number} {step.kind}: “{cut(step.text, length)}”"
    result = f" {step.status}: “{cut(step.output, _SHORT)}”" if step.output and step.action != "read" else ""
    return f"{session.short}:{step.number} {_deed(session, step, 2 * _DEED)}{result}"


def cut(text: str, length: int) -> str:
    """On one line, without its middle if it is too long, and without the mark that ends a quotation."""
    line = harmless(" ".join(text.split())).replace("”", '"').replace("“", '"')
    return line if len(line) <= length else f"{line[: length - length // 3]} … {line[-(length // 3) :]}"


def size_of(line: str) -> int:
    """In bytes, with its line break, as JSON prints it."""
    return len(json.dumps(line, ensure_ascii=False).encode())


def _message(text: str) -> str:
    """Logs and code give way to the words around them."""
    text = _BLOCK.sub(lambda block: cut(block[0], _SHORT // 2), text)
    line = " ".join(text.split())
    prose = sum(sign.isalpha() or sign == " " for sign in line) > _PROSE * len(line)
    return cut(line, MESSAGE_CHARACTERS if prose else MESSAGE_CHARACTERS // 2)


def _occasion(history: History, session: Session, step: Step, *, reacts: bool) -> str:
    """What the agent had just done, for a message that means nothing without it."""
    before = [history.step(session, step.number - back) for back in range(1, _LOOK_BACK + 1)]
    steps = [
        earlier for earlier in before if earlier and earlier.kind != "notice" and history.scope.covers(earlier.time)
    ]
    stopped = bool(steps) and (steps[0].kind == "interrupt" or steps[0].status in ("refused", "interrupted"))
    deed = next((earlier for earlier in steps if earlier.kind in ("call", "agent")), None)
    if deed and (step.tag == "refusal" or len(step.text) < (_SHORT if stopped else _SHORT / 2 * reacts)):
        return f"[{'stopping' if stopped else 'after'} {_deed(session, deed, _DEED)}] "
    return ""


def _typical_requests(messages: list[tuple[Session, Step]]) -> set[tuple[str, int]]:
    """Two of each kind of short message that several sessions have: what they set off is a routine's steps."""
    short = [(session, step) for session, step in messages if len(step.text) < _SHORT]
    typical = set()
    for group in cluster([step.text for _, step in short]) if short else ():
        by_session = {short[place][0].id: short[place][1].number for place in reversed(group)}
        if len(by_session) > 2:
            typical.update(list(by_session.items())[-2:])
    return typical


def _work_done(history: History, session: Session, request: Step) -> str:
    forms = []
    for number in range(request.number + 1, request.number + _LOOK_AHEAD):
        step = history.step(session, number)
        if not step or step.kind == "person":
            break
        commands = parse(step.text) if step.action == "shell" and step.status == "ok" else ()
        forms += [call_form(command) for command in commands if command.purpose not in LOOKING]
    shown = list(dict.fromkeys(forms))[:_COMMANDS]
    return f" [then ran `{one_line('; '.join(shown), _SHORT)}`]" if len(shown) > 1 else ""


def _deed(session: Session, step: Step, length: int) -> str:
    if step.kind == "agent":
        return f"the agent's “…{cut(step.text[-length:], length)}”"
    what = session.relative(step.path, step.cwd) if step.path else step.name or step.text
    return f"{step.tool + ' ' if step.action != 'shell' else ''}`{one_line(what, length)}`"
