"""A suggested fix as a change to one of the skill's files."""

from __future__ import annotations

import difflib
from dataclasses import dataclass

from agent_retro.base.errors import RetroError
from agent_retro.instructions.changes import Change, change_to, work_out
from agent_retro.instructions.document import parse_document, read_content, split_lines
from agent_retro.instructions.markdown import headings
from agent_retro.instructions.model import Instructions, located
from agent_retro.skills.definitions import file_lines
from agent_retro.skills.entries import Fix
from agent_retro.skills.inspection import Inspection, UsedSkill


@dataclass(frozen=True)
class SkillEdit:
    """`lines[start:end]` give way to `new`. `lines` is empty where the definition is unavailable."""

    file: str
    lines: list[str]
    start: int
    end: int
    new: list[str]

    @property
    def after(self) -> list[str]:
        return [*self.lines[: self.start], *self.new, *self.lines[self.end :]]

    @property
    def section(self) -> str:
        above = [heading.title for heading in headings(self.lines) if heading.at < self.start + (self.end > self.start)]
        return above[-1] if above else ""

    @property
    def diff(self) -> str:
        return "\n".join(difflib.unified_diff(self.lines, self.after, self.file, self.file, n=2, lineterm=""))


def edit_of(inspection: Inspection, skill: UsedSkill, fix: Fix) -> SkillEdit:
    file, lines = skill.definition.file or skill.name, skill.definition.lines
    if fix.file and fix.file not in (file, "SKILL.md"):
        file, lines = _other_file(inspection, skill, fix.file)
    if not lines:
        return SkillEdit(file, [], 0, 0, split_lines(fix.text))
    if (fix.after_line is None) == (fix.replace_lines is None):
        raise RetroError("A fix needs either `after_line` or `replace_lines`.")
    if fix.replace_lines:
        start, end = fix.replace_lines[0] - 1, fix.replace_lines[1]
    else:
        start = end = fix.after_line or 0
    if not 0 <= start <= end <= len(lines) or (fix.replace_lines and start == end):
        raise RetroError(f"{file} has lines 1 to {len(lines)}. --skill {skill.name} --text numbers them.")
    edit = SkillEdit(file, lines, start, end, split_lines(fix.text))
    if edit.after == lines:
        raise RetroError(f"The fix leaves {file} as it is.")
    return edit


def _other_file(inspection: Inspection, skill: UsedSkill, name: str) -> tuple[str, list[str]]:
    """Its path, and its lines as the log first saw them, or else as they are."""
    other = next((file for file in inspection.files(skill) if name in (file.file, file.name)), None)
    path = (other.file or other.name) if other else name
    for known, pinned in inspection.pinned.items():
        if known == path or (not other and known.endswith(f"/{name}")):
            return known, pinned.lines
    if other is None:
        raise RetroError(f"{name} is no file of {skill.name}. --skill {skill.name} lists them.")
    return path, file_lines(inspection.instructions, other.file) if other.file else []


def on_todays_file(instructions: Instructions, edit: SkillEdit) -> Change:
    """The edit, moved to where its lines stand now. Raises RetroError where they or the file are gone."""
    today = read_content(located(instructions.project, edit.file))
    if today is None:
        raise RetroError(f"{edit.file} is not on this machine.")
    then = "".join(line + "\n" for line in edit.lines).encode()
    after = work_out(change_to(edit.file, then, edit.after), today).after
    return change_to(edit.file, today, parse_document(after or b"").lines)
