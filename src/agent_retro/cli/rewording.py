"""Rewording a proposal: a lesson at the prompt, and changed lines or a skill's steps in the user's editor."""

from __future__ import annotations

import re

import click
import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.instructions.model import Instructions
from agent_retro.lessons.editing import whole_lines
from agent_retro.lessons.request import TARGETS, Request

_HEADING = re.compile(r"^<!-- retro: .* -->\n?", re.M)


def ask(question: str, default: str | None = None) -> str:
    return str(click.prompt(question, default=default, show_default=bool(default))).strip()


def reworded(instructions: Instructions, request: Request) -> Request:
    """The request in the user's words. It is not checked here."""
    if request.edits:
        return _edits(instructions, request)
    if request.steps:
        (steps,) = _in_editor([("the skill's steps, one on each line", "\n".join(request.steps))])
        return msgspec.structs.replace(request, steps=[step.strip() for step in steps.split("\n") if step.strip()])
    lesson = ask("Lesson", request.lesson)
    target = click.prompt("Target", default=request.target, type=click.Choice(TARGETS))
    request = msgspec.structs.replace(request, lesson=lesson, target=target)
    if target == "rule":
        request.paths = ask("Paths, separated by spaces", " ".join(request.paths) or None).split()
    elif target in ("role", "briefing"):
        request.role = ask("Role", request.role or None)
    elif target == "skill":
        request.skill = ask("Skill", request.skill or None)
    return request


def _edits(instructions: Instructions, request: Request) -> Request:
    edits = whole_lines(instructions, request.edits)
    worded = [edit for edit in edits if edit.old]
    if not worded:
        raise RetroError("This proposal deletes a whole file, and has no wording to edit.")
    parts = [
        (f"{edit.move_to or f'{edit.file}:{edit.line}'} will say this; leave nothing to delete it", edit.new or "")
        for edit in worded
    ]
    for edit, text in zip(worded, _in_editor(parts), strict=True):
        edit.new, edit.delete, edit.move_to = (text, False, edit.move_to) if text.strip() else (None, True, "")
    return msgspec.structs.replace(request, edits=edits)


def _in_editor(parts: list[tuple[str, str]]) -> list[str]:
    """Each text stands under its heading. Returns the texts as the user left them."""
    shown = "\n".join(f"<!-- retro: {heading} -->\n{text}\n" for heading, text in parts)
    try:
        edited = click.edit(shown, extension=".md", require_save=False)
    except click.ClickException as error:
        raise RetroError(f"{error.message}. VISUAL or EDITOR names the editor.") from error
    before, *texts = _HEADING.split(edited or "")
    if len(parts) == 1 and before.strip() and not texts:
        return [before.strip("\n")]
    if before.strip() or len(texts) != len(parts):
        raise RetroError("Keep the lines that begin with <!-- retro:, and write below them.")
    return [text.strip("\n") for text in texts]
