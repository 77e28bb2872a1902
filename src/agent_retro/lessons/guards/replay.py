"""A trigger run over all history: what it would have stopped, and which of that would likely have been wrong."""

from __future__ import annotations

import re
from typing import Any

import msgspec

from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.signals.pushback import Reaction
from agent_retro.transcripts.model import Session
from agent_retro.triggers.checklists import demanding_line
from agent_retro.triggers.derivation import describe_trigger, listed
from agent_retro.triggers.matching import Judgment, paths_of
from agent_retro.triggers.model import MESSAGE, Act, Trigger
from agent_retro.triggers.parsing import parse_trigger
from agent_retro.triggers.timeline import Timeline, chances_in, timeline_of, whole_sessions

TOLERATED = 0.1
"""The share of wrong blocks in a clean replay."""
# People do not object every time. A form is unwanted if they did in this many sessions and for this share of it,
OBJECTING_SESSIONS = 2
OBJECTED_SHARE = 0.2
# or if this share of it went wrong in one way or another.
TROUBLED_SHARE = 2 / 3
_FRESH_CALLS = 3
_NEGATION = re.compile(
    r"\b(?:no|not|never|without|avoid|stop|instead|nicht|keine?|nie|ohne|pas|jamais|sans|nunca|sin|não|sem|не|без)\b"
    r"|n['’]t\b|\bdont\b|ないで|禁止|不要|别|지 ?마"
)
_WAIVER = re.compile(
    r"(?:\b(?:skip\w*|without|no need|ohne|sans|sin|sem|без)\b|(?:n['’]?t|\bnot) (?:run|bother))[^.!?;\n]{0,30}"
    r"\b(?:test|lint|check|format|fmt|build|ci\b)|no-verify"
)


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
    """The line of the instructions that demands this very order."""

    @property
    def wrong(self) -> list[Match]:
        return [match for match in self.matches if match.wrong]

    @property
    def clean(self) -> bool:
        """Never where no session was read."""
        return self.sessions_searched > 0 and len(self.wrong) <= TOLERATED * len(self.matches)


def replay(history: History, written: dict[str, Any]) -> Replay:
    """Oldest first. Raises RetroError for a faulty trigger."""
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
    # Nobody watches for a check that was left out, so silence says less than the project's own written demand.
    if trigger.needs and (line := demanding_line(load_instructions(history.project), written)):
        result.demanded_at, unwanted = line.place, set(forms)
    for match in result.matches:
        match.likely_false = not match.objected and (match.asked or match.succeeded)
        match.unwanted_elsewhere = not match.asked and match.form in unwanted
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
    form, name = _named(trigger, act, judgment.at)
    earlier = next((timeline[at] for at in range(position - 1, -1, -1) if timeline[at][1].sort == MESSAGE), None)
    # To ask for a push is not to ask for one without its checks, nor for its failure.
    askable = not trigger.needs and not trigger.mistake.about_result and act.sort != MESSAGE
    asked = askable and earlier is not None and _asks_for(earlier[1], name)
    if asked and earlier:
        asked = not any(one.step == earlier[0].number and one.durable for _, one in history.signals(Reaction, session))
    if trigger.needs and earlier and not earlier[1].pushback:
        asked = bool(_WAIVER.search(earlier[1].text.lower()))
    # A guard's own denial is no second opinion on it.
    refused = step.status == "refused" and step.refused_by != "nobody" and "retro guard " not in step.output
    return Match(
        session=session.id,
        step=step.number,
        time=step.time,
        command=act.text if act.sort in ("shell", MESSAGE) else act.locate(act.path) or act.text,
        form=form,
        succeeded=act.outcome == "ok" or _failed_elsewhere(trigger, act, judgment.at),
        asked=asked,
        objected=refused or step.status == "interrupted" or _drew_pushback(timeline, position, name),
    )


def _failed_elsewhere(trigger: Trigger, act: Act, at: int) -> bool:
    """A later command of the line failed, which is nothing against this one."""
    heads = [command.head for command in act.commands]
    return not trigger.mistake.about_result and act.blamed in heads[at + 1 :] and act.blamed != heads[at]


def _named(trigger: Trigger, act: Act, at: int) -> tuple[str, str]:
    """The match's form, and the word that a person would call it by."""
    mistake = trigger.mistake
    if act.commands and (mistake.command or mistake.purpose):
        command = act.commands[at]
        wanted = next((one[0] for one in mistake.command if one[0].program == command.program), command)
        flags = [flag.lstrip("-") for flag in wanted.flags if flag.startswith("--") and wanted is not command]
        return command.head, (flags or [*wanted.subcommand] or [wanted.program])[-1]
    paths = (
        paths_of(act, at, "path")
        if act.path or (act.commands and (mistake.read or mistake.edit or mistake.path))
        else []
    )
    folder, _, name = paths[-1].rpartition("/") if paths else ("", "", "")
    return f"{folder}/" if folder else name or act.tool or MESSAGE, name


def _mentions(text: str, name: str) -> bool:
    return bool(name) and bool(re.search(rf"(?<![a-z0-9]){re.escape(name.lower())}(?:e?s|e?d|ing)?(?![a-z0-9])", text))


def _asks_for(message: Act, name: str) -> bool:
    clauses = re.split(r"[.!?;,](?:\s|$)|[\n。、]", message.text.lower())
    naming = [clause for clause in clauses if _mentions(clause, name)]
    return bool(naming) and not message.pushback and not any(map(_NEGATION.search, naming))


def _drew_pushback(timeline: Timeline, position: int, name: str) -> bool:
    """Most pushback is about something else, so it has to come at once or name the thing."""
    for at in range(position + 1, len(timeline)):
        message = timeline[at][1]
        if message.sort == MESSAGE:
            return bool(message.pushback) and (at - position <= _FRESH_CALLS or _mentions(message.text.lower(), name))
    return False
