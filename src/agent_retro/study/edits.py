"""A suggested fix as a change to one of the skill's files."""

from __future__ import annotations

import difflib
from dataclasses import dataclass

from agent_retro.base.errors import RetroError
from agent_retro.instructions.changes import Change, change_to, work_out
from agent_retro.instructions.document import parse_document, read_content, split_lines
from agent_retro.instructions.model import Instructions, located
from agent_retro.study.definitions import file_lines
from agent_retro.study.entries import Fix
from agent_retro.study.inspection import Inspection, UsedSkill
from agent_retro.study.rules import section_at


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
        return section_at(self.lines, self.start + (self.end > self.start))

    @property
    def diff(self) -> str:
        return "\n".join(difflib.unified_diff(self.lines, self.after, self.file, self.file, n=2, lineterm=""))


def edit_of(inspection: Inspection, skill: UsedSkill, fix: Fix) -> SkillEdit:
    file, lines = skill.definition.file or skill.name, skill.definition.lines
    if fix.file and fix.file not in (file, "SKILL.md"):
        other = next((one for one in inspection.files(skill) if fix.file in (one.file, one.name)), None)
        if other is None:
            raise RetroError(f"{fix.file} is no file of {skill.name}. --skill {skill.name} lists them.")
        file, lines = other.file or other.name, file_lines(inspection.instructions, other.file) if other.file else []
        lines = inspection.pinned[file].lines if file in inspection.pinned else lines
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


def on_todays_file(instructions: Instructions, edit: SkillEdit) -> Change:
    """The edit, moved to where its lines stand now. Raises RetroError where they or the file are gone."""
    today = read_content(located(instructions.project, edit.file))
    if today is None:
        raise RetroError(f"{edit.file} is not on this machine.")
    then = "".join(line + "\n" for line in edit.lines).encode()
    after = work_out(change_to(edit.file, then, edit.after), today).after
    return change_to(edit.file, today, parse_document(after or b"").lines)
