"""Why a fix that passes all three tests may still be a bad change."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from agent_retro.base.errors import RetroError
from agent_retro.base.text import count, estimate_tokens, one_line
from agent_retro.instructions.rules import Rule, rules_of
from agent_retro.language.clauses import sentences
from agent_retro.language.wording import key_words, likeness, opposed, says_the_same
from agent_retro.skills.definitions import as_file
from agent_retro.skills.edits import SkillEdit
from agent_retro.skills.entries import Fix
from agent_retro.skills.inspection import Inspection, UsedSkill
from agent_retro.skills.recurrence import Recurrence
from agent_retro.skills.spans import opens_turn
from agent_retro.skills.timeline import Event

Disqualifier = Literal["ignored", "added since", "breaks", "one-off", "costs more"]

SAID_ALREADY = 0.8
"""The share of a new sentence's key words that one passage must hold to say the same."""
CONTRADICTS = 0.6
LEAST_WORDS = 2
TOKENS_PER_STEP = 100
"""The least that a step of rework is taken to cost. Older transcripts record too few tokens."""


def disqualify(
    inspection: Inspection, skill: UsedSkill, fix: Fix, edit: SkillEdit, rework: Sequence[Event], recurrence: Recurrence
) -> tuple[Disqualifier, str] | None:
    """What code can see, and what the fix's author has declared."""
    written = rules_of(as_file(edit.lines))
    new = [sentence for rule in rules_of(as_file(edit.new)) for sentence in _sentences(rule.text)]
    staying = [rule for rule in written if rule.last <= edit.start or rule.first > edit.end]
    # Changing one word of a line is a real change. Only the same words, more firmly put, are none.
    firmer = (rule.first for rule in written if rule not in staying and says_the_same(rule.text, " ".join(new)))
    if line := fix.already_says or _saying(staying, new) or next(firmer, 0):
        return "ignored", (
            f"The skill says this already at {_cited(edit.lines, line)}, and it was not followed. More prose will not "
            "help; a guard may (`retro guard --help`)."
        )
    installed, known = skill.definition.installed, {rule.text for rule in written}
    if installed and (line := _saying([rule for rule in rules_of(installed.file) if rule.text not in known], new)):
        return "added since", f"The skill has gained this since, at {_cited(installed.file.document.lines, line)}."
    if line := fix.breaks or next((rule.first for rule in staying if _contradicts(rule.text, new)), 0):
        return "breaks", f"It goes against {_cited(edit.lines, line)}. If that line is the fault, replace it."
    if fix.one_off:
        return "one-off", "It was judged to be a one-off."
    added = estimate_tokens("\n".join(edit.new)) - estimate_tokens("\n".join(edit.lines[edit.start : edit.end]))
    cost, saving = added * recurrence.runs, _wasted(inspection, rework) * (1 + len(recurrence.examples))
    if fix.costs_more or cost > saving:
        counted = f"about {cost:,} tokens over {count(recurrence.runs, 'run')}, against at most {saving:,} of rework"
        return "costs more", f"It adds more than it saves: {fix.costs_more.rstrip('.') or counted}."
    return None


def _cited(lines: Sequence[str], number: int) -> str:
    if not 0 < number <= len(lines) or not lines[number - 1].strip():
        raise RetroError(f"The file has no text at line {number}.")
    return f"line {number} (“{one_line(lines[number - 1], 120)}”)"


def _sentences(text: str) -> list[str]:
    return [part for part in sentences(text) if len(key_words(part)) >= LEAST_WORDS]


def _saying(written: Sequence[Rule], new: Sequence[str]) -> int:
    """The line that says the first new sentence, if the text says every one of them somewhere. Otherwise 0."""
    found = [next((rule.first for rule in written if _says(rule.text, sentence)), 0) for sentence in new]
    return found[0] if found and all(found) else 0


def _says(passage: str, sentence: str) -> bool:
    words = key_words(sentence)
    parts = (part for part in (*_sentences(passage), passage) if not opposed(part, sentence))
    return any(len(words & key_words(part)) >= SAID_ALREADY * len(words) for part in parts)


def _contradicts(passage: str, new: Sequence[str]) -> bool:
    pairs = ((old, sentence) for old in _sentences(passage) for sentence in new)
    return any(likeness(*pair) >= CONTRADICTS and opposed(*pair) for pair in pairs)


def _wasted(inspection: Inspection, rework: Sequence[Event]) -> int:
    """Tokens written and read from the first step of each event to the end of its last step's turn: an upper bound."""
    turns = [step.number for step in inspection.steps.values() if opens_turn(step)]
    ends = [next((at - 1 for at in turns if at > max(event.steps)), max(inspection.steps)) for event in rework]
    spans = [(min(event.steps), end) for event, end in zip(rework, ends, strict=True)]
    steps = (step for step in inspection.steps.values() if any(first <= step.number <= last for first, last in spans))
    return sum(
        max(TOKENS_PER_STEP, step.tokens, estimate_tokens(step.text + step.added)) + estimate_tokens(step.output)
        for step in steps
    )
