"""Writing a bundle: signals, and of each step that they cite only the words that they quote."""

from __future__ import annotations

import collections
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from agent_retro.base.text import each_text
from agent_retro.export.anonymity import cleaner, pseudonym
from agent_retro.findings.model import Finding
from agent_retro.history.history import History
from agent_retro.signals.pushback import Reaction
from agent_retro.signals.words.utterances import Briefing, Utterance
from agent_retro.transcripts import bundle
from agent_retro.transcripts.excerpt import GAP
from agent_retro.transcripts.model import Session, Step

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
    yield {"format": bundle.FORMAT, "version": bundle.FORMAT_VERSION, "project": history.project.name}
    for session in history.sessions():
        if not session.expired:
            whole = full and not session.partial
            lines = _all_steps(history, session) if whole else _signals_and_quotes(history, session, quotes[session.id])
            clean = cleaner(session)
            yield {"session": _session_fields(session, session.author or author, partial=not whole)}
            yield from (each_text(line, clean) for line in lines)


def _session_fields(session: Session, author: str, *, partial: bool) -> Line:
    threads = [msgspec.structs.replace(thread, key=str(index), task="") for index, thread in enumerate(session.threads)]
    fields = msgspec.to_builtins(msgspec.structs.replace(session, author=author, partial=partial, threads=threads))
    return {name: fields[name] for name in bundle.SESSION_FIELDS}


def _all_steps(history: History, session: Session) -> list[Line]:
    return [{"step": bundle.step_fields(step)} for step in history.steps(session)]


def _signals_and_quotes(history: History, session: Session, quotes: dict[int, list[str]]) -> list[Line]:
    signals = [signal for signal in history.all_signals(session) if history.scope.covers(signal.time)]
    reactions = [signal for signal in signals if isinstance(signal, Reaction)]
    others = [signal for signal in signals if not isinstance(signal, Reaction | Utterance | Briefing)]
    told = {reaction.step for reaction in reactions if reaction.pushback or reaction.durable} | quotes.keys()
    # An utterance's clauses are the whole message, so only what the agent had done by then goes along.
    contexts = [Utterance(one.step, one.time, one.work) for one in signals if isinstance(one, Utterance)]
    lines: list[Line] = []
    for signal in [*others, *(one for one in (*reactions, *contexts) if one.step in told)]:
        fields = each_text(msgspec.to_builtins(signal), lambda text: text[:MAX_QUOTE])
        values = list(_values(signal))
        texts = [value[:MAX_QUOTE] for _, value in values if isinstance(value, str)]
        for name, value in values:
            if type(value) is int and value and name.endswith(("step", "steps")):
                quotes[value] += texts
        lines.append({"signal": type(signal).__name__, "fields": fields})
    for number, quoted in quotes.items():
        if step := history.step(session, number):
            lines.append({"step": bundle.step_fields(_reduced(step, quoted, told=number in told))})
    return sorted(
        lines, key=lambda line: (line["fields"]["step"], 1) if "signal" in line else (line["step"]["number"], 0)
    )


def _values(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Every plain value, however deep, with the name of its field."""
    if isinstance(value, msgspec.Struct):
        for key, item in msgspec.structs.asdict(value).items():
            yield from _values(item, key)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _values(item, name)
    else:
        yield name, value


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
