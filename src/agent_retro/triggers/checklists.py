"""Instructions that name checks to run before a commit or a push, as the order trigger that enforces them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from agent_retro.instructions.markdown import is_bullet
from agent_retro.instructions.model import Instructions, Line
from agent_retro.shell import parse
from agent_retro.shell.command import CHECKS
from agent_retro.triggers.derivation import command_pattern

_BEFORE = r"\b(?:before|prior to|vor|bevor|avant|antes|prima|przed|перед)\b[^.;:`]{0,24}?"
_OCCASIONS = {
    command: re.compile(
        rf"(?:{_BEFORE}|^#+ pre-)(?:{verb})|(?:{verb})\w*\s?(?:する|の|之|하기)?\s?[前전]"
        rf"|(?:\bnever|\bnot|n['’]t) (?:{verb})\b.{{0,24}}\bwithout\b",
        re.IGNORECASE,
    )
    for command, verb in (
        ("git commit", "commit|коммит|コミット|提交|커밋"),
        ("git push", "push|пуш|プッシュ|推送|푸시"),
    )
}
# A trigger cannot tell when a condition holds, and would demand the checks always.
_HEDGED = re.compile(
    r"\b(?:if|when|unless|only|optional\w*|consider|skip|avoid|no need|wenn|falls|si|если)\b"
    r"|(?:\bnever|\bnot|n['’]t) (?:\w+ ){0,2}(?:run|use)\b|場合|ないで|不要|如果",
    re.IGNORECASE,
)
_ALTERNATIVE = re.compile(r"\b(?:or|oder|ou|или)\b|または|或")
_MOST_CHECKS = 8
_LONGEST_LINE = 1000


class Checklist(NamedTuple):
    opening: Line
    """The heading or sentence that says when the checks are due."""
    trigger: dict[str, Any]


def checklist_at(line: Line) -> Checklist | None:
    """The checklist that the line opens or belongs to."""
    earlier = [one for one in line.file.lines if one.number <= line.number and one.section == line.section]
    for opening in reversed(earlier):
        command, needs, last = _demands(opening)
        if needs and (opening.heading or line.number <= last):
            return Checklist(opening, {"command": command, "needs": needs, "since": {"edit": "**"}})
    return None


def demanding_line(instructions: Instructions, written: dict[str, Any]) -> Line | None:
    """Where the instructions demand exactly this order."""
    found = (checklist_at(line) for line in instructions.lines() if _occasion(line))
    return next((one.opening for one in found if one and one.trigger == written), None)


def _occasion(line: Line) -> str:
    if line.code or line.comment or len(line.text) > _LONGEST_LINE:
        return ""
    return next((command for command, said in _OCCASIONS.items() if said.search(line.text)), "")


def _demands(opening: Line) -> tuple[str, list[dict[str, Any]], int]:
    """The command that has to wait, what it needs, and the number of the last line that names a check."""
    command = _occasion(opening)
    needs: list[dict[str, Any]] = []
    last = opening
    for line in _governed(opening) if command else ():
        if needs and not (line.code == last.code and (line.code or (is_bullet(line.text) and last is not opening))):
            break  # what follows the list explains it, or gives another way to run it
        if _HEDGED.search(line.text):
            if line is opening or (_HEDGED.match(line.text.lstrip("*_> ")) and not line.code):
                break  # the condition holds for all that follows
            continue
        if named := _checks(line):
            needs += [need for need in named if need not in needs]
            last = line
    return command, needs if len(needs) <= _MOST_CHECKS else [], last.number


def _governed(opening: Line) -> Iterator[Line]:
    """The line, and then a heading's section, or the list or code block that a sentence leads up to."""
    yield opening
    for line in opening.file.lines:
        if line.number <= opening.number or line.comment:
            continue
        nested = is_bullet(line.text) and (not is_bullet(opening.text) or _indent(line) > _indent(opening))
        if line.heading or not (opening.heading or line.code or nested):
            return
        yield line


def _indent(line: Line) -> int:
    return len(line.text) - len(line.text.lstrip())


def _checks(line: Line) -> list[dict[str, Any]]:
    parts = line.text[:_LONGEST_LINE].split("`")
    texts = [line.text.strip().removeprefix("$ ")] if line.code and len(parts) == 1 else parts[1::2]
    commands = (command for text in texts for command in parse(text) if command.purpose in CHECKS)
    patterns = list(dict.fromkeys(map(command_pattern, commands)))
    if len(patterns) > 1 and any(map(_ALTERNATIVE.search, parts[2:-1:2])):
        return [{"command": patterns}]
    return [{"command": pattern} for pattern in patterns]
