"""What recurs among the runs of one skill. Everything here is counted by session, and cites its steps."""

from __future__ import annotations

import collections
import hashlib
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec

from agent_retro.base.text import count, one_line
from agent_retro.findings.model import Evidence
from agent_retro.instructions.wording import forbidden_words, key_words, opposed
from agent_retro.signals.failures import Failure
from agent_retro.signals.recovery import Recovery
from agent_retro.signals.words.speech import own_sentences
from agent_retro.study.replies import is_praise, says_what
from agent_retro.study.requests import telling_wordings
from agent_retro.study.runs import Message, Run

PatternKind = Literal["error", "correction", "follow-up", "wording"]

LEAST_SESSIONS = 2
FOLLOW_UP_SHARE = 0.3
"""Of the runs that a person answered."""
ALIKE = 0.62
"""Two sentences say the same from this likeness of meaning on, if they also share a key word."""
SURELY_ALIKE = 0.8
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


def find_patterns(runs: Sequence[Run]) -> list[Pattern]:
    """The most widespread first, within each kind."""
    kinds = (_errors(runs), _corrections(runs), _follow_ups(runs), _wordings(runs))
    return [pattern for kind in kinds for pattern in sorted(kind, key=lambda one: (-len(one.sessions), -one.runs))]


def _alike(sentences: Sequence[str], others: Sequence[str]) -> list[list[bool]]:
    """For each sentence, which of the others say much the same."""
    from agent_retro.signals.meaning import embed

    likeness = embed(sentences) @ embed(others).T
    return [
        [
            bool(value >= ALIKE and (value >= SURELY_ALIKE or key_words(one) & key_words(other)))
            and not _contrary(one, other)
            for other, value in zip(others, row.tolist(), strict=True)
        ]
        for one, row in zip(sentences, likeness, strict=True)
    ]


def _telling_sentences(text: str) -> list[str]:
    """A person's own sentences that have a subject: "no" and "still wrong" are alike everywhere."""
    return [sentence for sentence in own_sentences(text)[:4] if len(key_words(sentence)) >= 2]


def _contrary(one: str, other: str) -> bool:
    return opposed(one, other) and forbidden_words(one).isdisjoint(forbidden_words(other))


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


def _recurs(runs: Sequence[Run]) -> bool:
    return len({run.session for run in runs}) >= LEAST_SESSIONS


def _said(run: Run, message: Message, words: str = "") -> tuple[Run, Evidence]:
    return run, Evidence(run.session, message.step, one_line(words or message.text, MAX_QUOTE), message.time, "person")


def _errors(runs: Sequence[Run]) -> Iterator[Pattern]:
    failed: dict[str, list[tuple[Run, Failure]]] = collections.defaultdict(list)
    refused: dict[str, list[tuple[Run, Evidence]]] = collections.defaultdict(list)
    for run in runs:
        for failure in run.failures:
            # A linter also complains of what was there before. It is the agent's if its edits then mended it.
            old = failure.cause == "lint" and not (failure.recovery and failure.recovery.kind == "edited")
            if not failure.routine and failure.line and not old:
                # An error that names nothing is the same one only under the same command.
                key = failure.signature if failure.subject else f"{failure.command} {failure.signature}"
                failed[key].append((run, failure))
        for refusal in run.refusals:
            if refusal.by != "person" and refusal.call:
                evidence = Evidence(run.session, refusal.step, refusal.message or refusal.call, refusal.time)
                refused[refusal.signature or refusal.command].append((run, evidence))
    for key, group in failed.items():
        if _recurs([run for run, _ in group]):
            yield _error(key, group)
    for key, seen in refused.items():
        if _recurs([run for run, _ in seen]):
            said = one_line(seen[-1][1].quote, MAX_QUOTE)
            pattern = _pattern("error", key, f"A hook or a rule refuses calls: “{one_line(said, 90)}”", seen)
            pattern.lesson = f"A hook or a rule keeps refusing calls here. Heed it from the start: “{said}”"
            yield pattern


def _error(key: str, group: list[tuple[Run, Failure]]) -> Pattern:
    commands = collections.Counter(failure.command for _, failure in group)
    (command, times), first = commands.most_common(1)[0], group[0][1]
    what = f"`{command}`" if times * 2 > len(group) else "A call"
    seen = [(run, Evidence(run.session, one.step, one_line(one.line, MAX_QUOTE), one.time)) for run, one in group]
    pattern = _pattern(
        "error", key, f"{what} fails with “{one_line(first.signature.removeprefix('other: '), 80)}”", seen
    )
    cures: dict[_Cure, dict[str, Recovery]] = collections.defaultdict(dict)
    for run, failure in group:
        if failure.recovery and (cure := _cure(failure, failure.recovery)):
            cures[cure][run.session] = failure.recovery
    if cures:
        cure, recoveries = max(cures.items(), key=lambda item: (len(item[1]), bool(item[0].terms)))
        session, recovery = recoveries.popitem()
        pattern.fix = f"{cure.words} ({count(len(recoveries) + 1, 'session')})"
        pattern.fix_example = Evidence(session, recovery.step, recovery.call, by="agent")
        # What worked once may have been luck.
        if cure.terms and recoveries:
            signature = one_line(first.signature.removeprefix("other: ").replace("`", ""), 60)
            pattern.lesson = f"{what} has failed here with `{signature}`. What works: {cure.words}."
            pattern.terms = list(cure.terms)
    if first.cause == "lint" and first.subject and not pattern.lesson:
        pattern.lesson = f"{what} keeps failing here on `{one_line(first.subject, 40)}`. Mind that rule as you write."
        pattern.terms = [first.subject]
    return pattern


class _Cure(NamedTuple):
    words: str
    terms: tuple[str, ...] = ()
    """What a skill would have to name to tell of it. Empty where there is nothing to tell."""


def _cure(failure: Failure, recovery: Recovery) -> _Cure | None:
    command = recovery.command
    if recovery.kind == "changed" and command in ("", failure.form):
        before, after = (set(call.partition("|")[0].split()) for call in (failure.call, recovery.call))
        options = tuple(sorted(word for word in after - before if word[0] in "-+" and word[-1] != "…"))
        # If other words changed too, they may have been the cure.
        only_options = 0 < len(options) <= 2 and all(word[0] in "-+" or word == "2>&1" for word in before ^ after)
        return _Cure(f"adding `{' '.join(options)}`", options) if only_options else None
    return {
        "changed": _Cure(f"running `{command}` instead", (command,)),
        "unsandboxed": _Cure(f"running `{command}` outside the sandbox, with approval", (command, "sandbox")),
        "prepared": _Cure(f"running `{command}` first", (command,)),
        "path": _Cure(f"using the path `{command}`", (command,)),
        "created": _Cure("creating the file"),
        "edited": _Cure("edits to the code"),
        "retried": _Cure("trying again unchanged"),
    }.get(recovery.kind)


def _corrections(runs: Sequence[Run]) -> Iterator[Pattern]:
    for key, words, seen in _repeated([(run, message) for run in runs for message in run.corrections]):
        pattern = _pattern("correction", key, f"People correct it: “{words}”", seen)
        if says_what(words):
            pattern.lesson = f"People have had to correct this more than once: “{words}”"
        yield pattern


def _follow_ups(runs: Sequence[Run]) -> Iterator[Pattern]:
    answered = [(run, run.reaction) for run in runs if run.reaction and run.reaction not in run.corrections]
    least = FOLLOW_UP_SHARE * len(answered)
    while counts := collections.Counter(head for run, _ in answered for head in run.added_next):
        head, times = counts.most_common(1)[0]
        group = [(run, message) for run, message in answered if head in run.added_next]
        if times < least or not _recurs([run for run, _ in group]):
            break
        heads = [one for one in group[-1][0].added_next if sum(one in run.added_next for run, _ in group) * 2 > times]
        steps = ", then ".join(f"`{one}`" for one in heads)
        pattern = _pattern("follow-up", min(heads), f"People then ask for {steps}", [_said(*one) for one in group])
        pattern.lesson, pattern.terms = f"People often ask next for {steps}. Offer it when you finish.", heads
        yield pattern
        answered = [one for one in answered if head not in one[0].added_next]
    for key, words, seen in _repeated([(run, message) for run, message in answered if message.text[:1] != "/"]):
        if len(seen) >= least and not is_praise(words):
            pattern = _pattern("follow-up", key, f"People then ask: “{words}”", seen)
            if says_what(words):
                pattern.lesson = f"When this skill has finished, people often go on with: “{words}”"
            yield pattern


def _repeated(messages: Sequence[tuple[Run, Message]]) -> Iterator[tuple[str, str, list[tuple[Run, Evidence]]]]:
    """Groups of sentences around one that they all resemble: its earliest as a key, that one, and the members."""
    said = [
        (run, message, one) for run, message in messages[-MAX_MESSAGES:] for one in _telling_sentences(message.text)
    ]
    if not _recurs([run for run, _, _ in said]):
        return
    sentences = [sentence for *_, sentence in said]
    rows, left = _alike(sentences, sentences), set(range(len(said)))
    while left:
        near = {at: [other for other in sorted(left) if rows[at][other] or other == at] for at in sorted(left)}
        centre = max(near, key=lambda at: (len({said[other][0].session for other in near[at]}), -len(sentences[at])))
        members = [said[at] for at in near[centre]]
        if not _recurs([run for run, _, _ in members]):
            return
        yield members[0][2], one_line(sentences[centre], MAX_QUOTE), [_said(*member) for member in members]
        left = {at for at in left if all(said[at][1] is not message for _, message, _ in members)}


def _wordings(runs: Sequence[Run]) -> Iterator[Pattern]:
    for wording in telling_wordings(runs):
        title = (
            f"Requests that {wording.feature} go {'well' if wording.better else 'badly'}: {wording.successes} of "
            f"{len(wording.runs)} succeeded, against {wording.other_successes} of {wording.others} others"
        )
        typical = sorted(wording.runs, key=lambda run: (run.outcome == "success") == wording.better)
        yield _pattern("wording", wording.feature, title, [_said(run, run.intent) for run in typical if run.intent])
