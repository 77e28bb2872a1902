"""Steps picked from many sessions, a line each or as JSON: messages, failed calls, and the matches of a search."""

from __future__ import annotations

from agent_retro.agents.model import Session, Step
from agent_retro.base.text import one_line
from agent_retro.history.search import Match
from agent_retro.signals.failures import Failure
from agent_retro.signals.pushback import Reaction
from agent_retro.views.output import date, iso_time, styled
from agent_retro.views.quotes import fit_result
from agent_retro.views.steps import citation, step_label

_WIDTH = 160


def message_line(session: Session, step: Step, reaction: Reaction | None) -> str:
    marks = [reaction.kind] * reaction.pushback + ["durable"] * reaction.durable if reaction else []
    return _line(session, step.number, step.time, marks, one_line(step.text, _WIDTH))


def message_json(session: Session, step: Step, reaction: Reaction | None) -> dict[str, object]:
    return {
        "session": session.id,
        "step": step.number,
        "file": session.files[step.file] if session.files else "",
        "line": step.line,
        "time": iso_time(step.time),
        "text": step.text,
        "via": step.tag,
        "rewound": step.abandoned,
        "pushback": bool(reaction and reaction.pushback),
        "durable": bool(reaction and reaction.durable),
        "kind": reaction.kind if reaction and reaction.pushback else None,
        "strength": round(reaction.strength, 3) if reaction else 0.0,
        "language": reaction.language if reaction else None,
        "after": {"step": reaction.after_step, "text": reaction.after} if reaction and reaction.after_step else None,
    }


def failure_line(session: Session, failure: Failure) -> str:
    text = fit_result(" … ".join(filter(None, (failure.call or failure.command, failure.line))), _WIDTH)
    return _line(session, failure.step, failure.time, ["routine"] * failure.routine, text)


def failure_json(session: Session, failure: Failure) -> dict[str, object]:
    return {
        "session": session.id,
        "step": failure.step,
        "time": iso_time(failure.time),
        "command": failure.command,
        "call": failure.call,
        "error": failure.line,
        "routine": failure.routine,
        "hidden": failure.hidden,
    }


def match_line(match: Match) -> str:
    text = f"{styled(step_label(match.step), 'accent')}  {one_line(match.excerpt, _WIDTH)}"
    return _line(match.session, match.step.number, match.step.time, [], text)


def match_json(match: Match) -> dict[str, object]:
    step = match.step
    return {
        "session": match.session.id,
        "step": step.number,
        "kind": step.kind,
        "time": iso_time(step.time),
        "text": match.excerpt,
    }


def _line(session: Session, step: int, time: float, marks: list[str], text: str) -> str:
    flag = styled(f"[{', '.join(marks)}] ", "warn") if marks else ""
    return f"{styled(f'{citation(session, step):<13} {date(time)}', 'faint')}  {flag}{text}"
