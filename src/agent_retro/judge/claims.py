"""One finding of the judge's answer, and the observation that is left of it after the checks."""

from __future__ import annotations

import json
import re
import time
from collections import ChainMap
from collections.abc import Mapping
from typing import Any

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.homes import without_homes
from agent_retro.base.privacy import load_redactor
from agent_retro.base.text import each_text, one_line
from agent_retro.findings.judged import each_step_once, has_cause_of
from agent_retro.findings.model import FROM_WORDS, Finding, Remedy, finding_id
from agent_retro.findings.observations import Bearing, NamedRule, Observation, ObservedKind
from agent_retro.findings.safety import way_round, without_values
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.instructions.markdown import inert
from agent_retro.instructions.model import Instructions, Line
from agent_retro.instructions.rules import rule_at
from agent_retro.judge.background import unshown_words
from agent_retro.judge.excerpts import cut
from agent_retro.judge.proof import Proof, Prover
from agent_retro.language.wording import key_words

_TITLE, _LINE, _REWRITE = 120, 400, 1200
_MEMORY_LINE = 110
"""What a line of the memory index has room for, beside its link."""
_MOST_STEPS = 12
_MOST_QUOTES = 40


class Citation(msgspec.Struct):
    session: str
    step: int = 0
    quote: str = ""


class Claim(msgspec.Struct):
    id: str = ""
    kind: ObservedKind | None = None
    title: str = ""
    lesson: str = ""
    cause: str = ""
    evidence: list[Citation | str] = []
    without: list[str] = []
    fix: Remedy | None = None
    personal: bool | None = None
    standing: bool | None = None
    minor: bool | None = None
    rule: str = ""
    rewrite: str = ""
    bearing: Bearing = "says"
    reverses: str = ""
    trigger: dict[str, Any] | str = ""
    skill: str = ""
    steps: list[str] = []


def read_claim(written: dict[str, Any]) -> Claim:
    given = {key: value for key, value in written.items() if value not in (None, "")}
    given |= {key: [given[key]] for key in ("evidence", "steps", "without") if isinstance(given.get(key), str | dict)}
    given |= {key: str(given[key]).strip().lower() for key in ("kind", "fix", "bearing") if key in given}
    if given.get("kind") in ("path", "refusal", "hook", "loop"):  # as a page calls some of code's findings
        given["kind"] = "failure"
    try:
        return msgspec.convert(given, Claim, strict=False)
    except msgspec.ValidationError as error:
        raise RetroError(f"{error}.") from error


class Checker:
    """`findings` are those in scope, and `observations` their stored part, both by id."""

    def __init__(
        self, history: History, findings: Mapping[str, Finding], observations: Mapping[str, Observation]
    ) -> None:
        self._history, self._findings, self._observations = history, findings, observations
        self._rows = ChainMap[str, Observation | Finding](observations, findings)  # type: ignore[arg-type]
        self._prover, self._redact = Prover(history), load_redactor().redact

    def check(self, claim: Claim, notes: list[str]) -> Observation:
        """A new one, or one that stands with the claim added. Raises RetroError with the reason to reject it."""
        name = self._known(claim.id) if claim.id else self._same_words(claim)
        known = self._rows.get(name)
        kind = claim.kind or (_kind_of(known) if known else None)
        if not kind or not (claim.title or known):
            raise RetroError("It needs a `kind` and a `title`, or the `id` of a known finding.")
        proof = self._prover.prove([_in_short(cited) for cited in claim.evidence], kind)
        merged = [other for other in map(self._known, proof.findings) if other != name]
        parts: list[Observation | Finding | Proof] = [*filter(None, [known]), proof, *(self._rows[n] for n in merged)]
        wrong = tuple(filter(None, (session.partition(":")[0] for session in claim.without)))
        evidence = [cited for part in parts for cited in part.evidence if not cited.session.startswith(wrong)]
        occurrences = [seen for part in parts for seen in part.occurrences if not seen.session.startswith(wrong)]
        if kind != "failure" and not any(cited.by == "person" for cited in evidence):
            raise RetroError(f"A {kind} must quote what a person typed, and this does not.")
        if not evidence:
            raise RetroError("It cites nothing that a person typed, that the agent did, or that failed.")
        if proof.passed_over:
            notes.append(f"Left out as no evidence for a {kind}: {', '.join(proof.passed_over)}.")
        absorbed = [other for part in parts if isinstance(part, Observation) for other in part.absorbs]
        observation = msgspec.structs.replace(
            self._observations.get(name) or Observation(id=name, kind=kind, title=known.title if known else ""),
            kind=kind,
            evidence=each_step_once(evidence)[:_MOST_QUOTES],
            occurrences=each_step_once(occurrences),
            absorbs=absorbed + merged,
            time=time.time(),
        )
        # Another conversation is a reason to think again.
        grown = known and not set(observation.sessions) <= set(known.sessions)
        observation.minor = observation.minor and not grown if claim.minor is None else claim.minor
        observation.without = [*observation.without, *wrong]
        self._word(observation, claim, [*proof.texts, *(c.quote for c in evidence if c.by != "person")], notes)
        self._relate(observation, claim, notes)
        observation.id = name or self._new_id(observation)
        return observation

    def _known(self, name: str) -> str:
        """The id of the row that it is in now."""
        name = name.strip()
        name = next((other.id for other in self._observations.values() if name in other.absorbs), name)
        if name not in self._rows:
            raise RetroError(f"There is no finding {one_line(name, 40)}. A new finding needs no id.")
        return name

    def _same_words(self, claim: Claim) -> str:
        """Mere likeness merges nothing: "always" and "never" are all that tells some wishes apart."""
        title, lesson = claim.title.strip().casefold(), claim.lesson.strip().casefold() or None
        alike = (other for other in self._observations.values() if other.kind == claim.kind)
        return next(
            (other.id for other in alike if title == other.title.casefold() or lesson == other.lesson.casefold()), ""
        )

    def _new_id(self, observation: Observation) -> str:
        """That of a finding by code with the same cause, so that what the user decided about it holds."""
        unjudged = (finding for finding in self._findings.values() if finding.id not in self._observations)
        first = observation.evidence[0]
        own = finding_id(observation.kind, f"{first.session}:{first.step} {observation.title}")
        return next((finding.id for finding in unjudged if has_cause_of(observation, finding)), own)

    def _word(self, observation: Observation, claim: Claim, copied: list[str], notes: list[str]) -> None:
        """All of it may end up in a file, so none of it holds a value from the `copied` calls."""
        if len(claim.lesson) > _LINE:
            raise RetroError(f"A lesson has at most {_LINE} characters.")
        if found := next(filter(None, map(way_round, (claim.lesson, claim.rewrite, *claim.steps))), ""):
            raise RetroError(f"It advises a way round a safety check ({found}). Say what to mend, or give no lesson.")

        def clean(text: str, length: int = _LINE) -> str:
            line = one_line(without_homes(self._redact(text), "~"), length)
            return without_values(line, self._history.project.checkout, copied)

        if claim.rewrite and (not claim.rule or clean(claim.rewrite, _REWRITE) != " ".join(claim.rewrite.split())):
            raise RetroError(f"A `rewrite` needs its `rule`, at most {_REWRITE} characters, and no private value.")
        observation.title = clean(claim.title, _TITLE) or observation.title
        observation.cause = clean(claim.cause) if claim.cause and not way_round(claim.cause) else observation.cause
        observation.lesson = clean(claim.lesson) or observation.lesson
        observation.steps = [clean(step) for step in claim.steps[:_MOST_STEPS]] or observation.steps
        if masked := next((text for text in map(clean, (claim.lesson, *claim.steps)) if "…" in text), ""):
            notes.append(f"A value copied from a command became …, as it may be private. Reword it without: {masked}")
        try:
            trigger = json.loads(claim.trigger or "null") if isinstance(claim.trigger, str) else claim.trigger
            if trigger:
                trigger = self._prover.proved_trigger(trigger, observation)
                if each_text(trigger, lambda text: clean(f"`{text}`")[1:-1]) != trigger:
                    raise RetroError("it holds a value from a session.")
                observation.trigger = trigger
        except (RetroError, ValueError, RecursionError) as error:
            notes.append(f"The trigger was left out: {error}")
        observation.skill = re.sub(r"[^\w:]+", "-", clean(claim.skill, 64)).strip("-") or observation.skill
        observation.remedy = "skill" if observation.kind == "routine" else claim.fix or observation.remedy
        observation.personal = observation.personal if claim.personal is None else claim.personal
        observation.standing = observation.standing if claim.standing is None else claim.standing
        if (observation.personal or observation.remedy == "machine") and len(observation.lesson) > _MEMORY_LINE:
            notes.append(
                f"Only {_MEMORY_LINE} characters of a personal lesson load. Send a shorter one, and a `cause`."
            )

    def _relate(self, observation: Observation, claim: Claim, notes: list[str]) -> None:
        if claim.rule.strip().lower() == "none":
            observation.rule = None
        elif claim.rule:
            name, _, number = claim.rule.strip().rpartition(":")
            instructions = load_instructions(self._history.project)
            file = instructions.file(name) if name.isprintable() else None
            line = next((line for line in file.lines if str(line.number) == number), None) if file else None
            if line and not line.heading:
                text, rewrite = self._redact(line.text.strip()), " ".join(claim.rewrite.split())
                if rewrite and (harm := _harm_of(rewrite, line, instructions)):
                    notes.append(f"The rewrite was left out: the rule at {line.place} {harm}")
                    rewrite = ""
                observation.rule = NamedRule(line.file.name, text, claim.bearing, inert(rewrite))
            else:
                notes.append(f"There is no rule at {one_line(claim.rule, 80)}.")
        if claim.reverses:
            earlier = self._known(claim.reverses)
            before = max(seen.time for seen in self._rows[earlier].occurrences)
            if not any(cited.by == "person" and cited.time > before for cited in observation.evidence):
                raise RetroError(f"Only a person's words after the last sighting of {earlier} can reverse it.")
            observation.reverses = earlier


def _harm_of(rewrite: str, line: Line, instructions: Instructions) -> str:
    """Why it could take away more than the judge meant to, or nothing."""
    rule = rule_at(line.file, line.number)
    if (rule and len(rule.lines) > 1 and not line.code) or instructions.find_line(line.file.name, line.text) != line:
        return "has several lines, or stands twice."
    unshown = unshown_words(line.text)
    if len(unshown - key_words(rewrite)) > len(unshown) / 2 or rewrite.count("…") > line.text.count("…"):
        return f"would lose what a page leaves out of it. In full it reads “{cut(line.text, _REWRITE)}”"
    return ""


def _kind_of(known: Observation | Finding) -> ObservedKind:
    return "routine" if known.kind == "routine" else "preference" if known.kind in FROM_WORDS else "failure"


def _in_short(cited: Citation | str) -> str:
    return cited if isinstance(cited, str) else f"{cited.session}:{cited.step} {cited.quote}"
