"""What a sentence of the instructions says of a command, or of one tool among its rivals."""

from __future__ import annotations

import re
from typing import Literal

from agent_retro.instructions.statements import Statement
from agent_retro.instructions.wording import clauses, forbids

Stance = Literal["", "prescribes", "forbids"]

_RIVALS = (
    ("npm", "pnpm", "yarn", "bun"),
    ("pip", "uv", "poetry", "conda", "pipenv", "pdm"),
    ("jest", "vitest", "mocha"),
    ("pytest", "unittest"),
    ("maven", "gradle"),
    ("docker", "podman"),
    ("tabs", "spaces"),
)
_AS_AN_OCCASION = re.compile(r"\b(?:before|after|when|whenever|while|on|during|once|if)\b[^,;]{0,20}$")
_ASKS_FIRST = re.compile(r"\b(?:ask|asked|confirm|confirmation|approval|permission)\b")


def command_pattern(command: str) -> re.Pattern[str]:
    """The command itself: not a longer one that ends or begins like it, nor one of its variants by flag."""
    return re.compile(
        rf"(?:(?<!\S)(?<!\S )|(?<=[`\"'(])|(?<=[&|;$] )|(?<=run )|(?<=use )){re.escape(command)}(?![\w:./-]| -)", re.I
    )


def stance_on_command(statement: Statement, command: str) -> Stance:
    """A command in a block of code is prescribed by standing there."""
    if not command or command.casefold() not in statement.text:
        return ""
    pattern = command_pattern(command)
    if statement.line.code:
        found = pattern.search(statement.text)
        return "" if not found else "forbids" if forbids(statement.text) else "prescribes"
    for clause in clauses(statement.text):
        if found := pattern.search(clause.strip()):
            if forbids(clause) or _ASKS_FIRST.search(clause):
                return "forbids"
            # In a list after a negation, the negation reaches further than its clause.
            asked = not forbids(statement.text) or re.search(r"\b(?:use|run|prefer)\b", clause)
            if statement.is_rule and asked and not _AS_AN_OCCASION.search(clause.strip()[: found.start()]):
                return "prescribes"
    return ""


def tool_choices(text: str) -> list[tuple[set[str], set[str]]]:
    """For each family of rival tools, those that the text asks for and those that it rules out."""
    words = [(forbids(clause), set(re.findall(r"[a-z]+", clause.casefold()))) for clause in clauses(text)]
    return [
        (
            {tool for banned, said in words if not banned for tool in said.intersection(family)},
            {tool for banned, said in words if banned for tool in said.intersection(family)},
        )
        for family in _RIVALS
    ]


def agrees_on_tool(wish: str, statement: Statement) -> bool | None:
    """Whether both choose the same of some rival tools; None unless each makes a plain choice among them."""
    for (wanted, unwanted), (chosen, banned) in zip(tool_choices(wish), tool_choices(statement.text), strict=True):
        if len(chosen) > 1 or len(wanted) > 1:
            continue
        if (wanted & banned) or (unwanted & chosen) or (wanted and chosen and wanted != chosen):
            return False
        if (wanted & chosen) or (unwanted & banned):
            return True
    return None
