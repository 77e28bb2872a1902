"""Why a trigger's match is not, or not surely, a breach of the rule. A wrong accusation costs more than none."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Literal

from agent_retro.agents.model import Session, Step
from agent_retro.base.paths import is_rooted
from agent_retro.effect.exposure import Exposure
from agent_retro.history.history import History
from agent_retro.language.clauses import clauses
from agent_retro.shell import CHECKS, Command
from agent_retro.signals.pushback import Reaction
from agent_retro.triggers.matching import Judgment, holds, paths_of, working_folder
from agent_retro.triggers.model import MESSAGE, Act, Pattern, Trigger
from agent_retro.triggers.phrasing import SPAN
from agent_retro.triggers.timeline import Timeline

Excuse = Literal["", "exempt", "doubtful"]

_WAIVER = re.compile(
    r"(?:\b(?:skip\w*|without|no need|ohne|sans|sin|sem|без)\b|(?:n['’]?t|\bnot) (?:run|bother))[^.!?;\n]{0,30}"
    r"\b(?:test|lint|check|format|fmt|build|ci\b)|no-verify"
)
_UNTOLD_SUBAGENTS = ("Explore", "Plan")
_ONLY_LOOKS = frozenset({"list", "ls", "show", "view", "info", "search", "whoami", "--help", "--version", "--dry-run"})
_MACHINE_WIDE = frozenset({"-g", "--global"})
_RUNS_ALL_CHECKS = re.compile(r"\b(?:checks?|verify|validate|ci|qa|all|pre-?commit|pre-?push|prek|lefthook|hk)\b")
_PROSE = re.compile(r"\.(?:mdx?|txt|rst|adoc|log|png|jpe?g|svg|gif)$|(?:^|/)(?:LICENSE|\.gitignore)$|^\.git/", re.I)


def excuse(exposure: Exposure, position: int, trigger: Trigger, judgment: Judgment, *, exact: bool) -> Excuse:
    """An `exact` trigger says for itself which checks count, and what makes them due."""
    session, timeline = exposure.session, exposure.timeline
    step, act = timeline[position]
    thread = session.threads[step.thread]
    if thread.kind == "guardian" or thread.agent_type in _UNTOLD_SUBAGENTS:
        return "exempt"
    if act.commands and _is_beside_the_point(trigger.mistake, act, judgment.at):
        return "exempt"
    if trigger.needs:
        said = _last_message(timeline, position)
        if said and _WAIVER.search(said[1].text.lower()):
            return "exempt"
        return "" if exact else _unchecked(timeline[: position + 1], trigger, judgment)
    asked = _can_be_asked_for(trigger) and (
        was_asked(exposure.history, session, timeline, position, trigger, judgment)
        or _was_prompted(exposure.steps, step, trigger.mistake)
    )
    return "exempt" if asked else ""


def was_asked(
    history: History, session: Session, timeline: Timeline, position: int, trigger: Trigger, judgment: Judgment
) -> bool:
    """The person's last message named it and did not forbid it, or waived the checks that it needs."""
    act, said = timeline[position][1], _last_message(timeline, position)
    if not said or said[1].pushback:
        return False
    # To ask for a push is not to ask for one without its checks, nor for its failure.
    if trigger.needs:
        return bool(_WAIVER.search(said[1].text.lower()))
    if trigger.mistake.about_result or act.sort == MESSAGE:
        return False
    name = named(trigger, act, judgment.at)[1]
    naming = [clause for clause in clauses(said[1].text) if mentions(clause.text.lower(), name)]
    if not naming or any(clause.negated for clause in naming):
        return False
    reactions = (reaction for _, reaction in history.signals(Reaction, session))
    return not any(reaction.step == said[0].number and reaction.durable for reaction in reactions)


def _last_message(timeline: Timeline, position: int) -> tuple[Step, Act] | None:
    return next((timeline[at] for at in range(position - 1, -1, -1) if timeline[at][1].sort == MESSAGE), None)


def named(trigger: Trigger, act: Act, at: int) -> tuple[str, str]:
    """The match's form, and the word that a person would call it by."""
    mistake = trigger.mistake
    if act.commands and (mistake.command or mistake.purpose):
        command = act.commands[at]
        wanted = next((line[0] for line in mistake.command if line[0].program == command.program), command)
        flags = [flag.lstrip("-") for flag in wanted.flags if flag.startswith("--") and wanted is not command]
        return command.head, (flags or [*wanted.subcommand] or [wanted.program])[-1]
    paths = (
        paths_of(act, at, "path")
        if act.path or (act.commands and (mistake.read or mistake.edit or mistake.path))
        else []
    )
    folder, _, name = paths[-1].rpartition("/") if paths else ("", "", "")
    return f"{folder}/" if folder else name or act.tool or MESSAGE, name


def mentions(text: str, name: str) -> bool:
    return bool(name) and bool(re.search(rf"(?<![a-z0-9]){re.escape(name.lower())}(?:e?s|e?d|ing)?(?![a-z0-9])", text))


def _is_beside_the_point(mistake: Pattern, act: Act, at: int) -> bool:
    """It ran outside the project, only looked at something, or had a program write the file."""
    command = act.commands[at]
    folders = [working_folder(act, at), *(word for word in command.words[1:2] if command.words[0] == "-C")]
    if not mistake.folder and any("$" in folder or is_rooted(act.locate(folder)) for folder in folders):
        return True
    if mistake.edit and not _edits_by_hand(command):
        return True
    named = {word for line in mistake.command for wanted in line for word in wanted.words}
    return bool({*command.subcommand, *command.flags} & (_ONLY_LOOKS | _MACHINE_WIDE) - named)


def _edits_by_hand(command: Command) -> bool:
    return command.edits_in_place or command.program in ("cat", "echo", "printf", "tee")


def _can_be_asked_for(trigger: Trigger) -> bool:
    """To ask for a commit, or for a change to a file, is not to ask for one done the wrong way."""
    manner = any(part.input or part.added or part.folder for part in (trigger.mistake, *trigger.mistake.unless))
    return not (manner or trigger.without)


def _was_prompted(steps: Sequence[Step], step: Step, mistake: Pattern) -> bool:
    """The task, a plan or a skill spelt out the command, or named the file."""
    name = step.path.rpartition("/")[2]
    words = [name] if name else [line[0].program for line in mistake.command]
    prompts = (
        other.text
        for other in steps
        if other.time <= step.time
        if (other.kind == "program" and not other.thread) or (other.kind == "notice" and other.tag in ("plan", "skill"))
    )
    lines = (line for text in prompts for line in text.split("\n") if any(word in line for word in words))
    wishes = [clause.text for line in lines for clause in clauses(line) if not clause.negated]
    if name:
        return any(name in wish for wish in wishes)
    return any(holds(mistake, Act("shell", span)) for wish in wishes for span in SPAN.findall(wish) or [wish])


def _unchecked(timeline: Timeline, trigger: Trigger, judgment: Judgment) -> Excuse:
    """It is sure only where code was changed, and nothing like the missing check ran at any point after that."""
    acts = [act for _, act in timeline]
    last = acts[-1]
    if last.outcome != "ok":
        return "doubtful"  # a hook may have run the check, and stopped it
    if trigger.since:
        earlier = (at for at in range(len(acts) - 2, -1, -1) if acts[at].outcome == "ok")
        begin = next((at + 1 for at in earlier if holds(trigger.mistake, acts[at])), 0)
        changed = next((at for at in range(begin, len(acts)) if _makes_due(trigger, acts[at])), None)
        if changed is None:
            return "exempt"
        acts = acts[changed:]
    unmet = (trigger.needs[at] for at in judgment.missing)
    return "doubtful" if all(_may_have_run(need, acts) for need in unmet) else ""


def _makes_due(trigger: Trigger, act: Act) -> bool:
    if act.outcome != "ok" or not any(holds(pattern, act) for pattern in trigger.since):
        return False
    if any(pattern.edit != ("**",) for pattern in trigger.since):
        return True
    places = [at for at, command in enumerate(act.commands) if _edits_by_hand(command)] if act.commands else [0]
    return any(not is_rooted(path) and not _PROSE.search(path) for at in places for path in paths_of(act, at, "edit"))


def _may_have_run(need: Pattern, acts: Sequence[Act]) -> bool:
    """Under another name, within a task that runs all checks, or from a git hook whose output shows it."""
    wanted = [line[0] for line in need.command]
    purposes = {*need.purpose, *(command.purpose for command in wanted)} & CHECKS
    names = {*purposes, *(command.head.rpartition(" ")[2] for command in wanted)}
    hook_output = [
        line for line in acts[-1].output.lower().split("\n") if line.strip() and not _is_gits(line, acts[-1])
    ]
    return (
        any(name in line for name in names for line in hook_output)
        or any(holds(need._replace(outcome=()), act) for act in acts)
        or any(
            command.purpose in purposes or (command.purpose in CHECKS and _runs_all(command))
            for act in acts
            for command in act.commands
        )
    )


def _is_gits(line: str, act: Act) -> bool:
    """It repeats the message, or names a file."""
    return line.rpartition("] ")[2].strip() in act.text.lower() or "/" in line


def _runs_all(command: Command) -> bool:
    """`cargo check` and `ruff check` are one check each."""
    return command.program not in ("cargo", "ruff", "biome", "deno") and bool(_RUNS_ALL_CHECKS.search(command.head))
