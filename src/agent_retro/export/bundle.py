"""Writing a bundle: signals, and of each step that they cite only the words that they quote."""

from __future__ import annotations

import collections
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from agent_retro.agents import bundle
from agent_retro.agents.excerpt import GAP
from agent_retro.agents.model import Session, Step
from agent_retro.base.formats import BUNDLE
from agent_retro.base.text import each_text
from agent_retro.export.anonymity import cleaner, pseudonym
from agent_retro.export.period import cited_steps, signals_in_period, steps_in_period, values_in
from agent_retro.findings.model import Finding
from agent_retro.history.history import History
from agent_retro.history.spending import by_local_day
from agent_retro.signals.pushback import Reaction

MAX_QUOTE = 300
_SHORTEST_QUOTE = 4

Line = dict[str, Any]


def bundle_lines(history: History, findings: Sequence[Finding], *, full: bool) -> Iterator[Line]:
    """`findings` are the owner's: the messages that they rest on go along, whether or not they are pushback."""
    author = pseudonym(history.project)
    quotes: dict[str, dict[int, list[str]]] = collections.defaultdict(lambda: collections.defaultdict(list))
    for finding in findings:
        for seen in finding.occurrences:
            quotes[seen.session].setdefault(seen.step, [])
        for evidence in finding.evidence:
            quotes[evidence.session][evidence.step].append(evidence.quote)
    yield {"format": bundle.FORMAT, "version": BUNDLE.version, "project": history.project.name}
    for session in history.sessions():
        if not session.expired:
            steps = steps_in_period(history, session)
            whole = full and not session.partial and len(steps) == sum(thread.steps for thread in session.threads)
            lines = (
                _in_full(history, session, steps, whole)
                if full and not session.partial
                else _in_brief(history, session, steps, quotes[session.id])
            )
            clean = cleaner(session)
            yield {"session": _session_fields(history, session, session.author or author, partial=not whole)}
            yield from (each_text(line, clean) for line in sorted(lines, key=_place))


def _session_fields(history: History, session: Session, author: str, *, partial: bool) -> Line:
    threads = [msgspec.structs.replace(thread, key=str(index), task="") for index, thread in enumerate(session.threads)]
    fields = msgspec.to_builtins(
        msgspec.structs.replace(by_local_day(session, history.scope), author=author, partial=partial, threads=threads)
    )
    return {name: fields[name] for name in bundle.SESSION_FIELDS}


def _in_full(history: History, session: Session, steps: list[Step], whole: bool) -> list[Line]:
    """The receiver makes the signals again, but only from a whole session."""
    signals = [] if whole else signals_in_period(history, session)
    lines: list[Line] = [{"signal": type(signal).__name__, "fields": msgspec.to_builtins(signal)} for signal in signals]
    return lines + [{"step": bundle.step_fields(step)} for step in steps]


def _in_brief(history: History, session: Session, steps: list[Step], quotes: dict[int, list[str]]) -> list[Line]:
    signals = signals_in_period(history, session)
    reactions = [signal for signal in signals if isinstance(signal, Reaction)]
    others = [signal for signal in signals if not isinstance(signal, Reaction)]
    told = {reaction.step for reaction in reactions if reaction.pushback or reaction.durable} | quotes.keys()
    lines: list[Line] = []
    for signal in [*others, *(reaction for reaction in reactions if reaction.step in told)]:
        for number in cited_steps(signal):
            quotes[number] += (value[:MAX_QUOTE] for _, value in values_in(signal) if isinstance(value, str))
        fields = each_text(msgspec.to_builtins(signal), lambda text: text[:MAX_QUOTE])
        lines.append({"signal": type(signal).__name__, "fields": fields})
    cited = (step for step in steps if step.number in quotes)
    return lines + [
        {"step": bundle.step_fields(_reduced(step, quotes[step.number], told=step.number in told))} for step in cited
    ]


def _place(line: Line) -> tuple[int, int]:
    return (line["fields"]["step"], 1) if "signal" in line else (line["step"]["number"], 0)


def _reduced(step: Step, quotes: list[str], *, told: bool) -> Step:
    """`told` keeps the opening of a message, which is its own quote."""
    opening = [step.text[:MAX_QUOTE]] if told and step.kind == "person" else []
    text, output = _quoted(step.text, opening + quotes), _quoted(step.output, quotes)
    return msgspec.structs.replace(step, text=text, output=output, added="", removed="")


def _quoted(text: str, quotes: list[str]) -> str:
    """The parts of the text that stand in the quotes, in their order in the text."""
    text = " ".join(text.split())
    pieces = {" ".join(piece.split()) for quote in quotes for piece in quote.split("…")}
    worth = (piece for piece in pieces if len(piece) >= min(_SHORTEST_QUOTE, len(text)) and piece in text)
    parts: list[list[int]] = []
    for start, end in sorted((text.find(piece), text.find(piece) + len(piece)) for piece in worth):
        if parts and start <= parts[-1][1] + 1:
            parts[-1][1] = max(parts[-1][1], end)
        else:
            parts.append([start, end])
    return GAP.join(text[start:end] for start, end in parts)
