"""Work that went round in a circle. Many calls on one file are no sign of it: mostly they are the size of the task."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import msgspec

from agent_retro.history.signal import Signal
from agent_retro.signals.calls import MAX_QUOTE, call_quote
from agent_retro.signals.recovery import Judged, changes_something
from agent_retro.signals.verdict import Verdict
from agent_retro.transcripts.model import Session, Step

LOOP_LENGTH = 3
"""One more try is a fair check for a passing fault."""
_MAX_GAP = 12
_MIN_UNDONE = 20
_CHURN_UNDOS = 2


class Loop(Signal):
    """The same call failed in the same way again and again, with nothing changed between."""

    steps: list[int] = msgspec.field(default_factory=list)
    command: str = ""
    call: str = ""
    signature: str = ""
    line: str = ""
    seconds: float = 0.0


class Churn(Signal):
    """Edits to one file that put back what earlier edits had replaced, more than once."""

    path: str = ""
    steps: list[int] = msgspec.field(default_factory=list)
    """Each edit that was undone, and the one that undid it."""
    added: str = ""
    """The start of what the first of them put in, or else took out."""


def find_loops(steps: Sequence[Step], calls: Sequence[Judged]) -> Iterator[Loop]:
    """`calls` are the calls among `steps`, with their verdicts."""
    spoken = [step.number for step in steps if step.kind in ("person", "program")]
    runs: list[list[int]] = []
    latest: dict[tuple[str, ...], list[int]] = {}
    for position, (step, verdict) in enumerate(calls):
        # A read of a large file differs from the last by its range, which is not kept.
        if not verdict or verdict.signature.startswith("size"):
            continue
        run = latest.get(key := _attempt(step, verdict))
        if (
            run is None
            or position - run[-1] > _MAX_GAP
            or any(calls[run[-1]][0].number < number < step.number for number in spoken)
            or any(changes_something(other) for other, _ in calls[run[-1] + 1 : position])
        ):
            run = latest[key] = []
            runs.append(run)
        run.append(position)
    for run in runs:
        (first, verdict), (last, _) = calls[run[0]], calls[run[-1]]
        if verdict and len(run) >= LOOP_LENGTH:
            yield Loop(
                first.number,
                first.time,
                steps=[calls[position][0].number for position in run],
                command=verdict.command,
                call=call_quote(first, verdict.blamed),
                signature=verdict.signature,
                line=verdict.diagnostics[0].line if verdict.diagnostics else "",
                seconds=round(max(0.0, last.time + last.seconds - first.time), 1),
            )


def _attempt(step: Step, verdict: Verdict) -> tuple[str, ...]:
    """The whole call: a check that is run again through another filter is being looked into."""
    return (step.tool, step.tag, step.path, " ".join(step.text.split()), step.added, step.removed, verdict.signature)


def detect_churn(session: Session, steps: Sequence[Step]) -> Iterator[Churn]:
    made: dict[tuple[str, str, str], Step] = {}
    undone: dict[str, list[Step]] = {}
    for step in steps:
        if step.kind == "person":
            made.clear()  # An undo that somebody asked for is no indecision.
        if step.action != "edit" or step.status != "ok" or len(step.added) + len(step.removed) < _MIN_UNDONE:
            continue
        added, removed = step.added.strip(), step.removed.strip()
        if added != removed and (earlier := made.pop((step.path, added, removed), None)):
            undone.setdefault(step.path, []).extend((earlier, step))
        made[step.path, removed, added] = step
    for path, edits in undone.items():
        numbers = sorted({edit.number for edit in edits})
        # Breaking the code on purpose to see a test fail, and mending it, is one pair. Churn comes back to an edit.
        if len(edits) >= 2 * _CHURN_UNDOS and len(numbers) < len(edits):
            text = " ".join((edits[0].added.strip() or edits[0].removed).split())[:MAX_QUOTE]
            yield Churn(edits[0].number, edits[0].time, session.relative(path, edits[0].cwd), numbers, text)
