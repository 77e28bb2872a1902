"""A request's edits as changes: replacing, deleting and moving what the instructions already say."""

from __future__ import annotations

import difflib
from collections.abc import Sequence

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.instructions.changes import Change, add_lines, change_to
from agent_retro.instructions.document import parse_document, read_content, read_document, split_lines
from agent_retro.instructions.generated import PROSE_SUFFIXES
from agent_retro.instructions.markdown import without_bullet
from agent_retro.instructions.model import Instructions, shown_name
from agent_retro.instructions.targets import checked_target
from agent_retro.proposals.request import Edit


def edited(instructions: Instructions, edits: Sequence[Edit]) -> list[Change]:
    """Every `old` and `line` refers to the file as it is now, whatever the other edits do to it."""
    by_file: dict[str, list[Edit]] = {}
    for edit in edits:
        by_file.setdefault(_prose_file(instructions, edit.file), []).append(edit)
    changes, moves = [], []
    for name, own in by_file.items():
        content = read_content(checked_target(instructions, name))
        if content is None:
            raise RetroError(f"{name} does not exist, so there is nothing to edit in it.")
        if any(edit.delete and not edit.old and not edit.line for edit in own):
            changes.append(change_to(name, content, None))
            continue
        text = parse_document(content).text
        done = len(text)
        for (start, end), edit in sorted(
            ((_span(name, text, edit), edit) for edit in own), key=lambda pair: -pair[0][0]
        ):
            if end > done:
                raise RetroError(f"Two edits fall on the same text of {name}.")
            if edit.move_to:
                lines = split_lines(text[start:end] if edit.new is None else edit.new)
                target = _prose_file(instructions, edit.move_to)
                moves.append(add_lines(instructions.project, target, lines, edit.section))
            new = "" if edit.move_to or edit.delete else "\n".join(split_lines(edit.new or ""))
            text, done = text[:start] + new + text[end:], start
        changes.append(change_to(name, content, split_lines(text)))
    return [*changes, *reversed(moves)]


def pinned(instructions: Instructions, edit: Edit) -> Edit:
    """With the text of its line, so that drafting it again later cannot hit another line."""
    if edit.old or edit.line <= 0:
        return edit
    lines = read_document(checked_target(instructions, _prose_file(instructions, edit.file))).lines
    return msgspec.structs.replace(edit, old="".join(lines[edit.line - 1 : edit.line]))


def whole_lines(instructions: Instructions, edits: Sequence[Edit]) -> list[Edit]:
    """The same change, with `old` and `new` as the whole lines before and after. Edits of one line become one."""
    widened: list[Edit] = []
    for file in dict.fromkeys(edit.file for edit in edits):
        name, own = _prose_file(instructions, file), [edit for edit in edits if edit.file == file]
        if any(edit.delete and not edit.old and not edit.line for edit in own):
            widened.append(Edit(file, delete=True))
            continue
        text = read_document(checked_target(instructions, name)).text
        done = len(text) + 1
        for (start, end), edit in sorted(
            ((_span(name, text, edit), edit) for edit in own), key=lambda pair: -pair[0][0]
        ):
            end -= text[start:end].endswith("\n")
            first, last = text.rfind("\n", 0, start) + 1, text.index("\n", end)
            new = text[start:end] if edit.move_to and edit.new is None else edit.new or ""
            if end >= done:
                later = widened.pop()
                last, rest = done + len(later.old), (later.new or "")[end - done :]
            else:
                rest = text[end:last]
            line, done = text.count("\n", 0, first) + 1, first
            new = text[first:start] + new + rest
            widened.append(
                msgspec.structs.replace(edit, old=text[first:last], new=new or None, line=line, delete=not new)
            )
    return sorted(widened, key=lambda edit: (edit.file, edit.line))


def _prose_file(instructions: Instructions, name: str) -> str:
    """A request is no way to write code or settings, which would run."""
    path = checked_target(instructions, name)
    if path.suffix.lower() not in PROSE_SUFFIXES:
        raise RetroError(f"{name} is no instruction file. A proposal's edits change only Markdown and its templates.")
    return shown_name(instructions.project, path)


def _span(name: str, text: str, edit: Edit) -> tuple[int, int]:
    """The characters that the edit takes out. Where nothing but a bullet would be left of a line, all of it."""
    if edit.delete == (edit.new is not None or bool(edit.move_to)):
        raise RetroError(f"An edit of {name} needs `new` or `move_to`, or else `delete`.")
    start, end = _found(name, text, edit)
    if edit.new and not edit.move_to:
        return start, end
    first, last = text.rfind("\n", 0, start) + 1, text.index("\n", end) + 1
    if without_bullet(text[first:start] + " " + text[end:last]).strip(" ."):
        if edit.move_to:
            raise RetroError(f"Only whole lines can be moved, and `old` is part of one in {name}.")
        return start, end
    return first, last


def _found(name: str, text: str, edit: Edit) -> tuple[int, int]:
    lines = split_lines(text)
    old = "\n".join(split_lines(edit.old))
    if not old.strip() and not edit.line:
        raise RetroError(f"An edit of {name} needs `old`, the text to change, or a `line` number.")
    start = -1
    if 0 < edit.line <= len(lines):
        offset = sum(len(line) + 1 for line in lines[: edit.line - 1])
        start = text.find(old, offset, offset + len(lines[edit.line - 1]) + len(old))
    elif not old:
        raise RetroError(f"{name} has no line {edit.line}; it has {len(lines)}.")
    if start < 0:
        if (copies := text.count(old)) > 1:
            raise RetroError(f"{old[:80]!r} stands {copies} times in {name}. Give more of it, or its `line`.")
        start = text.find(old)
    if start < 0:
        close = difflib.get_close_matches(old[:500], [line[:500] for line in lines[:5000]], 1)
        hint = f" The closest line is: “{close[0][:160]}”" if close else ""
        raise RetroError(f"{old[:80]!r} is not in {name}.{hint}")
    return start, start + len(old)
