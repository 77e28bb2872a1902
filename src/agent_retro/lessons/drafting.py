"""What code can propose for a finding: a corrected path, the lesson that its finder worded, a skill's skeleton."""

from __future__ import annotations

import re
import shlex

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.text import one_line, read_text
from agent_retro.findings.model import Finding
from agent_retro.findings.written.commands import command_pattern
from agent_retro.findings.written.paths import misleading_lines
from agent_retro.instructions.memory import cut_text
from agent_retro.instructions.model import Instructions, Line
from agent_retro.instructions.titles import capitalised, name_for
from agent_retro.lessons.checks import ignored_error
from agent_retro.lessons.reasons import finding_reason
from agent_retro.lessons.request import Edit, Request, Scope

_ELSEWHERE = {"setting": "a setting", "hook": "a hook that needs mending"}
_TEAM_SETTINGS = (".claude/settings.json", ".codex/hooks.json", ".codex/config.toml", ".gemini/settings.json")
_ELIDED_VALUE = re.compile(r"\w=…")
_ORDINAL = re.compile(r"^(?:first|then|next|finally|and)\b,? ", re.I)
_DEFINITION = re.compile(r"\s*[-*] `[^`]+`(?::| [-–—]) ")
_ROUTINE_CHARACTERS = 240


def drafted(instructions: Instructions, finding: Finding, given: Request) -> Request:
    """The request for a finding. What the user has `given` overrides the draft.

    Where there is no draft, the error has the command to type.
    """
    request = msgspec.structs.replace(given, finding=finding.id)
    request.why = given.why or finding_reason(finding)
    request.scope = given.scope or scope_of(instructions, finding)
    if given.lesson or given.edits:
        return request
    place = f"{finding.place.file}:{finding.place.line}" if finding.place else "the instructions"
    if finding.status == "ignored":
        raise ignored_error(place, finding)
    if finding.status == "covered":
        raise RetroError(f"{finding.id} needs no proposal: {place} covers it.")
    if finding.remedy in _ELSEWHERE and given.target == "auto":
        advice = finding.subject.get("advice") or finding.lesson or finding.title
        raise RetroError(
            f"The real fix for {finding.id} is {_ELSEWHERE[finding.remedy]}, not an instruction.\n{advice}"
        )
    request.lesson = finding.lesson
    if finding.status == "wrong" and given.target == "auto":
        request.edits = _corrections(instructions, finding)
    if finding.kind == "routine" and given.target in ("auto", "skill"):
        _sketch_skill(instructions, finding, request)
    if not request.edits and (not request.lesson or _ELIDED_VALUE.search(request.lesson)):
        raise RetroError(_how_to_word(finding, f"retro propose {finding.id}"))
    return request


def replacing(finding: Finding, text: str) -> Edit:
    """The edit that gives the line behind a finding's status this text, or with none deletes it."""
    if not finding.place:
        raise RetroError(f"{finding.id} rests on no line of the instructions. Word a new one with --lesson.")
    file, line = finding.place.file, finding.place.line
    return Edit(file, line=line, new=text) if text.strip() else Edit(file, line=line, delete=True)


def scope_of(instructions: Instructions, finding: Finding) -> Scope:
    """A lesson about a hook, a permission rule or a skill that the repository does not hold is not the team's."""
    if finding.remedy == "machine":
        return "machine"
    if finding.status == "conflicting":
        return "personal"
    subject = finding.subject
    if finding.kind == "hook" or subject.get("by") == "hook":
        shared = _in_team_settings(instructions, subject.get("hook") or "hooks")
    elif subject.get("by") == "rule" and subject.get("command") != "sleep":  # the client itself blocks that
        shared = _in_team_settings(instructions, '"deny"')
    elif finding.kind == "preference" and subject.get("skill"):
        skill = instructions.skill(subject["skill"])
        shared = skill is not None and skill.file.owner == "team"
    else:
        shared = True
    return "personal" if finding.scope == "project" and not shared else finding.scope


def _in_team_settings(instructions: Instructions, text: str) -> bool:
    paths = (instructions.project.checkout / name for name in _TEAM_SETTINGS)
    return any(path.is_file() and text in read_text(path) for path in paths)


def _how_to_word(finding: Finding, command: str) -> str:
    if finding.status == "wrong" and finding.place:
        return (
            f"{finding.place.file}:{finding.place.line} misleads, and no session shows what it should say. "
            f"Correct it here, or give '' to delete it:\n  {command} --replace={shlex.quote(finding.place.text)}"
        )
    quotes = [f"  “{one_line(cited.quote, 200)}”" for cited in finding.evidence if cited.by == "person"][:3]
    if finding.lesson:
        ask, lesson = "Put the right value in place of the …:", finding.lesson
        quotes = [f"  “{one_line(one.quote, 200)}”" for one in finding.evidence if re.search(r"[A-Z]=", one.quote)][:2]
    else:
        ask, lesson = "Say what the agent should do:", "One general line."
    hint = finding.subject.get("advice") or finding.subject.get("note")
    opening = f"Wording {finding.id} takes judgment: {one_line(finding.title, 160)}"
    return "\n".join([opening, *quotes, *filter(None, [hint]), ask, f"  {command} --lesson {shlex.quote(lesson)}"])


def _corrections(instructions: Instructions, finding: Finding) -> list[Edit]:
    if finding.kind == "path":
        mended = misleading_lines(instructions, finding)
    elif finding.kind == "failure" and finding.place:
        line = instructions.find_line(finding.place.file, finding.place.text)
        failing, working = finding.terms
        mended = [(line, command_pattern(failing).sub(lambda _: working, line.text))] if line else []
    else:
        mended = []
    usable = [(line, text) for line, text in mended if text and text != line.text and not _ELIDED_VALUE.search(text)]
    return [edit for line, text in usable for edit in _mending(line, text)]


def _mending(line: Line, text: str) -> list[Edit]:
    """In a list that describes one path to a line, a path that is there already gets no second line."""
    if head := _DEFINITION.match(text):
        for other in line.file.lines:
            if other is not line and other.section == line.section and other.text.startswith(head[0]):
                joined = f"{other.text.rstrip(' .')}; {text[head.end() :]}"
                name = line.file.name
                return [Edit(name, line=other.number, new=joined), Edit(name, line=line.number, delete=True)]
    return [Edit(line.file.name, line=line.number, new=text)]


def _sketch_skill(instructions: Instructions, finding: Finding, request: Request) -> None:
    name = request.skill or finding.subject.get("skill", "")
    steps = [capitalised(_ORDINAL.sub("", step)) for step in finding.subject.get("steps", "").splitlines()]
    if steps and not (name and instructions.skill(name)):
        request.target, request.skill, request.steps = "skill", name, steps
        request.topic = request.topic or name_for(steps[0])
        listed = "; ".join(step[:1].lower() + step[1:].rstrip(".") for step in steps)
        request.lesson = request.lesson or cut_text(f"Follow the usual routine: {listed}.", _ROUTINE_CHARACTERS)
