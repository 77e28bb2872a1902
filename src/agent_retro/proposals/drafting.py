"""What code can propose for a finding: a corrected path, the lesson that its finder worded, a routine's steps."""

from __future__ import annotations

import shlex

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.text import one_line, read_text
from agent_retro.findings.model import FailedCommand, FailingHook, Finding, RefusedCall
from agent_retro.findings.safety import values_in, way_round
from agent_retro.findings.written.commands import command_pattern
from agent_retro.findings.written.paths import misleading_lines
from agent_retro.instructions.model import Instructions
from agent_retro.instructions.titles import capitalised
from agent_retro.language.wording import key_words
from agent_retro.proposals.reasons import finding_reason
from agent_retro.proposals.request import Edit, Request, Scope
from agent_retro.proposals.safeguards import is_placeholder, lacks_value

_FEWEST_STEPS = 2
_WORDS_OF_A_STEP = 3


def drafted(instructions: Instructions, finding: Finding, given: Request) -> Request:
    """The request for a finding. What the user has `given` overrides the draft.

    Where there is no draft, the error has the command to type.
    """
    request = msgspec.structs.replace(given, finding=finding.id)
    request.why = given.why or finding_reason(finding)
    request.scope = given.scope or scope_of(instructions, finding)
    if given.lesson or given.edits:
        return request
    request.lesson = finding.lesson
    if finding.mended and given.target == "auto":
        request.edits = [Edit(finding.mended.file, line=finding.mended.line, new=finding.mended.text)]
        return request
    if finding.status == "wrong" and given.target == "auto":
        request.edits = _corrections(instructions, finding)
    if finding.kind == "routine" and given.target in ("auto", "skill"):
        _draft_skill(instructions, finding, request)
    if not request.edits and (not request.lesson or lacks_value(request.lesson)):
        raise RetroError(_how_to_word(finding, request.lesson))
    return request


def replacing(finding: Finding, text: str) -> Edit:
    """The edit that gives the line behind a finding's status this text, or with none deletes it."""
    if not finding.place:
        raise RetroError(f"{finding.id} rests on no line of the instructions. Word a new one with --lesson.")
    file, line = finding.place.file, finding.place.line
    return Edit(file, line=line, new=text) if text.strip() else Edit(file, line=line, delete=True)


def scope_of(instructions: Instructions, finding: Finding) -> Scope:
    """A lesson about a hook or a permission rule that the repository does not hold is not the team's."""
    if finding.remedy == "machine":
        return "machine"
    if finding.status == "conflicting" and not finding.mended:
        return "personal"
    detail = finding.detail
    if isinstance(detail, FailingHook) or (isinstance(detail, RefusedCall) and detail.by == "hook"):
        shared = _in_team_settings(instructions, detail.hook or "hooks")
    elif isinstance(detail, RefusedCall) and detail.by == "rule":
        shared = _in_team_settings(instructions, '"deny"')
    else:
        shared = True
    return "personal" if finding.scope == "project" and not shared else finding.scope


def _in_team_settings(instructions: Instructions, text: str) -> bool:
    top = instructions.project.checkout
    paths = (top / name for loading in instructions.loadings.values() for name in loading.settings)
    return any(path.is_file() and text in read_text(path) for path in paths)


def _how_to_word(finding: Finding, unfinished: str) -> str:
    if finding.status == "wrong" and finding.place:
        return (
            f"{finding.place.file}:{finding.place.line} misleads, and no session shows what it should say. "
            f"Correct it here, or give '' to delete it:\n"
            f"  retro propose {finding.id} --replace={shlex.quote(finding.place.text)}"
        )
    quotes = [f"  “{one_line(cited.quote, 200)}”" for cited in finding.evidence if cited.by == "person"][:3]
    lines = [f"Wording {finding.id} takes judgment: {one_line(finding.title, 160)}", *quotes]
    lines += [f"This needs a value in place of the …, or where it is kept: {unfinished}"] * bool(unfinished)
    asking = f"Give the wording with --lesson, or be asked for it:\n  retro review {finding.id}"
    return "\n".join([*lines, *filter(None, [finding.advice or finding.note]), asking])


def _corrections(instructions: Instructions, finding: Finding) -> list[Edit]:
    if finding.kind == "path":
        mended = misleading_lines(instructions, finding)
    elif isinstance(finding.detail, FailedCommand) and finding.detail.fix and finding.place:
        line = instructions.find_line(finding.place.file, finding.place.text)
        failing, working = finding.detail.failing, finding.detail.fix
        is_usable = not way_round(f"`{working}`") and not values_in(f"`{working}`", instructions.project.checkout)
        mended = [(line, command_pattern(failing).sub(lambda _: working, line.text))] if line and is_usable else []
    else:
        mended = []
    changed = ((line, text) for line, text in mended if text and text != line.text and not lacks_value(text))
    return [Edit(line.file.name, line=line.number, new=text) for line, text in changed]


def _draft_skill(instructions: Instructions, finding: Finding, request: Request) -> None:
    """A list of bare verbs tells an agent nothing that it does not know, and makes no skill."""
    name = request.skill or finding.skill
    if name and instructions.skill(name):
        return
    steps = list(map(capitalised, finding.steps))
    concrete = any("`" in step or len(key_words(step)) >= _WORDS_OF_A_STEP for step in steps)
    if (
        len(steps) >= _FEWEST_STEPS
        and concrete
        and not any(is_placeholder(step) or lacks_value(step) for step in steps)
    ):
        request.target, request.skill, request.steps = "skill", name, steps
    elif request.target == "skill":
        raise RetroError(f"The sessions of {finding.id} show no steps to make a skill of. Give `steps` with --file.")
