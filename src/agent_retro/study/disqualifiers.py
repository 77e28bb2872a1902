"""Why a fix that passes all three tests may still be a bad change."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from agent_retro.base.errors import RetroError
from agent_retro.base.memory_index import fenced_lines
from agent_retro.base.text import count, estimate_tokens, one_line
from agent_retro.instructions.wording import key_words, likeness, opposed, says_the_same
from agent_retro.study.edits import SkillEdit
from agent_retro.study.entries import Fix
from agent_retro.study.inspection import Inspection, UsedSkill
from agent_retro.study.recurrence import ENOUGH_OTHER_SESSIONS, Recurrence
from agent_retro.study.rules import passages
from agent_retro.study.spans import opens_turn
from agent_retro.study.timeline import Event

Disqualifier = Literal["ignored", "added since", "breaks", "one-off", "costs more"]

SAID_ALREADY = 0.8
"""The share of a new sentence's key words that one passage must hold to say the same."""
CONTRADICTS = 0.6
LEAST_WORDS = 2
NEAR = 0.3
NEAREST = 3
TOKENS_PER_STEP = 100
"""The least that a step of rework is taken to cost. Older transcripts record too few tokens."""


class _Passage(NamedTuple):
    first: int
    last: int
    text: str

    def __str__(self) -> str:
        return f"line {self.first} (“{one_line(self.text, 120)}”)"


def disqualify(
    inspection: Inspection, skill: UsedSkill, fix: Fix, edit: SkillEdit, rework: Sequence[Event], recurrence: Recurrence
) -> tuple[Disqualifier, str] | None:
    """What code can see, and what the fix's author has declared."""
    written = [_Passage(*passage) for passage in passages(edit.lines)]
    new = [sentence for _, _, text in passages(edit.new) if text[:1] != "#" for sentence in _sentences(text)]
    staying = [one for one in written if one.last <= edit.start or one.first > edit.end]
    # Changing one word of a line is a real change. Only the same words, more firmly put, are none.
    firmer = (one for one in written if one not in staying and says_the_same(one.text, " ".join(new)))
    if said := _declared(written, fix.already_says) or _saying(staying, new) or next(firmer, None):
        return "ignored", (
            f"The skill says this already at {said}, and it was not followed. More prose will not help; a guard may "
            "(`retro guard --help`)."
        )
    installed = skill.definition.installed
    today = [_Passage(*passage) for passage in passages(installed.file.document.lines)] if installed else []
    known = {one.text for one in written}
    if said := _saying([one for one in today if one.text not in known], new):
        return "added since", f"The skill has gained this since, at {said}."
    if broken := _declared(written, fix.breaks) or next(_contradicted(staying, new), None):
        return "breaks", f"It goes against {broken}. If that line is the fault, replace it."
    if fix.one_off:
        return "one-off", "It was judged to be a one-off."
    if is_unproven(fix, recurrence) and not recurrence.leads:
        others = count(recurrence.other_sessions, "other session")
        return "one-off", f"The skill ran in {others}, and code sees no rework of this sort after it there."
    added = estimate_tokens("\n".join(edit.new)) - estimate_tokens("\n".join(edit.lines[edit.start : edit.end]))
    cost, saving = added * recurrence.runs, _wasted(inspection, rework) * (1 + len(recurrence.examples))
    if fix.costs_more or cost > saving:
        counted = f"about {cost:,} tokens over {count(recurrence.runs, 'run')}, against at most {saving:,} of rework"
        return "costs more", f"It adds more than it saves: {fix.costs_more.rstrip('.') or counted}."
    return None


def is_unproven(fix: Fix, recurrence: Recurrence) -> bool:
    """The history is long enough to show the mistake again, and the fix cites no reason to expect it."""
    return recurrence.other_sessions >= ENOUGH_OTHER_SESSIONS and not recurrence.examples and not fix.lasting_rule


def nearest_lines(edit: SkillEdit) -> list[str]:
    """The passages most like the new text, for whoever must judge whether the skill says it in other words."""
    code = fenced_lines(edit.lines)
    written = [_Passage(*passage) for passage in passages(edit.lines) if passage[0] - 1 not in code]
    words = key_words(" ".join(edit.new))
    holders = {word: sum(word in key_words(one.text) for one in written) for word in words}
    shares = [(words & key_words(one.text), one) for one in written if not edit.start < one.first <= edit.end]
    ranked = sorted(shares, key=lambda pair: -sum(1 / holders[word] for word in pair[0]))
    return [str(passage) for shared, passage in ranked if len(shared) >= max(LEAST_WORDS, NEAR * len(words))][:NEAREST]


def _declared(written: Sequence[_Passage], line: int) -> _Passage | None:
    found = next((one for one in written if one.first <= line <= one.last), None)
    if line and not found:
        raise RetroError(f"The file has no text at line {line}.")
    return found


def _sentences(text: str) -> list[str]:
    return [part for part in re.split(r"(?<=[.!?])\s+|。", text) if len(key_words(part)) >= LEAST_WORDS]


def _saying(written: Sequence[_Passage], new: Sequence[str]) -> _Passage | None:
    """A passage that says the first new sentence, if the text says every one of them somewhere."""
    found = [next((one for one in written if _says(one.text, sentence)), None) for sentence in new]
    return found[0] if found and all(found) else None


def _says(passage: str, sentence: str) -> bool:
    words = key_words(sentence)
    parts = (part for part in (*_sentences(passage), passage) if not opposed(part, sentence))
    return any(len(words & key_words(part)) >= SAID_ALREADY * len(words) for part in parts)


def _contradicted(written: Sequence[_Passage], new: Sequence[str]) -> Iterator[_Passage]:
    for passage in written:
        pairs = ((old, sentence) for old in _sentences(passage.text) for sentence in new)
        if any(likeness(*pair) >= CONTRADICTS and opposed(*pair) for pair in pairs):
            yield passage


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
