"""Rules that repeat or contradict each other."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import combinations

from agent_retro.audit.model import Pair
from agent_retro.audit.subjects import Subject
from agent_retro.instructions.statements import statements_of
from agent_retro.language.wording import contradicts, key_words, likeness, opposed
from agent_retro.triggers.derivation import listed
from agent_retro.triggers.phrasing import SPAN

_REPEATS = 0.85
_SAME_SUBJECT = 0.7
_FEWEST_WORDS = 3
_MOST_RULES = 1500


def pairs_of(subjects: Sequence[Subject], agents: Sequence[str]) -> list[Pair]:
    """Rules for different folders may differ, and rows of a table are meant to look alike."""
    files = {subject.draft.line.file for subject in subjects}
    ruling = {statement.line for file in files for statement in statements_of(file) if statement.is_rule}
    prose = [
        subject
        for subject in subjects
        if not subject.draft.line.code and not subject.draft.line.text.lstrip().startswith("|")
        if not subject.draft.text.rstrip("*").endswith(":") and not ruling.isdisjoint(subject.draft.lines)
        if len(key_words(subject.draft.text)) >= _FEWEST_WORDS or subject.checks
    ][:_MOST_RULES]
    pairs = []
    for first, second in combinations(prose, 2):
        alike = likeness(first.draft.text, second.draft.text)
        clash = bool(first.checks and second.checks) and (_rules_out(first, second) or _rules_out(second, first))
        if (alike < _SAME_SUBJECT and not clash) or not _apply_together(first, second, agents):
            continue
        texts = first.draft.text, second.draft.text
        if clash or contradicts(*texts):
            pairs.append(Pair("contradicts", (first.rule.id, second.rule.id)))
        elif (
            alike >= _REPEATS
            and first.rule.id != second.rule.id
            and _names(first) == _names(second)
            and not opposed(*texts)
        ):
            pairs.append(Pair("repeats", (first.rule.id, second.rule.id)))
    return sorted(pairs, key=lambda pair: pair.relation)


def _names(subject: Subject) -> set[str]:
    return {*SPAN.findall(subject.draft.text), *re.findall(r"\d+", subject.draft.text)}


def _rules_out(first: Subject, second: Subject) -> bool:
    """The one bans a command that the other names as the right way."""
    plain = [[check.trigger for check in subject.checks if check.kind == "plain"] for subject in (first, second)]
    banned = {command for trigger in plain[0] if "needs" not in trigger for command in listed(trigger.get("command"))}
    spared = (table for trigger in plain[1] for table in listed(trigger.get("unless")))
    return any(command in banned for table in spared for command in listed(table.get("command")))


def _apply_together(first: Subject, second: Subject, agents: Sequence[str]) -> bool:
    if first.draft.lead != second.draft.lead:
        return False
    return any(first.draft.line.loads(agent) == second.draft.line.loads(agent) == "start" for agent in agents)
