"""What code can propose for a finding: a corrected path, the lesson that its finder worded, a skill's skeleton."""

from __future__ import annotations

import json

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.text import count
from agent_retro.findings.model import Finding
from agent_retro.findings.written.commands import command_pattern
from agent_retro.findings.written.paths import misleading_lines
from agent_retro.instructions.model import Instructions
from agent_retro.instructions.wording import plain_words
from agent_retro.lessons.checks import ignored_error
from agent_retro.lessons.request import Edit, Request

_NAME_WORDS = 4
_ELSEWHERE = {"setting": "a setting", "hook": "a hook that needs mending"}


def drafted(instructions: Instructions, finding: Finding, given: Request) -> Request:
    """The request for a finding. What the user has `given` overrides the draft."""
    request = msgspec.structs.replace(given, finding=finding.id)
    seen = count(len(finding.sessions), "session")
    request.why = given.why or (
        f"It came up in {seen}."
        if finding.kind in ("preference", "routine", "rework")
        else f"{finding.title} ({seen})."
    )
    if given.lesson or given.edits:
        return request
    place = f"{finding.place.file}:{finding.place.line}" if finding.place else "the instructions"
    if finding.status == "ignored":
        raise ignored_error(place)
    if finding.status == "covered":
        raise RetroError(f"{finding.id} needs no proposal: {place} covers it, and it has not happened since.")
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
    if not request.lesson and not request.edits:
        raise RetroError(_how_to_word(finding))
    return request


def _how_to_word(finding: Finding) -> str:
    if finding.status == "wrong" and finding.place:
        edits = {"edits": [{"file": finding.place.file, "line": finding.place.line, "new": "…"}]}
        return (
            f"{finding.place.file}:{finding.place.line} misleads, and no session shows what it should say. "
            f"Give `retro propose {finding.id} --file F` the new line:\n  {json.dumps(edits, ensure_ascii=False)}"
        )
    hint = finding.subject.get("advice") or finding.subject.get("note")
    return (
        f"Wording {finding.id} takes judgment.{f' {hint}' if hint else ''}\n"
        f"Read `retro show {finding.id}`, then run: retro propose {finding.id} --lesson 'One general line.'"
    )


def _corrections(instructions: Instructions, finding: Finding) -> list[Edit]:
    if finding.kind == "path":
        mended = misleading_lines(instructions, finding)
    elif finding.kind == "failure" and finding.place:
        line = instructions.find_line(finding.place.file, finding.place.text)
        failing, working = finding.terms
        mended = [(line, command_pattern(failing).sub(lambda _: working, line.text))] if line else []
    else:
        mended = []
    return [Edit(line.file.name, line=line.number, new=text) for line, text in mended if text and text != line.text]


def _sketch_skill(instructions: Instructions, finding: Finding, request: Request) -> None:
    name = request.skill or finding.subject.get("skill", "")
    steps = finding.subject.get("steps", "").splitlines()
    if steps and not (name and instructions.skill(name)):
        request.target, request.skill, request.steps = "skill", name, steps
        request.topic = request.topic or " ".join(plain_words(steps[0])[:_NAME_WORDS])
        request.lesson = request.lesson or f"Work through the usual routine, whose first step is: {steps[0]}"
