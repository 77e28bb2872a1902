"""The rules of a file, each with the triggers that code can draft for it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agent_retro.instructions.markdown import is_bullet
from agent_retro.instructions.model import InstructionFile, Instructions, Line
from agent_retro.instructions.rules import rules_of
from agent_retro.language.clauses import is_negated, sentences
from agent_retro.shell import CHECKS, LOOKING, Command
from agent_retro.triggers.derivation import listed
from agent_retro.triggers.phrasing import (
    HEDGE,
    SPAN,
    Check,
    as_written,
    bans_in,
    checks_in,
    commands_in,
    demand,
    message_rules_in,
    occasion_in,
)
from agent_retro.triggers.tasks import spellings

DEMANDING = re.compile(r"\b(?:always|must|after|before|required|every|each time)\b|必ず|必须|반드시", re.I)
_FENCE = re.compile(r"[\s>]*(?:```|~~~)")
_SHELLS = re.compile(r"(?:```|~~~)\s*(?:(?:ba|z|fi|pw)?sh|shell|console|powershell)\b", re.I)
# A command with no more than a label before it: "`make test`", "Tests: `make test`", "Run `make test`".
_OPENS_WITH_COMMAND = re.compile(r"[^`]{0,40}[:|：]\W*?`|\W*?(?:(?:[Uu]se|[Rr]un) )?`")
_LONGEST = 2000
_MOST_CHECKS = 8
_BAN_WORDS = 5


@dataclass(eq=False)
class Drafted:
    """A rule. In a block of shell commands, each line is one."""

    lines: tuple[Line, ...]
    text: str
    lead: str = ""
    commands: list[Command] = field(default_factory=list)
    """Those that it names."""
    checks: list[Check] = field(default_factory=list)
    opening: Line | None = None
    """The heading or sentence that says when its checks are due, if it does not say so itself."""

    @property
    def line(self) -> Line:
        return self.lines[0]

    @property
    def heading(self) -> str:
        return self.line.section[-1] if self.line.section else ""

    @property
    def ban(self) -> str:
        """The heading or lead, such as "Never:", without which the text would say the opposite."""
        above = (self.lead or self.heading).strip("*_:： ")
        return above if len(above.split()) <= _BAN_WORDS and is_negated(above) and not is_negated(self.text) else ""


def drafts_of(file: InstructionFile, checkout: Path) -> list[Drafted]:
    drafts = list(_split(file))
    headings = {line.section: line for line in file.lines if line.heading}
    for draft, previous in zip(drafts, [None, *drafts], strict=False):
        if not previous or previous.line.section != draft.line.section:
            opening, due, begun = headings.get(draft.line.section), occasion_in(draft.heading), False
        text = draft.text[:_LONGEST]
        prose = text.partition("#")[2] if draft.line.code else text
        if due and opening and _is_item(draft, opening, previous if begun else None):
            if needs := [] if HEDGE.search(SPAN.sub("", prose)) else _needs(draft, text, checkout):
                draft.checks, draft.opening, begun = [Check(demand(due, needs))], opening, True
        elif begun or HEDGE.match(prose.lstrip("*_> ")) or (opening and not opening.heading):
            due = ""  # what follows the list explains it, or gives another way to run it
        if not draft.checks and not draft.line.code:
            draft.checks = [*bans_in(text), *message_rules_in(text), *_demands(draft, text, checkout)]
            if not draft.checks and text.rstrip("*_ ").endswith((":", "：")) and occasion_in(sentences(text)[-1]):
                opening, due, begun = draft.line, occasion_in(sentences(text)[-1]), False
        if not draft.checks and _only_lists(draft, prose):
            draft.checks = [Check({"command": [*map(as_written, draft.commands)][:_MOST_CHECKS]}, "listed")]
    return drafts


def trigger_at(line: Line, checkout: Path) -> dict[str, Any] | None:
    """The mistake that the line itself rules out. One that opens a list of checks stands for them all."""
    drafts = drafts_of(line.file, checkout)
    own = [check.trigger for draft in drafts if line in draft.lines for check in draft.checks if check.kind != "listed"]
    opened = [draft.checks[0].trigger for draft in drafts if draft.opening is line]
    if opened:
        return {**opened[0], "needs": [need for trigger in opened for need in trigger["needs"]][:_MOST_CHECKS]}
    return own[0] if own else None


def demanding_line(instructions: Instructions, written: dict[str, Any]) -> Line | None:
    """Where the instructions demand this order: each of its needs, before the same command."""
    wanted = [set(listed(need.get("command"))) for need in listed(written.get("needs"))]
    for file in (file for file in instructions.files if file.kind in ("instructions", "rule") and file.loads):
        demanded = {
            way: draft.opening or draft.line
            for draft in drafts_of(file, instructions.project.checkout)
            for check in draft.checks
            if check.trigger.get("command") == written.get("command")
            for need in check.trigger.get("needs", ())
            for way in listed(need["command"])
        }
        if wanted and all(ways & demanded.keys() for ways in wanted):
            return demanded[min(wanted[0] & demanded.keys())]
    return None


def _split(file: InstructionFile) -> Iterator[Drafted]:
    for rule in rules_of(file):
        if rule.line.comment:
            continue
        if not rule.line.code:
            text = " ".join(rule.text.split())
            spans = SPAN.findall(text[:_LONGEST])
            yield Drafted(rule.lines, text, rule.lead, _work([run for span in spans for run in commands_in(span)]))
            continue
        tagged = bool(_SHELLS.search(rule.line.text))
        lines = [line for line in rule.lines if not _FENCE.match(line.text)]
        untagged = not rule.line.text.strip("`~ \t") and any(commands_in(line.text) for line in lines[:3])
        if not tagged and not untagged:
            yield Drafted(rule.lines, rule.text, rule.lead)
            continue
        while lines:
            length = next((at for at, line in enumerate(lines) if not line.text.endswith("\\")), len(lines)) + 1
            text = " ".join(line.text.removesuffix("\\").strip() for line in lines[:length])
            yield Drafted(tuple(lines[:length]), text, rule.lead, _work(commands_in(text[:_LONGEST], surely=tagged)))
            del lines[:length]


def _work(commands: list[Command]) -> list[Command]:
    return [command for command in commands if command.purpose not in LOOKING]


def _is_item(draft: Drafted, opening: Line, previous: Drafted | None) -> bool:
    """Whether it goes on with the list or block that the opening leads up to."""
    line = draft.line
    if previous and previous.line.code != line.code:
        return False
    indent, outer = (len(text) - len(text.lstrip()) for text in (line.text, opening.text))
    if line.code or (is_bullet(line.text) and (not is_bullet(opening.text) or indent > outer)):
        return True
    return opening.heading and not previous and bool(draft.commands)


def _needs(draft: Drafted, text: str, checkout: Path) -> list[list[str]]:
    groups = [[run] for run in draft.commands if run.purpose in CHECKS] if draft.line.code else checks_in(text)
    needs = [list(dict.fromkeys(way for check in group for way in spellings(check, checkout))) for group in groups]
    return [ways for at, ways in enumerate(needs) if ways not in needs[:at]][:_MOST_CHECKS]


def _demands(draft: Drafted, text: str, checkout: Path) -> Iterator[Check]:
    for sentence in sentences(text):
        if (due := occasion_in(sentence)) and (needs := _needs(draft, sentence, checkout)):
            yield Check(demand(due, needs), "guess" if HEDGE.search(draft.lead) else "plain")


def _only_lists(draft: Drafted, prose: str) -> bool:
    """That a command was run does not show that it was run whenever a rule wants it."""
    if not draft.commands or not (draft.line.code or _OPENS_WITH_COMMAND.match(draft.text)):
        return False
    words = SPAN.sub("", f"{prose}\n{draft.lead}\n{draft.heading}")
    own = re.sub(r"(?i)\b(?:instead of|rather than)\b", "", words)
    return not (DEMANDING.search(words) or is_negated(own) or re.search(r"\b(?:if|when)\b", words, re.I))
