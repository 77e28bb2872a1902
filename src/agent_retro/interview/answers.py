"""Questions and answers as a session of their own, so that a proposal can cite them."""

from __future__ import annotations

import time

from agent_retro.agents.excerpt import MAX_TEXT
from agent_retro.agents.known import AGENTS
from agent_retro.agents.model import Session, Step
from agent_retro.base.errors import RetroError
from agent_retro.base.privacy import load_redactor
from agent_retro.base.text import one_line
from agent_retro.findings.model import Evidence
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.interview.batches import save_batch, saved_batch
from agent_retro.interview.model import Question
from agent_retro.language.clauses import clauses
from agent_retro.language.tokens import words
from agent_retro.language.wording import key_words
from agent_retro.proposals.model import Proposal
from agent_retro.proposals.proposing import propose
from agent_retro.proposals.request import Request
from agent_retro.proposals.routing import has_memory
from agent_retro.state.journal import deciding

_NOTHING = ("", "no", "none", "nope", "nothing", "nothing notable", "nothing much", "not really", "skip", "n a")
_QUOTED = 300


def says_nothing(answer: str) -> bool:
    return _words(answer) in _NOTHING


def record_answer(history: History, number: int, answer: str, *, asked: str = "") -> Evidence | None:
    """Store the answer to the open batch's question `number`, and return its citation; None if it says nothing.

    `asked` is the question as it was put, if that was in other words.
    """
    if len(answer) > MAX_TEXT["person"]:
        raise RetroError(f"The answer has {len(answer):,} characters, over the limit of {MAX_TEXT['person']:,}.")
    with deciding(f"retro batch answer {number}"):
        batch = saved_batch(history.project)
        if not 1 <= number <= len(batch.questions):
            raise RetroError(f"There is no question {number}: this batch has 1 to {len(batch.questions)}.")
        question, evidence = batch.questions[number - 1], None
        if not says_nothing(answer):
            evidence = _store(history, batch.id, asked or question.text, answer.strip())
        question.answered = True
        save_batch(history.project, batch)
    return evidence


def check_said(history: History, current: str, answer: str) -> None:
    """Refuse an answer that the agent passes on, unless the user wrote it in the agent's session.

    Where that session leaves no transcript, there is nothing to hold the answer against.
    """
    session = next((known for known in history.sessions() if current in (known.id, *known.aliases)), None)
    if session is None or says_nothing(answer):
        return
    prompts = ("person",) if session.attended else ("program",)
    written = [step.text for step in history.steps(session) if step.kind in prompts]
    if written and _words(load_redactor().redact(answer)) not in _words(" ".join(written)):
        raise RetroError(
            "The user did not write that in this session. Pass on their own words, unchanged. "
            f'They last wrote: "{one_line(written[-1], 300)}"'
        )


def stated_rule(question: Question, answer: str) -> str:
    """The answer as a lesson that stands alone: "Yes, from now on" says nothing without what was asked about."""
    parts, asked = clauses(answer), key_words(f"{question.text} yes always") - key_words(question.remark)
    telling = next((part for part in parts if len(key_words(part.text) - asked) > 1), None)
    rest = " ".join(answer[telling.start :].split()) if telling else "" if question.remark else answer
    if question.remark and key_words(question.remark).isdisjoint(key_words(rest)):
        return f"{question.remark.rstrip('.!')}: {rest}" if rest else question.remark
    return rest


def propose_answer(history: History, evidence: Evidence, lesson: str, why: str = "", how: str = "") -> Proposal:
    """The answer is the lesson's evidence, and its reason unless `why` gives one."""
    why = why or (f"The user explained: “{evidence.quote}”" if evidence.quote != lesson else "")
    request = Request(lesson=lesson, why=why, how_to_apply=how, evidence=[evidence])
    batch = saved_batch(history.project)
    names = {batch.opened_in, *(work.id for work in batch.sessions)}
    used = {session.agent for session in history.sessions() if names.intersection((session.id, *session.aliases))}
    request.agents = [agent for agent in AGENTS if agent in used]
    if request.agents and not has_memory(load_instructions(history.project), request.agents):
        request.target = "instructions"
    return propose(history, request)


def _store(history: History, name: str, question: str, answer: str) -> Evidence:
    if history.database.unsaved:
        raise RetroError(f"The answer was not kept: {history.database.unsaved}.")
    known = next((session for session in history.stored_sessions() if session.id == name), None)
    earlier, now = history.steps(known) if known else [], time.time()
    redact = load_redactor().redact
    repeated = [step.text for step in earlier[-2:]] == [redact(question), redact(answer)]
    added = [] if repeated else [Step("agent", question, now), Step("person", answer, now, tag="answer")]
    session = history.store(known or Session(name, "interview", title="Interview"), earlier + added)
    stored = history.steps(session)[-1]
    quote = " ".join(stored.text.split())
    if len(quote) > _QUOTED:
        quote = quote[:_QUOTED].rpartition(" ")[0] or quote[:_QUOTED]
    return Evidence(session.id, stored.number, quote, stored.time, "person")


def _words(text: str) -> str:
    return " ".join(words(text))
