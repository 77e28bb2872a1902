"""Rewording a proposal: a lesson at the prompt, and changed lines or a skill's steps in the user's editor."""

from __future__ import annotations

import contextlib
import re

import click
import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.text import harmless
from agent_retro.instructions.model import Instructions
from agent_retro.proposals.editing import whole_lines
from agent_retro.proposals.request import Request
from agent_retro.views.output import echo

_HEADING = re.compile(r"^<!-- retro: .* -->\n?", re.M)


def reworded(instructions: Instructions, request: Request) -> Request:
    """The request in the user's words. It is not checked here."""
    if request.edits:
        return _edits(instructions, request)
    if request.steps:
        (text,) = _in_editor([("the skill's steps, one on each line", "\n".join(request.steps))])
        lesson = request.lesson or _edit_line("When should the agent use this skill? One line:", "")
        return msgspec.structs.replace(request, lesson=lesson, steps=text.splitlines())
    return msgspec.structs.replace(request, lesson=_edit_line("What should the agent do? One line:", request.lesson))


def _edit_line(question: str, text: str) -> str:
    """The text stands ready to edit where Python has GNU readline. Enter alone keeps it."""
    echo(question)
    ready = [harmless(text.strip())]  # the hook outlives this prompt
    with contextlib.suppress(ImportError):
        import readline

        readline.set_startup_hook(lambda: readline.insert_text(ready.pop() if ready else ""))
    typed = input("> ").strip()
    return text[: len(text) - len(text.lstrip())] + typed if typed else text


def _edits(instructions: Instructions, request: Request) -> Request:
    edits = whole_lines(instructions, request.edits)
    worded = [edit for edit in edits if edit.old]
    if not worded:
        raise RetroError("This proposal deletes a whole file, and has no wording to edit.")
    parts = [
        (f"{edit.move_to or f'{edit.file}:{edit.line}'} will say this; leave nothing to delete it", edit.new or "")
        for edit in worded
    ]
    first = worded[0]
    short = len(worded) == 1 and first.new and "\n" not in first.new and not first.move_to
    texts = (
        [_edit_line(f"What should {first.file}:{first.line} say? (- deletes it)", first.new or "")]
        if short
        else _in_editor(parts)
    )
    for edit, text in zip(worded, texts, strict=True):
        kept = text.strip() not in ("", "-")
        edit.new, edit.delete, edit.move_to = (text, False, edit.move_to) if kept else (None, True, "")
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
