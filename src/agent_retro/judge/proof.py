"""What the history bears out of the judge's citations. The words that are kept are the step's own."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass, field
from typing import Any

from agent_retro.agents.model import Session, Step
from agent_retro.base.errors import RetroError
from agent_retro.base.text import one_line
from agent_retro.findings.citations import CitationError, cited_step, passage_in
from agent_retro.findings.model import Evidence, Occurrence
from agent_retro.findings.observations import Observation, ObservedKind
from agent_retro.history.history import History
from agent_retro.judge.failure_groups import Group, Mishap, failure_groups
from agent_retro.shell import parse
from agent_retro.signals.verdict import is_retro, judge_call
from agent_retro.triggers.model import Trigger
from agent_retro.triggers.parsing import parse_trigger
from agent_retro.triggers.timeline import chances_in, timeline_of

_QUOTED_OF_A_GROUP = 4
_RIGHT_TO_WRONG = 0.5
_SHORT_FORM = re.compile(r"\W*([\w.-]+):(\d{1,12})\b[\s:,-]*(.*)", re.S)


@dataclass
class Proof:
    evidence: list[Evidence] = field(default_factory=list)
    occurrences: list[Occurrence] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    """The ids that stood among the citations."""
    texts: list[str] = field(default_factory=list)
    """Of the cited calls, from which no value may be copied."""
    passed_over: list[str] = field(default_factory=list)
    """True citations that are no evidence for this kind of finding."""


class Prover:
    def __init__(self, history: History) -> None:
        self._history = history

    def prove(self, citations: list[str], kind: ObservedKind) -> Proof:
        """If any citation is false, one error names them all."""
        proof, faults = Proof(), []
        for citation in citations:
            try:
                self._add(proof, citation.strip(), kind)
            except CitationError as error:
                faults.append(str(error))
        if faults:
            raise CitationError(" ".join(faults))
        return proof

    def proved_trigger(self, written: dict[str, Any], observation: Observation) -> dict[str, Any]:
        """Refuses one that, in the cited sessions, misses the failure or also fits what was right."""
        right, wrong = self._fits(parse_trigger(written), observation)
        if not wrong and "error" in written and "output" not in written:  # the error's words, not its signature
            printed = {"output" if key == "error" else key: written[key] for key in written} | {"outcome": "failed"}
            if any(fits := self._fits(parse_trigger(printed), observation)):
                written, (right, wrong) = printed, fits
        if right >= max(2, wrong * _RIGHT_TO_WRONG):
            raise RetroError('it also fits calls that were right. Narrow it with "error", "needs" or "unless".')
        if observation.kind == "failure" and not wrong:
            raise RetroError("it fits no failed call of the cited sessions.")
        return written

    def _fits(self, trigger: Trigger, observation: Observation) -> tuple[int, int]:
        """How many right calls and how many wrong ones. Right is what worked, or for a wish what came after it."""
        right = wrong = 0
        for session in self._history.stored_sessions():
            if cited := [seen.step for seen in observation.occurrences if seen.session == session.id]:
                timeline = timeline_of(self._history, session, self._history.steps(session))
                last = max((at for at, (step, _) in enumerate(timeline) if step.number in cited), default=0)
                for at in (at for at, judgment in chances_in(timeline, trigger) if judgment.mistake):
                    worked = timeline[at][1].outcome == "ok" if observation.kind == "failure" else at > last
                    was_right = worked and not trigger.ordered  # a skipped step is a mistake even where all went well
                    right, wrong = right + was_right, wrong + (not was_right)
        return right, wrong

    @functools.cached_property
    def _groups(self) -> dict[str | tuple[str, int], Group]:
        """By id and, where all its members are the same error, by any of their steps."""
        groups: dict[str | tuple[str, int], Group] = {}
        for group in failure_groups(self._history):
            groups[group.id] = group
            for mishap in group.mishaps if group.likeness == "same error" else ():
                groups[mishap.seen.session, mishap.seen.step] = group
        return groups

    def _add(self, proof: Proof, citation: str, kind: ObservedKind) -> None:
        if named := re.match(r"([fg])-[0-9a-f]+\b", citation):
            if named[1] == "f":
                proof.findings.append(named[0])
            elif named[0] not in self._groups:
                raise CitationError(f"There is no group {named[0]}.")
            elif kind == "failure":
                self._add_group(proof, self._groups[named[0]].mishaps)
            else:
                proof.passed_over.append(named[0])
            return
        if not (parts := _SHORT_FORM.fullmatch(citation)):
            raise CitationError(f'"{one_line(citation, 60)}" is no citation. Write SESSION:STEP and a few words.')
        session, step = cited_step(self._history, parts[1], int(parts[2]))
        evidence = passage_in(self._history, session, step, parts[3])
        if not self._counts(session, step, evidence, kind):
            proof.passed_over.append(f"{session.short}:{step.number}")
            return
        proof.evidence.append(evidence)
        if step.kind != "person":
            proof.texts.append(f"{step.text}\n{step.output}")
        if kind == "failure" and (group := self._groups.get((session.id, step.number))):
            # One example stands for its like. Only the group's id takes in the other commands with that error.
            commands = {(mishap.seen.session, mishap.seen.step): mishap.command for mishap in group.mishaps}
            own = commands[session.id, step.number]
            self._add_group(proof, [mishap for mishap in group.mishaps if mishap.command == own])
        proof.occurrences.append(Occurrence(session.id, step.number, step.time))

    def _add_group(self, proof: Proof, mishaps: list[Mishap]) -> None:
        proof.occurrences += [mishap.seen for mishap in mishaps]
        proof.evidence += [mishap.evidence for mishap in mishaps[:_QUOTED_OF_A_GROUP]]
        proof.texts += [f"{mishap.call}\n{mishap.line}\n{mishap.cure}" for mishap in mishaps]

    def _counts(self, session: Session, step: Step, evidence: Evidence, kind: ObservedKind) -> bool:
        """Not what a tool merely showed, nor what retro printed, nor what an agent said after reading that."""
        if evidence.by == "person" or kind != "failure":
            return evidence.by == "person" or (kind == "routine" and step.kind == "person")
        if step.kind == "call":
            failed = step.status in ("refused", "error") or judge_call(step) is not None
            return not _runs_retro(step) and (failed or evidence.by == "agent")
        if step.kind == "agent":
            return not any(_runs_retro(other) for other in self._history.steps(session) if other.number < step.number)
        return step.tag == "hook" or step.kind == "person"


def _runs_retro(step: Step) -> bool:
    return step.action == "shell" and "retro" in step.text and any(map(is_retro, parse(step.text)))
