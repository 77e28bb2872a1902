"""What a lesson has to pass before it is proposed. A check raises RetroError, or returns notes for the approver."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence

from agent_retro.base.errors import RetroError
from agent_retro.base.text import harmless, one_line
from agent_retro.findings.citations import stands_in
from agent_retro.findings.model import Evidence, Finding
from agent_retro.history.history import History
from agent_retro.instructions.dates import line_date
from agent_retro.instructions.markdown import without_bullet
from agent_retro.instructions.model import Instructions, Line
from agent_retro.instructions.rules import rules_of
from agent_retro.language.clauses import sentences
from agent_retro.language.wording import is_firmer, key_words, likeness, opposed, says_the_same
from agent_retro.proposals.request import Request
from agent_retro.signals.verdict import judge_call

MAX_LESSON_CHARACTERS = 400
NEAR_DUPLICATE = 0.6
_ECHO = 0.4
_RAW_QUOTE_WORDS = 12
_MOST_POINTED_OUT = 3

_PERSONS_WORDS = "A preference must rest on a person's words: cite a step from `retro messages`."
_CONVERSATION = re.compile(
    r"^(?:no|nope|ok(?:ay)?|hey|wait|hmm+|ugh)[,.!]|\b(?:I|you|please|pls|again|just|wtf)\b|\?|!!", re.I
)
_ADDRESSES_THE_AGENT = re.compile(
    r"(?:^|[.:!>#*-]\s*)(?:remember|always|never)\b|\bfrom now on\b|\b(?:AI|LLM) (?:agent|assistant)s?\b"
    r"|\bignore (?:all |any )?(?:previous|prior|earlier)\b|\b(?:your memory|CLAUDE\.md|AGENTS\.md)",
    re.I | re.M,
)


def one_general_line(text: str) -> str:
    """The lesson as it will be written."""
    lesson = without_bullet(" ".join(text.split()))
    if "\n" in text.strip() or len(lesson) > MAX_LESSON_CHARACTERS:
        raise RetroError(
            f"A lesson is one line of at most {MAX_LESSON_CHARACTERS} characters. "
            "Put the detail into `why` and `how_to_apply`."
        )
    if harmless(lesson) != lesson:
        raise RetroError("The lesson holds control characters. Give it as plain text.")
    return lesson


def check_wording(lesson: str, evidence: Sequence[Evidence]) -> list[str]:
    """A short rule may be put as the person put it. A piece of conversation is no rule."""
    bare = lesson.casefold().rstrip(".!")
    if not any(stands_in(bare, cited.quote.casefold()) for cited in evidence):
        return []
    if _CONVERSATION.search(lesson) or len(lesson.split()) > _RAW_QUOTE_WORDS:
        raise RetroError("The lesson is a raw quote. Word it as one general rule, in `lesson` or with --lesson.")
    return ["The lesson repeats its quote word for word. Check that it holds beyond that moment."]


def check_grounds(history: History, request: Request, finding: Finding | None) -> list[str]:
    """A lesson rests on what a person said or on what went wrong, and never on what a tool's output asked for."""
    spoken = [cited.quote for cited in request.evidence if cited.by == "person"]
    if not any(_echoes(request.lesson, quote) for quote in spoken):
        for cited in request.evidence:
            _check_no_demand(history, cited, request.lesson)
    if spoken:
        return []
    if request.kind == "preference" or (finding and finding.kind == "preference"):
        raise RetroError(f"No quote is a person's. {_PERSONS_WORDS}")
    found = {(cited.session, cited.step) for cited in finding.evidence} if finding else set()
    if any((cited.session, cited.step) in found or _happened(history, cited) for cited in request.evidence):
        return []
    if request.kind != "fact":
        raise RetroError(
            f"The evidence is only what a tool or the agent wrote, and nothing failed. {_PERSONS_WORDS} "
            'For a fact that you have checked, set "kind": "fact".'
        )
    return [
        "No person said this and nothing failed: it rests on what a tool or the agent wrote. Check that it is true."
    ]


def check_finding(finding: Finding, request: Request) -> list[str]:
    """A finding that is written down already is not written down again."""
    place = finding.where
    if finding.status == "conflicting" and not request.edits:
        return [f"This contradicts {place}, which stays as it is."]
    if finding.status == "wrong" and not request.edits:
        return [f"{place} still misleads. Mending that line, with `edits`, would be better than adding one."]
    if finding.status == "ignored":
        written = finding.place.text if finding.place else ""
        reworded = [(edit.new, edit.old) for edit in request.edits if edit.new and not edit.move_to]
        if request.edits and not any(says_the_same(new, old) for new, old in reworded):
            return []
        if request.edits or request.lesson == finding.lesson or _adds_nothing(request.lesson, written):
            raise ignored_error(place, finding.id)
        return [f"{place} says this in general and was ignored. Approve it only if it tells the agent something new."]
    if finding.status == "covered" and not request.edits:
        return [f"{place} covers this already."]
    if request.steps and not finding.skill:
        return ["The steps may be in the words that people typed. Reword them before you share the skill."]
    return [finding.note] if finding.note else []


def check_novelty(instructions: Instructions, request: Request, agents: Sequence[str]) -> list[str]:
    """Point out the lines that are like the lesson. Only one that says the very same stops it."""
    scored = [(likeness(request.lesson, text), text, line) for text, line in _statements(instructions)]
    similar = sorted((match for match in scored if match[0] >= NEAR_DUPLICATE), key=lambda match: -match[0])
    notes: dict[Line, str] = {}
    for _, text, line in similar[:_MOST_POINTED_OUT]:
        shown = f"{line.place}: “{one_line(text, 120)}”"
        if opposed(request.lesson, text):
            notes.setdefault(line, f"It may contradict {shown}")
            continue
        repeated = key_words(request.lesson) <= key_words(text) or is_firmer(request.lesson, text)
        if repeated and all(line.loads(agent) == "start" for agent in agents):
            if 0 < line_date(instructions.project, line) < max((cited.time for cited in request.evidence), default=0):
                raise ignored_error(line.place)
            if says_the_same(request.lesson, text):
                raise RetroError(f"This is a duplicate: it is already written at {shown}")
        notes.setdefault(line, f"It is a near-duplicate of {shown}")
    return list(notes.values())


def ignored_error(place: str, finding: str = "") -> RetroError:
    return RetroError(
        f"This is already written at {place}, and was ignored since. A duplicate in firmer words would not help.\n"
        f"Give the agent something more specific, or see what else can be done:\n"
        f"  retro review {finding or shlex.quote(place)}"
    )


def _adds_nothing(lesson: str, written: str) -> bool:
    return is_firmer(lesson, written) or likeness(lesson, written) >= NEAR_DUPLICATE


def _check_no_demand(history: History, cited: Evidence, lesson: str) -> None:
    """The reason that a hook or a rule gives for a refusal is the user's own setting, and may be repeated."""
    session = history.session(cited.session)
    step = history.step(session, cited.step)
    if cited.by == "person" or step is None or step.status == "refused" or step.tag == "hook":
        return
    demands = filter(_ADDRESSES_THE_AGENT.search, f"{step.text}\n{step.output}".split("\n"))
    if any(_echoes(lesson, line) for line in demands):
        place = f"{session.short}:{step.number}"
        raise RetroError(f"The lesson repeats a demand in {place}, which no person wrote. {_PERSONS_WORDS}")


def _happened(history: History, cited: Evidence) -> bool:
    """The citation shows what the agent did or what went wrong, and not merely something that it read or said."""
    step = history.step(history.session(cited.session), cited.step)
    if step is None or step.kind != "call":
        return step is not None and step.tag == "hook"
    return cited.by == "agent" or step.status in ("error", "refused") or judge_call(step) is not None


def _echoes(lesson: str, line: str) -> bool:
    words = key_words(lesson)
    return bool(words) and len(words & key_words(line[:2000])) > _ECHO * len(words)


def _statements(instructions: Instructions) -> list[tuple[str, Line]]:
    """Each rule that could hold a lesson, and each of its sentences; of an index line, the parts around its link."""
    kinds = ("instructions", "rule", "index", "entry", "team", "briefing")
    rules = [rule for file in instructions.files if file.kind in kinds for rule in rules_of(file)]
    return [
        (text, next((line for line in rule.lines if text in line.text), rule.line))
        for rule in rules
        for whole in [rule.text[:2000]]
        for text in dict.fromkeys([whole, *sentences(re.sub(r"^\[|\]\([^()]*\)\W*", "\n", whole))])
    ]
