"""Steps and sessions at the terminal and as JSON."""

from __future__ import annotations

import textwrap

import msgspec

from agent_retro.agents.model import THREAD_SPAN, Session, Step
from agent_retro.base.text import count, one_line
from agent_retro.views.output import Tone, date, duration, iso_time, styled

_THREADS_SHOWN = 20
_STATUS_TONES: dict[str, Tone] = {"error": "bad", "refused": "warn", "interrupted": "warn", "pending": "faint"}


def citation(session: Session, step: int) -> str:
    return f"{session.short}:{step}"


def step_json(session: Session, step: Step) -> dict[str, object]:
    fields = msgspec.structs.asdict(step)
    del fields["number"]
    file = session.files[step.file] if step.file < len(session.files) else None
    return {"session": session.id, "step": step.number, **fields, "time": iso_time(step.time), "file": file}


def step_subject(session: Session, step: Step) -> str:
    """What a step says or acts on."""
    path = session.relative(step.path, step.cwd) if step.tag != "hook" else ""
    return " ".join(filter(None, (step.name if step.tag != "command" else "", path, step.text)))


def step_label(step: Step) -> str:
    if step.kind == "call":
        return step.tool or step.action
    return f"{step.kind} ({step.tag})" if step.tag and step.tag != "typed" else step.kind


def step_line(session: Session, step: Step, width: int = 110) -> str:
    label, outcome = step_label(step), _outcome(step)
    text = one_line(step_subject(session, step) or step.output, max(30, width - len(label) - 10))
    return f"{styled(f'{step.number:>5}', 'faint')}  {styled(label, _tone(step))}  {text}{outcome}"


def step_block(session: Session, step: Step, limit: int | None, *, marked: bool = False) -> str:
    """A step in full, each of its texts cut at `limit` characters."""
    number = styled(f"▶{step.number:>4}", "strong") if marked else styled(f"{step.number:>5}", "faint")
    lines = [f"{number}  {styled(step_label(step), _tone(step))}{_outcome(step)}"]
    parts = (("", step_subject(session, step)), ("- ", step.removed), ("+ ", step.added), ("| ", step.output))
    for mark, text in parts:
        shown = text.strip()
        if limit and len(shown) > limit:
            shown = f"{shown[: limit // 2]}\n… ({len(shown) - limit:,} more characters)\n{shown[-limit // 2 :]}"
        if shown:
            lines.append(textwrap.indent(shown, " " * 7 + mark, lambda line: True))
    return "\n".join(lines)


def session_heading(session: Session) -> str:
    facts = [session.agent, date(session.started), f"{duration(session.active_seconds)} active"]
    facts += [count(session.messages, "message"), count(session.tool_calls, "call")]
    lines = [f"{styled('Session ' + session.id, 'strong')}  {one_line(session.title, 60)}".rstrip(), " · ".join(facts)]
    if session.expired:
        lines.append("Its text is past the retention period and has been deleted.")
    return "\n".join(lines)


def thread_lines(session: Session) -> list[str]:
    """The sub-agents, forks and guardians, each by its first step."""
    lines = [
        f"{styled(str(index * THREAD_SPAN + 1), 'faint')}  {one_line(thread.agent_type or thread.kind, 40)}:"
        f" {count(thread.calls, 'call')}, {count(thread.errors, 'error')}  {one_line(thread.task, 60)}".rstrip()
        for index, thread in enumerate(session.threads)
        if index and thread.steps
    ]
    more = len(lines) - _THREADS_SHOWN
    return lines[:_THREADS_SHOWN] + [f"and {more:,} more"] * (more > 0)


def _tone(step: Step) -> Tone:
    return "accent" if step.kind in ("person", "interrupt") else "strong" if step.kind == "agent" else "faint"


def _outcome(step: Step) -> str:
    if step.status not in _STATUS_TONES:
        return styled("  (rewound)", "faint") * step.abandoned
    detail = f" by {step.refused_by}" if step.refused_by else f", exit {step.exit_code}" if step.exit_code else ""
    words = "denied, with nobody to ask" if step.refused_by == "nobody" else step.status + detail
    return "  " + styled(f"[{words}]", _STATUS_TONES[step.status])
