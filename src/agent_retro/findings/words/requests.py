"""What people ask for again and again in much the same words."""

from __future__ import annotations

import collections
import itertools
import re
from collections.abc import Iterator, Sequence

from agent_retro.base.text import one_line
from agent_retro.findings.model import FAINT, Finding
from agent_retro.findings.words.sentences import Sentence, finding_of, quoted, sessions_of
from agent_retro.language.clauses import is_negated
from agent_retro.language.clusters import cluster
from agent_retro.language.wording import subject_words

_MUCH_THE_SAME = 0.7
_REQUEST_CHARACTERS = 300
"""A longer message is the brief for one task, or holds something pasted."""
_MOST_REQUESTS = 20
_PROMPT_SESSIONS, _PROMPT_STEPS = 3, 3
_SUMMARY_CHARACTERS = 200
_AS_A_SKILL = "Make it a skill that you start yourself."
_NAME = re.compile(r"\b\w++(?:-\w+)+|\d+", re.A)
"""A number or an id, which may be another each time."""


def find_requests(sentences: Sequence[Sentence]) -> Iterator[Finding]:
    """These are faint: whether a request is worth a lesson or a skill takes judgment."""
    short = [said for said in sentences if len(said.words) > 1 and len(said.step.text) <= _REQUEST_CHARACTERS]
    groups = [[short[place] for place in group] for group in cluster([said.text for said in short], _MUCH_THE_SAME)]
    groups.sort(key=lambda group: -len(sessions_of(group)))
    for group in groups[:_MOST_REQUESTS]:
        if group[0].cues() != {"approve"}:
            yield finding_of("routine", f"Asked in much the same words: {quoted(group[0].text)}", group, FAINT)


def find_prompts(sentences: Sequence[Sentence]) -> Iterator[Finding]:
    """Several sentences that keep coming in one message, in one order. They are the steps of a routine."""
    wordings: dict[frozenset[str], list[Sentence]] = collections.defaultdict(list)
    for sentence in sentences:
        if not sentence.text.endswith(("?", "？")):
            words = subject_words(_NAME.sub(" ", sentence.text))
            wordings[words | {"not"} if words and is_negated(sentence.text) else words].append(sentence)
    usual = {
        said: words
        for words, group in wordings.items()
        if words and len(sessions_of(group)) >= _PROMPT_SESSIONS
        for said in group
    }
    prompts: dict[tuple[frozenset[str], ...], list[Sentence]] = collections.defaultdict(list)
    for _, message in itertools.groupby(sentences, lambda said: id(said.step)):
        whole = list(message)
        if len(steps := list(filter(usual.get, whole))) * 2 > len(whole):  # Less is the frame of another prompt.
            prompts[tuple(usual[said] for said in steps)] += steps
    for order, typed in prompts.items():
        if len(set(order)) >= _PROMPT_STEPS and len(sessions_of(typed)) >= _PROMPT_SESSIONS:
            lines = [_with_argument(said, wordings[usual[said]]) for said in typed[: len(order)]]
            # A line that ends in a colon only leads up to the steps.
            told = (line.replace(" $ARGUMENTS", "").rstrip(".。") for line in lines if not line.endswith(":"))
            summary = one_line(" ".join(f"{step[:1].upper()}{step[1:]}." for step in told), _SUMMARY_CHARACTERS)
            title = f"The same prompt keeps being typed: {quoted(' '.join(lines).replace('$ARGUMENTS', '…'))}"
            skill = {"steps": lines, "lesson": summary[: summary.rfind(". ") + 1] if summary.endswith("…") else summary}
            yield finding_of("routine", title, typed, 0.8, remedy="skill", advice=_AS_A_SKILL, **skill)


def _with_argument(step: Sentence, group: Sequence[Sentence]) -> str:
    def general(name: re.Match[str]) -> str:
        same = sessions_of(sentence for sentence in group if name[0] in sentence.text)
        return name[0] if len(same) * 2 > len(sessions_of(group)) else "$ARGUMENTS"

    return _NAME.sub(general, step.text).rstrip("\\")
