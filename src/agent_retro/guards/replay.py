"""A trigger run over all history: what it would have stopped, and which of that would likely have been wrong."""

from __future__ import annotations

from typing import Any

import msgspec

from agent_retro.agents.known import AGENTS
from agent_retro.agents.model import Session
from agent_retro.base.errors import RetroError
from agent_retro.effect.excuses import mentions, named, was_asked
from agent_retro.guards.acceptance import Standing, change_guard, find_guard
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.instructions.model import Instructions
from agent_retro.triggers.derivation import describe_trigger, listed
from agent_retro.triggers.drafting import demanding_line
from agent_retro.triggers.matching import Judgment
from agent_retro.triggers.model import MESSAGE, Act, Trigger
from agent_retro.triggers.parsing import parse_trigger
from agent_retro.triggers.timeline import Timeline, chances_in, timeline_of, whole_sessions

NO_SESSIONS = "No session was read, so there is no replay. If the transcripts lie elsewhere, give --from."
TOLERATED = 0.1
"""The share of wrong blocks in a clean replay."""
# People do not object every time. A form is unwanted if they did in this many sessions and for this share of it,
OBJECTING_SESSIONS = 2
OBJECTED_SHARE = 0.2
# or if this share of it went wrong in one way or another.
TROUBLED_SHARE = 2 / 3
_FRESH_CALLS = 3


class Match(msgspec.Struct, kw_only=True):
    session: str
    step: int
    time: float
    command: str
    """The call's whole text; for a file tool the path, and for a message its words."""
    form: str
    """What fitted, in short: `git stash list`."""
    succeeded: bool
    asked: bool
    """The person's last message named it and did not forbid it, or waived the checks that it needs."""
    objected: bool
    """It was refused or interrupted, or the person's next message pushed back on it."""
    missing: list[str] = []
    likely_false: bool = False
    """The person asked for it, or it succeeded and nobody objected."""
    unwanted_elsewhere: bool = False
    """Nobody asked for it, and others of its form often failed or drew an objection, or a line demands it."""

    @property
    def wrong(self) -> bool:
        return self.likely_false and not self.unwanted_elsewhere


class Replay(msgspec.Struct, kw_only=True):
    trigger: dict[str, Any]
    matches: list[Match]
    chances: int
    sessions_searched: int
    demanded_at: str = ""
    """The line of the instructions that demands it."""

    @property
    def wrong(self) -> list[Match]:
        return [match for match in self.matches if match.wrong]

    @property
    def clean(self) -> bool:
        """Never where no session was read."""
        return self.sessions_searched > 0 and len(self.wrong) <= TOLERATED * len(self.matches)

    @property
    def against_denial(self) -> str:
        """Why history does not bear out a denial; empty if it does."""
        if not self.sessions_searched:
            return NO_SESSIONS
        if not self.clean:
            return f"On replay {len(self.wrong)} of its {len(self.matches)} blocks are likely false."
        # The checks may run where no transcript shows them, as in a git hook. Then every block would be false.
        if self.demanded_at and 0 < sum(match.likely_false for match in self.matches) == self.chances:
            return f"No session ever kept the order that {self.demanded_at} demands, and nobody objected."
        return ""


def deny(history: History, name: str, *, force: bool = False) -> Standing:
    """Have an approved guard stop the call, if its replay bears that out."""
    standing = find_guard(history.project, name)
    if (
        standing.mode in ("warn", "ask")
        and not force
        and (why := replay(history, standing.guard.enforced).against_denial)
    ):
        raise RetroError(f"{why} See `retro guard replay {name}`. To deny all the same, add --force.")
    return change_guard(history.project, name, mode="deny")


def replay(history: History, written: dict[str, Any], *, demanded_at: str = "") -> Replay:
    """Oldest first. Raises RetroError for a faulty trigger. `demanded_at` is the written rule that it enforces."""
    instructions = load_instructions(history.project)
    key = repr((instructions.fingerprint, written, demanded_at))
    return history.cached("replay", key, Replay, lambda: _replay(history, instructions, written, demanded_at))


def _replay(history: History, instructions: Instructions, written: dict[str, Any], demanded_at: str) -> Replay:
    trigger, sessions = parse_trigger(written), whole_sessions(history)
    result = Replay(trigger=written, matches=[], chances=0, sessions_searched=len(sessions))
    for session in sessions:
        timeline = timeline_of(history, session, history.steps(session))
        for position, judgment in chances_in(timeline, trigger):
            if history.scope.covers(timeline[position][0].time):
                result.chances += 1
                if judgment.mistake:
                    match = _match(history, session, timeline, position, trigger, judgment)
                    match.missing = [describe_trigger(listed(written["needs"])[at]) for at in judgment.missing]
                    result.matches.append(match)
    forms: dict[str, list[Match]] = {}
    for match in result.matches:
        forms.setdefault(match.form, []).append(match)
    unwanted = {form for form, matches in forms.items() if _is_unwanted(matches)}
    line = demanding_line(instructions, written) if trigger.needs else None
    result.demanded_at = line.place if line else demanded_at
    for match in result.matches:
        match.likely_false = not match.objected and (match.asked or match.succeeded)
        # Nobody watches for every slip, so silence says less than the project's own written demand.
        match.unwanted_elsewhere = not match.asked and (match.form in unwanted or bool(result.demanded_at))
    return result


def _is_unwanted(matches: list[Match]) -> bool:
    objected = [match.session for match in matches if match.objected]
    if len(set(objected)) >= OBJECTING_SESSIONS and len(objected) >= OBJECTED_SHARE * len(matches):
        return True
    return sum(match.objected or not match.succeeded for match in matches) >= TROUBLED_SHARE * len(matches)


def _match(
    history: History, session: Session, timeline: Timeline, position: int, trigger: Trigger, judgment: Judgment
) -> Match:
    step, act = timeline[position]
    form, name = named(trigger, act, judgment.at)
    # A guard's own denial is no second opinion on it.
    refused = step.status == "refused" and step.refused_by != "nobody" and "retro guard " not in step.output
    # A missing result is no sign of a failure.
    unknown = step.status == "pending" or "results" in AGENTS[session.agent].lacks
    return Match(
        session=session.id,
        step=step.number,
        time=step.time,
        command=act.text if act.sort in ("shell", MESSAGE) else act.locate(act.path) or act.text,
        form=form,
        succeeded=act.outcome == "ok" or unknown or _failed_elsewhere(trigger, act, judgment.at),
        asked=was_asked(history, session, timeline, position, trigger, judgment),
        objected=refused or step.status == "interrupted" or _drew_pushback(timeline, position, name),
    )


def _failed_elsewhere(trigger: Trigger, act: Act, at: int) -> bool:
    """A later command of the line failed, which is nothing against this one."""
    heads = [command.head for command in act.commands]
    return not trigger.mistake.about_result and act.blamed in heads[at + 1 :] and act.blamed != heads[at]


def _drew_pushback(timeline: Timeline, position: int, name: str) -> bool:
    """Most pushback is about something else, so it has to come at once or name the thing."""
    for at in range(position + 1, len(timeline)):
        message = timeline[at][1]
        if message.sort == MESSAGE:
            return bool(message.pushback) and (at - position <= _FRESH_CALLS or mentions(message.text.lower(), name))
    return False
