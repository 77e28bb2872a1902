"""An instruction file as its rules."""

from __future__ import annotations

from dataclasses import dataclass

from agent_retro.base.text import estimate_tokens
from agent_retro.instructions.markdown import blocks, without_bullet
from agent_retro.instructions.model import InstructionFile, Line


@dataclass(frozen=True, eq=False)
class Rule:
    """A paragraph, a list item without the items below it, a row of a table, or a block of code. Never a heading."""

    lines: tuple[Line, ...]
    lead: str = ""
    """What it hangs under: the item above it, a sentence that ends in a colon, or its table's head."""

    @property
    def line(self) -> Line:
        return self.lines[0]

    @property
    def file(self) -> InstructionFile:
        return self.line.file

    @property
    def first(self) -> int:
        return self.line.number

    @property
    def last(self) -> int:
        return self.lines[-1].number

    @property
    def place(self) -> str:
        return self.line.place

    @property
    def text(self) -> str:
        """Prose on one line and without its bullet; code line by line, with its fences."""
        if self.line.code:
            return "\n".join(line.text for line in self.lines)
        return without_bullet(" ".join(line.text.lstrip("> \t").rstrip() for line in self.lines))

    @property
    def tokens(self) -> int:
        return estimate_tokens("\n".join(line.text for line in self.lines))


def rules_of(file: InstructionFile) -> list[Rule]:
    """In the order of the file."""
    lines = {line.number - 1: line for line in file.lines}
    rules: dict[int, Rule] = {}
    for block in blocks(file.document.lines):
        own = tuple(lines[index] for index in range(block.start, block.end) if index in lines)
        if own and not block.level:
            rules[block.start] = Rule(own, rules[block.lead].text if block.lead in rules else "")
    heads = {block.start for block in blocks(file.document.lines) if block.is_head}
    return [rule for start, rule in rules.items() if start not in heads]


def rule_at(file: InstructionFile, number: int) -> Rule | None:
    """The rule that holds the line with this number."""
    return next((rule for rule in rules_of(file) if rule.first <= number <= rule.last), None)
