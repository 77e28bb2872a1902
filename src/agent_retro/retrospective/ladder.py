"""What to do about a lesson next. It is never said again in firmer words: it climbs a rung, or is retired."""

from __future__ import annotations

from collections import Counter
from typing import Any

import msgspec

from agent_retro.agents.known import AGENTS
from agent_retro.base.text import count
from agent_retro.effect.exposure import lines_of
from agent_retro.effect.measuring import Effect
from agent_retro.effect.retirement import gone_subject
from agent_retro.effect.verdicts import RECURRENCE
from agent_retro.guards.acceptance import Standing, guards_of, list_guards
from agent_retro.guards.alternatives import better_guard
from agent_retro.guards.replay import replay
from agent_retro.history.history import History
from agent_retro.instructions.model import Instructions, Line
from agent_retro.instructions.unloaded import unloaded
from agent_retro.language.wording import key_words
from agent_retro.retrospective.next_step import NextStep, guard_step
from agent_retro.triggers.derivation import call_of
from agent_retro.triggers.parsing import parse_trigger

_IN_SKILL = 0.75
_ALWAYS_FAILS = 0.9


def next_rung(history: History, instructions: Instructions, effect: Effect) -> NextStep | None:
    """None while there is nothing to do but wait."""
    lesson = effect.lesson
    lines = lines_of(instructions, lesson)
    if gone := gone_subject(history, lesson.trigger, lesson.since, effect.last_chance):
        step = NextStep("retire", f"Retire it: {gone}.")
    elif effect.verdict == "never loaded":
        step = _make_it_load(instructions, effect, lines)
    elif effect.verdict == "ignored" and lesson.trigger:
        own = guards_of(list_guards(history.project), lesson.id, lesson.trigger)
        moved = _stricter(history, effect, own) if own else _move(instructions, effect, lesson.trigger, lines)
        step = moved or _guard(history, effect, lesson.trigger)
        step.notes += filter(None, [better_guard(step.trigger or lesson.trigger)])
    else:
        return None
    if step.kind not in ("advice", "tighten"):
        step.command = f"retro lessons next {lesson.id}"
    return step


def idle_rung(instructions: Instructions, effect: Effect) -> NextStep | None:
    """For a line whose occasion has not come for long: have it load only when it does, or take it out."""
    lines = lines_of(instructions, effect.lesson)
    if not lines or lines[0].file.globs:
        return None
    for skill in instructions.skills:
        if skill.file.owner == lines[0].file.owner and key_words(skill.name) <= key_words(" ".join(lines[0].section)):
            return NextStep("shelve", f"Move it to the skill {skill.name}.", rung=2, skill=skill.name)
    return _by_paths(effect, lines[0]) or NextStep("retire", "Take it out, unless it guards against something rare.")


def _make_it_load(instructions: Instructions, effect: Effect, lines: list[Line]) -> NextStep:
    if not lines:
        text = (
            f"Retire it, if its line was taken out of {effect.lesson.file} on purpose and not left on another branch."
        )
        return NextStep("retire", text)
    line = lines[0]
    missed = [agent for agent in effect.untold_agents if not any(copy.loads(agent) == "start" for copy in lines)]
    if not missed:
        text = f"It loads here. Commit {line.file.name}, and merge it into the branches where the work is done."
        return NextStep("advice", text, rung=1)
    part = next((part for part in unloaded(instructions, missed) if part.file is line.file), None)
    # A file that another agent reads stays where it is, and gives up only a copy of the line.
    if part and part.changes and (part.cause != "wrong file" or len(part.changes) == 1):
        return NextStep("import", f"Make it load. {part.fix}", rung=1)
    # Within a full file the line would push another out, and only a personal lesson has another file to go to.
    if part and part.cause != "wrong file" and (part.cause != "past limit" or line.file.owner == "team"):
        return NextStep("advice", f"Make it load. {part.fix}", rung=1)
    if line.heading:
        text = f"Make it load: move the section at {line.place} to where every session of that agent gets it."
        return NextStep("advice", text, rung=1)
    return NextStep("promote", "Make it load: put it where every session of that agent gets it.", rung=1)


def _move(instructions: Instructions, effect: Effect, written: dict[str, Any], lines: list[Line]) -> NextStep | None:
    trigger = parse_trigger(written)
    if trigger.moment == "after":
        text = "Move it to where it acts: have the hook give it as a hint, right when this failure happens."
        return NextStep("hint", text, rung=2, trigger=written)
    if not lines or any(line.heading or line.file.globs or line.file.kind == "skill" for line in lines):
        return None
    told = [breach for breach in effect.breaches if breach.loaded]
    name, times = next(iter(Counter(breach.skill for breach in told).most_common(1)), ("", 0))
    skill = instructions.skill(name) if name and times >= _IN_SKILL * len(told) else None
    # A personal lesson is not handed to the team, and a plugin's next update would overwrite it.
    if skill and skill.file.owner != "plugin" and (skill.file.owner != "team" or lines[0].file.owner == "team"):
        text = f"Move it to where it acts: it is broken during the skill {skill.name}, so put it among its steps."
        return NextStep("skill", text, rung=2, skill=skill.name)
    return _by_paths(effect, lines[0])


def _by_paths(effect: Effect, line: Line) -> NextStep | None:
    """Such a rule arrives once a matching file is touched, which is too late where touching one is the mistake."""
    mistake = parse_trigger(effect.lesson.trigger).mistake if effect.lesson.trigger else None
    paths = [glob for glob in mistake.edit or mistake.path if glob != "**"] if mistake and mistake.added else []
    if not paths or line.file.owner != "team" or effect.agents != ["claude"]:
        return None
    text = f"Move it to where it acts: a rule that loads only with {', '.join(paths)}."
    return NextStep("rule", text, rung=2, paths=list(map(_as_rule, paths)))


def _as_rule(glob: str) -> str:
    return f"{glob}**" if glob.endswith("/") else f"**/{glob}" if "*" in glob and "/" not in glob else glob


def _stricter(history: History, effect: Effect, own: list[Standing]) -> NextStep | None:
    """For a lesson that has a guard. None where that is only a hint, and has not helped."""
    standing = next((guard for guard in own if guard.mode != "hint"), own[0])
    name = standing.guard.name
    passed = (breach for breach in effect.breaches if breach.last > standing.since and breach.mistakes > breach.stopped)
    since = len({breach.cited.session for breach in passed})
    if standing.state != "active" or standing.mode == "deny" or since < RECURRENCE:
        return msgspec.structs.replace(guard_step(standing), kind="advice")
    if standing.mode == "hint":
        return None
    if not replay(history, standing.guard.enforced).clean:
        text = f"It was broken despite the guard {name}, which makes too many false blocks to deny. Narrow it."
        return _no_guard(text, f"retro guard replay {name}")
    text = f"It was broken in {since} sessions despite the guard {name}. Have that deny the call."
    return NextStep("tighten", text, f"retro guard set {name} deny", rung=3)


def _guard(history: History, effect: Effect, written: dict[str, Any]) -> NextStep:
    lesson = effect.lesson
    if effect.agents and not any(AGENTS[agent].guarded for agent in effect.agents):
        return _no_guard(f"No guard acts in {AGENTS[effect.agents[0]].title}. Make the line more specific.")
    if not (foreseen := _foreseeable(effect, written)):
        text = "Its trigger cannot recognise this before it happens, so it gets no guard. Make the line more specific."
        return _no_guard(text, lesson.finding and f"retro review {lesson.finding}")
    replayed = replay(history, foreseen, demanded_at="" if lesson.id else lesson.file)
    blocks = len(replayed.matches)
    if not blocks:
        return _no_guard("No guard: on replay it would never have acted. Make the line more specific.")
    if not replayed.clean:
        text = f"No guard: on replay {len(replayed.wrong)} of its {blocks} blocks were asked for, or drew no objection."
        return _no_guard(text, lesson.id and f"retro guard replay {lesson.id}")
    text = f"Guard it: a hook warns the agent as it happens. It would have done so {count(blocks, 'time')}."
    return NextStep("guard", text, rung=3, trigger=foreseen)


def _no_guard(text: str, command: str = "") -> NextStep:
    return NextStep("advice", text, command, rung=3)


def _foreseeable(effect: Effect, written: dict[str, Any]) -> dict[str, Any] | None:
    """The trigger, as far as it can be told before the call. A call that always ends that way is its own sign."""
    if parse_trigger(written).moment == "before":
        return written
    return call_of(written) if (effect.rates.after.rate or 0) >= _ALWAYS_FAILS else None
