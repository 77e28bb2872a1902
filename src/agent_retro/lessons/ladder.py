"""What to do about a lesson next. It is never said again in firmer words: it climbs a rung, or is retired."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

import msgspec

from agent_retro.base.text import count
from agent_retro.history.history import History
from agent_retro.instructions.model import Instructions, Line
from agent_retro.lessons.effect import Effect
from agent_retro.lessons.exposure import lines_of
from agent_retro.lessons.guards.acceptance import Standing, guards_of
from agent_retro.lessons.guards.alternatives import better_guard
from agent_retro.lessons.guards.replay import Replay, replay
from agent_retro.lessons.leads import rewording
from agent_retro.lessons.retirement import gone_subject
from agent_retro.lessons.verdicts import RECURRENCE
from agent_retro.triggers.derivation import call_of
from agent_retro.triggers.parsing import parse_trigger

Kind = Literal["promote", "import", "rule", "skill", "hint", "guard", "tighten", "retire", "advice"]

_IN_SKILL = 0.75
_ALWAYS_FAILS = 0.9


class Rung(msgspec.Struct, kw_only=True):
    """`number` is 1 to make it load, 2 to move it to where it acts, 3 to guard, and 0 to retire."""

    number: int
    kind: Kind
    text: str
    command: str = ""
    """What to run for it."""
    notes: list[str] = []
    paths: list[str] = []
    skill: str = ""
    trigger: dict[str, Any] | None = None


def next_rung(history: History, instructions: Instructions, effect: Effect, guards: Sequence[Standing]) -> Rung | None:
    """None while there is nothing to do but wait."""
    lesson = effect.lesson
    lines = lines_of(instructions, lesson)
    own = guards_of(guards, lesson.id, lesson.trigger)
    if gone := gone_subject(history, lesson.trigger, lesson.since, effect.last_chance):
        rung = Rung(number=0, kind="retire", text=f"Retire it: {gone}.")
    elif effect.verdict == "never loaded":
        rung = _make_it_load(instructions, effect, lines)
    elif effect.verdict == "ignored" and lesson.trigger:
        moved = None if own else _move(instructions, effect, lesson.trigger, lines)
        rung = moved or _guard(history, instructions, effect, lesson.trigger, own)
        rung.notes += filter(None, [better_guard(rung.trigger or lesson.trigger)])
    else:
        return None
    if rung.kind not in ("advice", "tighten"):
        rung.command = f"retro lessons next {lesson.id}"
    return rung


def _make_it_load(instructions: Instructions, effect: Effect, lines: list[Line]) -> Rung:
    if not lines:
        text = (
            f"Retire it, if its line was taken out of {effect.lesson.file} on purpose and not left on another branch."
        )
        return Rung(number=0, kind="retire", text=text)
    line = lines[0]
    missed = [agent for agent in effect.untold_agents if not any(one.loads(agent) == "start" for one in lines)]
    if not missed:
        text = f"It loads here. Commit {line.file.name}, and merge it into the branches where the work is done."
        return Rung(number=1, kind="advice", text=text)
    shadowed = line.file.name == "AGENTS.md" and "claude" not in line.file.loads
    if missed == ["claude"] and shadowed and instructions.file("CLAUDE.md"):
        return Rung(number=1, kind="import", text="Make it load: import AGENTS.md from CLAUDE.md, which hides it.")
    if line.heading:
        text = f"Make it load: move the section at {line.place} to where every session of that agent gets it."
        return Rung(number=1, kind="advice", text=text)
    rung = Rung(number=1, kind="promote", text="Make it load: put it where every session of that agent gets it.")
    if any(agent in one.file.cuts for one in lines for agent in missed):
        rung.notes.append(f"{line.file.name} stays over its limit, so another line is cut instead. Shorten the file.")
    return rung


def _move(instructions: Instructions, effect: Effect, written: dict[str, Any], lines: list[Line]) -> Rung | None:
    trigger = parse_trigger(written)
    if trigger.moment == "after":
        text = "Move it to where it acts: have the hook give it as a hint, right when this failure happens."
        return Rung(number=2, kind="hint", text=text, trigger=written)
    if not lines or any(line.heading or line.file.globs or line.file.kind == "skill" for line in lines):
        return None
    told = [breach for breach in effect.breaches if breach.loaded]
    ((name, times),) = Counter(breach.skill for breach in told).most_common(1)
    skill = instructions.skill(name) if name and times >= _IN_SKILL * len(told) else None
    # A personal lesson is not handed to the team, and a plugin's next update would overwrite it.
    if skill and skill.file.owner != "plugin" and (skill.file.owner != "team" or lines[0].file.owner == "team"):
        text = f"Move it to where it acts: it is broken during the skill {skill.name}, so put it among its steps."
        return Rung(number=2, kind="skill", text=text, skill=skill.name)
    # Such a rule arrives once a matching file is touched, which is too late where touching one is the mistake.
    paths = [glob for glob in trigger.mistake.edit or trigger.mistake.path if glob != "**"]
    if paths and trigger.mistake.added and lines[0].file.owner == "team" and effect.agents == ["claude"]:
        text = f"Move it to where it acts: a rule that loads with {', '.join(paths)}."
        return Rung(number=2, kind="rule", text=text, paths=[_as_rule(glob) for glob in paths])
    return None


def _as_rule(glob: str) -> str:
    return f"{glob}**" if glob.endswith("/") else f"**/{glob}" if "*" in glob and "/" not in glob else glob


def _guard(
    history: History, instructions: Instructions, effect: Effect, written: dict[str, Any], own: list[Standing]
) -> Rung:
    def advice(text: str, command: str = "") -> Rung:
        return Rung(number=3, kind="advice", text=text, command=command)

    if standing := next((one for one in own if one.mode != "hint"), own[0] if own else None):
        name = standing.guard.name
        if standing.state != "active":
            verb = "enable" if standing.state == "disabled" else "approve"
            return advice(f"Its guard {name} is {standing.state}, and so does nothing.", f"retro guard {verb} {name}")
        since = {
            breach.session
            for breach in effect.breaches
            if breach.last > standing.since and breach.mistakes > breach.stopped
        }
        if len(since) < RECURRENCE or standing.mode == "deny":
            return advice(
                f"Its guard {name} is in force ({standing.mode}); {count(len(since), 'session')} got past it."
            )
        if standing.mode != "hint":
            if not _replayed(history, instructions, standing.guard.trigger).clean:
                text = f"It was broken despite the guard {name}, which makes too many false blocks to deny. Narrow it."
                return advice(text, f"retro guard replay {name}")
            text = f"It was broken in {len(since)} sessions despite the guard {name}. Have that deny the call."
            return Rung(number=3, kind="tighten", text=text, command=f"retro guard set {name} deny")
    foreseen = _foreseeable(effect, written)
    if not foreseen:
        text = "Its trigger cannot recognise this before it happens, so it gets no guard."
        if finding := effect.lesson.finding:
            return advice(f"{text} Give the agent a more specific line.", rewording(finding))
        command = f"retro lessons track {effect.lesson.id} --command '…'"
        return advice(f"{text} Make the line more specific, or name a command that shows the mistake.", command)
    replayed = _replayed(history, instructions, foreseen)
    wrong, blocks = len(replayed.wrong), len(replayed.matches)
    if not replayed.clean:
        text = f"No guard: on replay {wrong} of its {blocks} blocks were asked for, or drew no objection."
        return advice(text, f"retro guard replay --lesson {effect.lesson.id}")
    text = f"Guard it: the replay is clean, with {wrong} likely false blocks in {blocks}."
    return Rung(number=3, kind="guard", text=text, trigger=foreseen)


def _foreseeable(effect: Effect, written: dict[str, Any]) -> dict[str, Any] | None:
    """The trigger, as far as it can be told before the call. A call that always ends that way is its own sign."""
    if parse_trigger(written).moment == "before":
        return written
    return call_of(written) if (effect.rates.after.rate or 0) >= _ALWAYS_FAILS else None


def _replayed(history: History, instructions: Instructions, written: dict[str, Any]) -> Replay:
    key = f"{instructions.fingerprint} {written!r}"
    return history.cached("replay", key, Replay, lambda: replay(history, written))
