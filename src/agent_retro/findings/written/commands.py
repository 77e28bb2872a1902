"""What a sentence of the instructions says of a command."""

from __future__ import annotations

import re
from typing import Literal

from agent_retro.instructions.statements import Statement
from agent_retro.language.clauses import clauses, is_negated

Stance = Literal["", "prescribes", "forbids"]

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
        return "" if not found else "forbids" if is_negated(statement.text) else "prescribes"
    for clause in clauses(statement.text):
        if found := pattern.search(clause.text):
            if clause.negated or _ASKS_FIRST.search(clause.text):
                return "forbids"
            # In a list after a negation, the negation reaches further than its clause.
            asked = not is_negated(statement.text) or re.search(r"\b(?:use|run|prefer)\b", clause.text)
            if statement.is_rule and asked and not _AS_AN_OCCASION.search(clause.text[: found.start()]):
                return "prescribes"
    return ""
