"""A run of a skill: the request, the skill, the calls that followed, the outcome and the person's reaction."""

from __future__ import annotations

import re

import msgspec

from agent_retro import shell
from agent_retro.agents.model import Session, Step
from agent_retro.history.history import History
from agent_retro.instructions.model import Instructions
from agent_retro.signals.failures import Failure
from agent_retro.signals.pushback import Reaction
from agent_retro.signals.refusals import Refusal
from agent_retro.signals.skills import SkillStart, StartedBy, short_name
from agent_retro.skills.outcomes import DELIVERING, Facts, Outcome, judge_run, pushbacks, score, unresolved
from agent_retro.skills.spans import Span, changes_files, find_spans, is_unknown_skill, opens_turn, threads_of

MAX_MESSAGE = 600

_ADDED_STEPS = shell.CHECKS | DELIVERING
_HOSTING = re.compile(r"(?:gh|glab) \w+ (?:create|merge|ready|edit|close|comment)")
_WORD_FOR_SKILL = re.compile(r"(?i)\bskills?\b|スキル|스킬|技能|навык|habilidad")


class Message(msgspec.Struct):
    step: int
    text: str
    time: float = 0.0


class Run(msgspec.Struct, kw_only=True):
    skill: str
    session: str
    step: int
    last_step: int
    time: float
    by: StartedBy
    within: str
    """The skill that was running when this one started."""
    turns: int
    intent: Message | None
    asked_for: bool
    """The person had to name the skill in words before the agent used it."""
    calls: int
    tokens: int
    """Output tokens, with its sub-agents', and without those that the client puts down to another skill."""
    failures: list[Failure]
    refusals: list[Refusal]
    unresolved: int
    corrections: list[Message]
    reaction: Message | None
    added_next: list[str]
    """What the reaction had the agent do and the run had not: commands by their heads, and skills with a slash."""
    outcome: Outcome
    reason: str
    decided_at: int
    score: float


class SkillUsage(msgspec.Struct):
    runs: list[Run] = []
    """Oldest first."""
    unknown_skills: dict[str, int] = {}
    """How often the agent called for a skill that the client did not have."""


def find_usage(history: History, instructions: Instructions) -> SkillUsage:
    """It opens only the sessions in which a skill started, and is cached. A teammate's excerpts hold no whole run."""
    installed = installed_names(instructions)

    def build() -> SkillUsage:
        usage = SkillUsage()
        sessions = {session.id: session for session, _ in history.signals(SkillStart) if not session.partial}
        for session in sessions.values():
            steps = history.steps(session)
            usage.runs += (run for _, run in session_runs(history, session, steps, installed))
            for step in filter(is_unknown_skill, steps):
                if history.scope.covers(step.time):
                    usage.unknown_skills[step.name] = usage.unknown_skills.get(step.name, 0) + 1
        usage.runs = sorted((run for run in usage.runs if history.scope.covers(run.time)), key=lambda run: run.time)
        return usage

    return history.cached("skill runs", " ".join(sorted(installed)), SkillUsage, build)


def installed_names(instructions: Instructions) -> frozenset[str]:
    return frozenset(skill.name for skill in instructions.skills)


def session_facts(history: History, session: Session) -> Facts:
    reactions = {reaction.step: reaction for _, reaction in history.signals(Reaction, session)}
    return Facts(reactions, {failure.step: failure for _, failure in history.signals(Failure, session)})


def session_runs(
    history: History, session: Session, steps: list[Step], installed: frozenset[str]
) -> list[tuple[Span, Run]]:
    starts = [start for _, start in history.signals(SkillStart, session)]
    facts = session_facts(history, session)
    refusals = [refusal for _, refusal in history.signals(Refusal, session)]
    spans = find_spans(session, threads_of(steps), starts, installed)
    return [(span, _run(session, span, facts, refusals)) for span in spans]


def names_skill(text: str, name: str) -> bool:
    """A name such as "commit" is also a word, and counts only with a slash or beside the word "skill"."""
    short = short_name(name)
    for found in re.finditer(rf"(?a)(?<![\w.-])(/?(?:[\w-]+:)?){re.escape(short)}(?![\w-])", text, re.I):
        near = text[max(0, found.start() - 20) : found.end() + 20]
        if found[1] or "-" in short or _WORD_FOR_SKILL.search(near):
            return True
    return False


def _run(session: Session, span: Span, facts: Facts, refusals: list[Refusal]) -> Run:
    name = span.start.name
    own = [step for step in span.all_steps if short_name(step.skill) in ("", short_name(name))]
    numbers = {step.number for step in own}
    ending, objections = judge_run(span, facts), pushbacks(span, facts)
    intent = span.intent
    asked = intent and intent.kind == "person" and intent.tag != "command" and span.start.by != "command"
    return Run(
        skill=name,
        session=session.id,
        step=span.first.number,
        last_step=span.steps[-1].number,
        time=span.first.time,
        by=span.start.by,
        within=span.within,
        turns=1 + sum(map(opens_turn, span.steps[1:])),
        intent=_message(intent) if intent else None,
        asked_for=bool(asked and intent and names_skill(intent.text[:2000], name)),
        calls=sum(step.kind == "call" for step in own if step is not span.first),
        tokens=sum(step.tokens for step in own),
        failures=[failure for number in sorted(numbers) if (failure := facts.failures.get(number))],
        refusals=[refusal for refusal in refusals if refusal.step in numbers],
        unresolved=len(unresolved(span, facts)),
        corrections=list(map(_message, objections)),
        reaction=_message(span.reply) if span.reply else None,
        added_next=[] if span.reply in objections else _added_next(span),
        outcome=ending.outcome,
        reason=ending.reason,
        decided_at=ending.step,
        score=score(ending, len(objections)),
    )


def _message(step: Step) -> Message:
    return Message(step.number, step.text[:MAX_MESSAGE], step.time)


def _added_next(span: Span) -> list[str]:
    if span.reply and span.reply.tag == "command":
        return [f"/{span.reply.name}"] if span.reply.name != span.start.name and span.aftermath else []
    # After further edits, a check or a commit belongs to those edits.
    if any(map(changes_files, span.aftermath)):
        return []
    done = set(_heads(span.all_steps))
    return [head for head in dict.fromkeys(_heads(span.aftermath)) if head not in done]


def _heads(steps: list[Step]) -> list[str]:
    commands = (command for step in steps if step.action == "shell" for command in shell.parse(step.text))
    return [command.head for command in commands if command.purpose in _ADDED_STEPS or _HOSTING.fullmatch(command.head)]
