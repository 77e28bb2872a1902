"""What the judge is asked about the rules: a trigger for each wording, and whether its matches break the rule."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from agent_retro.agents.model import Step
from agent_retro.audit.answers import Answers, Compiled, read_answers, write_answers
from agent_retro.audit.auditing import Replayed, list_subjects, replay_rules
from agent_retro.audit.model import short_hash
from agent_retro.audit.subjects import Subject
from agent_retro.audit.verdicts import HELD
from agent_retro.base.errors import RetroError
from agent_retro.base.text import one_line
from agent_retro.effect.verdicts import RECURRENCE
from agent_retro.findings.model import Evidence
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.judge.topics import Outcome, Question, Rejection
from agent_retro.language.clauses import is_negated, sentences
from agent_retro.state.journal import deciding
from agent_retro.triggers.derivation import describe_trigger, listed
from agent_retro.triggers.drafting import DEMANDING
from agent_retro.triggers.model import MESSAGE
from agent_retro.triggers.parsing import parse_trigger

_ENTRY = re.compile(r"\||\W*?`[^`]+`\W*?(?: [-–—] |[:：]|$)")
_LABEL_WORDS = 4
_SHOWN = 4
_CONTEXT = 150
_MOST_SEEN = 12
_RULE_CHARACTERS = 320
_MOST_TRIGGERS = 3


def ask(history: History) -> list[Question]:
    return [question for question, _ in _open(history)]


def _open(history: History) -> list[tuple[Question, Subject | Replayed]]:
    if len(history.sessions()) < RECURRENCE:
        return []
    instructions, answers = load_instructions(history.project), read_answers(history.project)
    loaded = [subject for subject in list_subjects(history, instructions) if subject.rule.verdict == "not measurable"]
    wordings = {subject.wording: subject for subject in loaded if _wants_trigger(subject, answers)}
    if wordings:  # their matches would only be those of a first guess
        return [(_about_rule(subject), subject) for subject in wordings.values()]
    questions = [
        (_about_matches(history, result, shown), result)
        for result in replay_rules(history, instructions, loaded, ("plain", "guess"))
        if (shown := _to_show(result, answers))
    ]
    return [(question, result) for question, result in questions if question.id not in answers.passed_over]


def _wants_trigger(subject: Subject, answers: Answers) -> bool:
    """Code, tables and glossaries mostly describe, so they are asked about only where they demand something."""
    draft = subject.draft
    if subject.wording in answers.compiled or any(check.kind == "plain" for check in subject.checks):
        return False
    if draft.line.code:
        comment = draft.text.startswith("#") and len(draft.text.split()) > _LABEL_WORDS
        return len(draft.lines) == 1 and (comment or _demands(draft.text) or bool(DEMANDING.search(draft.lead)))
    if _ENTRY.match(draft.text):
        return _demands(draft.text) or bool(DEMANDING.search(f"{draft.heading} {draft.lead}"))
    return _demands(draft.text) if draft.text.rstrip("*").endswith(":") else bool(_gist(draft.text))


def _demands(text: str) -> bool:
    return bool(DEMANDING.search(text)) or is_negated(text)


def _gist(text: str) -> str:
    if (len(text) > _RULE_CHARACTERS and text.isascii()) or len(text) > 3 * _RULE_CHARACTERS:
        text = " ".join(filter(_demands, sentences(text)))
    return one_line(text, _RULE_CHARACTERS)


def _about_rule(subject: Subject) -> Question:
    return Question(subject.rule.id, f"- {subject.rule.id} {_worded(subject)}")


def _worded(subject: Subject) -> str:
    draft = subject.draft
    context = " > ".join(one_line(part, 50) for part in (draft.heading, draft.lead) if part)
    text = _gist(draft.text) or one_line(draft.text, _RULE_CHARACTERS)
    if draft.line.code and text.startswith("#"):  # it speaks of the commands below it
        text += f" ⏎ {one_line(' ⏎ '.join(draft.line.file.document.lines[draft.line.number :][:2]), 120)}"
    return f"({context}) {text}" if context else text


def _to_show(result: Replayed, answers: Answers) -> list[Evidence]:
    """The latest matches, for as long as seeing more could change the verdict."""
    judged = answers.breaches.get(result.subject.key_of(result.check), {})
    outcomes = [sighting.outcome for sighting in result.seen]
    matches = [sighting.cited for sighting in result.seen if sighting.outcome == "broken"]
    if len(matches) < RECURRENCE and outcomes.count("kept") < HELD:
        return []
    settled = sum(judged.values()) >= RECURRENCE or len(judged) >= (_MOST_SEEN if any(judged.values()) else 2 * _SHOWN)
    return [] if settled else [cited for cited in matches if cited.session not in judged][:_SHOWN]


def _about_matches(history: History, result: Replayed, shown: Sequence[Evidence]) -> Question:
    name = f"m-{short_hash(result.subject.key_of(result.check), [cited.session for cited in shown])}"
    trigger = json.dumps(result.check.trigger, ensure_ascii=False)
    lines = [f"- {name} {_worded(result.subject)}", f"  Trigger: {one_line(trigger, 300)}"]
    if result.check.trigger.keys() & {"needs", "without"}:
        lines.append(f"  In each, the agent {one_line(describe_trigger(result.check.trigger), 200)}.")
    lines += [f"  {number}. {_match(history, cited, result)}" for number, cited in enumerate(shown, 1)]
    return Question(name, "\n".join(lines))


def _match(history: History, cited: Evidence, result: Replayed) -> str:
    session = history.session(cited.session)
    earlier = [step for step in history.steps(session) if step.time <= cited.time]
    step = next((step for step in earlier if step.number == cited.step), Step("call"))
    start = max(0, step.added.find(cited.quote) - _CONTEXT)
    shown = f"{session.relative(step.path, step.cwd)}: {step.added[start:]}" if step.added else cited.quote
    parts = [f"{session.short}:{cited.step} {step.tool} {one_line(shown, 2 * _CONTEXT if step.added else _CONTEXT)}"]
    if "needs" in result.check.trigger:
        edited = dict.fromkeys(other.path.rpartition("/")[2] for other in reversed(earlier) if other.added)
        parts.append(f"Last edited: {one_line(', '.join(edited), 60)}")
        calls = [other for other in earlier if other.action in ("shell", "skill", "agent") and other is not step]
        parts.append("Just before: " + "; ".join(one_line(f"{call.name} {call.text}", 50) for call in calls[-3:]))
    said = [other.text for other in earlier if other.kind == "person"]
    return " | ".join([*parts, *(f"The person had said: {one_line(text, 90)}" for text in said[-1:])])


def accept(history: History, asked: list[str], items: list[dict[str, Any]]) -> Outcome:
    waiting = {question.id: about for question, about in _open(history)}
    rules = {subject.rule.id: subject for subject in list_subjects(history, load_instructions(history.project))}
    outcome = Outcome()
    with deciding("retro judge"):
        answers = read_answers(history.project)
        for item in items:
            name = str(item.get("id", ""))
            try:
                _take(answers, waiting.get(name) or rules.get(name), item)
                outcome.accepted.append(name)
            except RetroError as error:
                outcome.rejected.append(Rejection(name, str(error)))
        for name in asked:
            if name in rules:
                answers.compiled.setdefault(rules[name].wording, Compiled())
            elif name not in outcome.accepted and name not in answers.passed_over:
                answers.passed_over.append(name)
        write_answers(history.project, answers)
    return outcome


def _take(answers: Answers, about: Subject | Replayed | None, item: dict[str, Any]) -> None:
    if about is None:
        raise RetroError("No rule or open question has this id.")
    triggers = list(_triggers(item.get("trigger")))
    if isinstance(about, Subject):
        answers.compiled[about.wording] = Compiled(triggers)
        return
    shown, numbers = _to_show(about, answers), re.findall(r"\d+", str(item.get("broken", "")))
    if not numbers and str(item.get("broken", "")).strip().lower() not in ("none", "[]") and not triggers:
        raise RetroError('`broken` needs the numbers of the matches that break the rule, such as "1, 3", or "none".')
    judged = answers.breaches.setdefault(about.subject.key_of(about.check), {})
    judged.update({cited.session: str(number) in numbers for number, cited in enumerate(shown, 1)})
    earlier = answers.compiled.get(about.subject.wording, Compiled())
    if triggers and earlier.corrected:
        raise RetroError(
            f"The matches are noted. To correct the trigger once more, give it as {about.subject.rule.id}."
        )
    if triggers:
        others = [trigger for trigger in earlier.triggers if trigger != about.check.trigger]
        answers.compiled[about.subject.wording] = Compiled([*others, *triggers][-_MOST_TRIGGERS:], corrected=True)


def _triggers(given: object) -> Iterator[dict[str, Any]]:
    try:
        tables = listed(json.loads(given) if isinstance(given, str) and given.strip() else given or None)
    except (ValueError, RecursionError) as error:
        raise RetroError(f"`trigger` is not JSON: {error}.") from error
    if len(tables) > _MOST_TRIGGERS:
        raise RetroError(f"A rule takes at most {_MOST_TRIGGERS} triggers.")
    for table in tables:
        if parse_trigger(table).mistake.sorts == {MESSAGE}:
            raise RetroError("A rule's trigger describes what the agent does, not a message.")
        if not table.keys() & {"chance", "needs", "without", "unless"}:
            raise RetroError("The trigger needs a `chance`: an act that shows the occasion, done the right way.")
        yield table
