"""What recurs among the runs of one skill. Everything here is counted by session, and cites its steps."""

from __future__ import annotations

import collections
import hashlib
from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from agent_retro.base.text import one_line
from agent_retro.findings.hits import code, failure_hit
from agent_retro.findings.model import Evidence
from agent_retro.findings.safety import safe_lesson, without_values
from agent_retro.findings.tools.cures import agreed_cure
from agent_retro.findings.tools.group import Group
from agent_retro.findings.tools.wording import word
from agent_retro.history.history import History
from agent_retro.language.clusters import cluster
from agent_retro.language.speech import own_sentences
from agent_retro.language.wording import key_words
from agent_retro.signals.failures import Failure
from agent_retro.skills.replies import is_praise
from agent_retro.skills.runs import Message, Run

PatternKind = Literal["error", "correction", "follow-up"]

LEAST_SESSIONS = 2
FOLLOW_UP_SHARE = 0.3
"""Of the runs that a person answered."""
MAX_EXAMPLES = 3
MAX_QUOTE = 160
MAX_MESSAGES = 400


class Pattern(msgspec.Struct, kw_only=True):
    id: str
    kind: PatternKind
    title: str
    runs: int
    sessions: list[str]
    examples: list[Evidence]
    fix: str = ""
    """Of an error: what made it work, in words."""
    fix_example: Evidence | None = None
    lesson: str = ""
    """A line for the skill; empty where code cannot word one."""
    terms: list[str] = []
    """A skill that mentions all of these says it already."""


def find_patterns(history: History, runs: Sequence[Run]) -> list[Pattern]:
    """The most widespread first, within each kind."""
    kinds = (_errors(history, runs), _refusals(runs), _corrections(runs), _follow_ups(runs))
    return [
        pattern for kind in kinds for pattern in sorted(kind, key=lambda found: (-len(found.sessions), -found.runs))
    ]


def _telling(text: str) -> list[str]:
    """A person's own sentences that have a subject: "no" and "still wrong" are alike everywhere."""
    return [sentence for sentence in own_sentences(text)[:4] if len(key_words(sentence)) >= 2]


def _pattern(kind: PatternKind, key: str, title: str, seen: Sequence[tuple[Run, Evidence]]) -> Pattern:
    by_session = {run.session: evidence for run, evidence in seen}
    return Pattern(
        id="s-" + hashlib.sha256(ascii((seen[0][0].skill, kind, key)).encode()).hexdigest()[:6],
        kind=kind,
        title=title,
        runs=len({(run.session, run.step) for run, _ in seen}),
        sessions=list(by_session),
        examples=list(by_session.values())[::-1][:MAX_EXAMPLES],
    )


def _recurs(seen: Sequence[tuple[Run, object]]) -> bool:
    return len({run.session for run, _ in seen}) >= LEAST_SESSIONS


def _said(run: Run, message: Message, words: str = "") -> tuple[Run, Evidence]:
    return run, Evidence(run.session, message.step, one_line(words or message.text, MAX_QUOTE), message.time, "person")


def _errors(history: History, runs: Sequence[Run]) -> Iterator[Pattern]:
    failed: dict[str, list[tuple[Run, Failure]]] = collections.defaultdict(list)
    for run in runs:
        for failure in run.failures:
            # A linter also complains of what was there before. It is the agent's if its edits then mended it.
            old = failure.cause == "lint" and not (failure.recovery and failure.recovery.kind == "edited")
            if not failure.routine and failure.line and not old:
                # An error that names nothing is the same one only under the same command.
                key = failure.signature if failure.subject else f"{failure.command} {failure.signature}"
                failed[key].append((run, failure))
    return (_error(history, key, members) for key, members in failed.items() if _recurs(members))


def _error(history: History, key: str, members: list[tuple[Run, Failure]]) -> Pattern:
    """Its cure is the one that a finding would name."""
    first = members[0][1]
    group = Group(first.cause, first.subject, [(history.session(run.session), failure) for run, failure in members])
    usual = sum(failure.command == group.command for _, failure in members) * 2 > len(members)
    error = one_line(first.signature.removeprefix("other: "), 80)
    title = f"{code(group.command) if usual else 'A call'} fails with “{error}”"
    seen = [
        (run, Evidence(run.session, fault.step, one_line(fault.line, MAX_QUOTE), fault.time)) for run, fault in members
    ]
    pattern = _pattern("error", key, title, seen)
    if (cure := agreed_cure(group.members)) and (wording := word(group, cure)):
        checkout = history.project.checkout
        pattern.fix, pattern.lesson = without_values(wording.title, checkout), safe_lesson(wording.lesson, checkout)
        pattern.terms = list(wording.terms[1:])
        hits = (failure_hit(*member, cure=cure.call) for member in group.members)
        pattern.fix_example = next((hit.fix for hit in hits if hit.fix), None)
    return pattern


def _refusals(runs: Sequence[Run]) -> Iterator[Pattern]:
    refused: dict[str, list[tuple[Run, Evidence]]] = collections.defaultdict(list)
    for run in runs:
        for refusal in run.refusals:
            if refusal.by != "person" and refusal.call:
                evidence = Evidence(run.session, refusal.step, refusal.message or refusal.call, refusal.time)
                refused[refusal.signature or refusal.command].append((run, evidence))
    for key, seen in refused.items():
        if _recurs(seen):
            yield _pattern("error", key, f"A hook or a rule refuses calls: “{one_line(seen[-1][1].quote, 90)}”", seen)


def _corrections(runs: Sequence[Run]) -> Iterator[Pattern]:
    for key, words, seen in _repeated([(run, message) for run in runs for message in run.corrections]):
        yield _pattern("correction", key, f"It is corrected with: “{words}”", seen)


def _follow_ups(runs: Sequence[Run]) -> Iterator[Pattern]:
    answered = [(run, run.reaction) for run in runs if run.reaction and run.reaction not in run.corrections]
    least = FOLLOW_UP_SHARE * len(answered)
    while counts := collections.Counter(head for run, _ in answered for head in run.added_next):
        head, times = counts.most_common(1)[0]
        group = [(run, message) for run, message in answered if head in run.added_next]
        if times < least or not _recurs(group):
            break
        heads = [
            also for also in group[-1][0].added_next if sum(also in run.added_next for run, _ in group) * 2 > times
        ]
        steps = ", then ".join(map(code, heads))
        pattern = _pattern("follow-up", min(heads), f"What is asked next: {steps}", [_said(*pair) for pair in group])
        pattern.lesson, pattern.terms = f"People often ask next for {steps}. Offer it when you finish.", heads
        yield pattern
        answered = [(run, message) for run, message in answered if head not in run.added_next]
    for key, words, seen in _repeated([(run, message) for run, message in answered if message.text[:1] != "/"]):
        if len(seen) >= least and not is_praise(words):
            yield _pattern("follow-up", key, f"What is asked next: “{words}”", seen)


def _repeated(messages: Sequence[tuple[Run, Message]]) -> Iterator[tuple[str, str, list[tuple[Run, Evidence]]]]:
    """Groups of sentences around one that they all resemble: its earliest as a key, that one, and the members."""
    said = [_said(run, message, words) for run, message in messages[-MAX_MESSAGES:] for words in _telling(message.text)]
    if not _recurs(said):
        return
    told: set[tuple[str, int]] = set()
    for group in cluster([cited.quote for _, cited in said]):
        members = [
            (run, cited) for run, cited in (said[at] for at in sorted(group)) if (cited.session, cited.step) not in told
        ]
        if _recurs(members):
            told.update((cited.session, cited.step) for _, cited in members)
            yield members[0][1].quote, said[group[0]][1].quote, members
