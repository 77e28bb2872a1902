"""One run of `--judge`: page after page through a back end. The next run goes on where this one stops."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.privacy import load_redactor
from agent_retro.base.text import estimate_tokens, one_line
from agent_retro.findings.model import Finding
from agent_retro.findings.retrospective import find_observed
from agent_retro.history.history import History
from agent_retro.judge.answers import read_answer, take_answer
from agent_retro.judge.backends import Backend, JudgeError, TooLongError, choose_backend
from agent_retro.judge.pages import BYTES_PER_TOKEN, PAGE_BYTES, Page, count_pages, next_page, upcoming_pages
from agent_retro.judge.prompt import AGAIN, DATA, FINDING_FIELDS, SECOND_LOOK_FIELDS, SYSTEM, answer_schema
from agent_retro.judge.second_look import second_look
from agent_retro.judge.settings import JudgeSettings
from agent_retro.judge.topics import Outcome, Topic

_LEAST_PAGE_BYTES = 3000
_READING_SHARE = 0.88
"""Of the budget. The rest is kept for the second look."""


class Judgment(msgspec.Struct):
    outcome: Outcome
    backend: str = ""
    pages: int = 0
    tokens: int = 0
    """Sent in this run."""
    unread: int = 0
    """The pages that are left."""
    failure: str = ""


def judge(
    history: History,
    topics: Sequence[Topic],
    settings: JudgeSettings,
    announce: Callable[[str], None],
    objections: Callable[[History, Sequence[Finding]], Iterable[str]],
) -> Judgment:
    """`announce` is told what goes where before it is sent. A judge that fails raises nothing.

    `objections` gives what later folders hold against the findings, for the second look.
    """
    judgment, size = Judgment(Outcome()), _page_size(settings)
    try:
        while True:
            page, unread = next_page(history, topics, size)
            if not page:
                break
            if not _afforded(judgment, page.markdown, _reading_budget(judgment, settings)):
                if judgment.pages:
                    break
                raise JudgeError("no page fits within `budget` in [judge]")
            backend = choose_backend(settings)
            judgment.backend = backend.name
            announce(
                f"Sending page {judgment.pages + 1} of {judgment.pages + unread} "
                f"(redacted, about {page.tokens:,} tokens) to {backend.name}."
            )
            try:
                _read(history, topics, backend, page, judgment, settings.budget)
            except TooLongError as error:
                if size <= _LEAST_PAGE_BYTES:
                    raise
                size = max(_LEAST_PAGE_BYTES, min(size, page.size) // 2)
                announce(f"Trying smaller pages, as {error}.")
    except JudgeError as error:
        judgment.failure = _reason(error)
    changed = [found for found in find_observed(history) if found.id in judgment.outcome.accepted]
    if (listed := [found for found in changed if not found.seen_once]) and not judgment.failure:
        notes = [*judgment.outcome.notes, *objections(history, listed)]
        _look_again(history, second_look(history, listed, notes, size), judgment, settings, announce)
    judgment.unread = count_pages(history, topics)
    return judgment


def judge_page(history: History, page: Page, settings: JudgeSettings, announce: Callable[[str], None]) -> Judgment:
    """One page that was made for the purpose. It is sent whole or not at all."""
    judgment, backend = Judgment(Outcome()), choose_backend(settings)
    if not _afforded(judgment, page.markdown, settings.budget):
        raise JudgeError(f"The page costs {page.tokens:,} tokens, more than `budget` in [judge].")
    announce(f"Sending one page (redacted, about {page.tokens:,} tokens) to {backend.name}.")
    judgment.backend = backend.name
    _read(history, (), backend, page, judgment, settings.budget)
    return judgment


def preview(history: History, topics: Sequence[Topic], settings: JudgeSettings) -> str:
    """What `judge` would send, but for the schema of the answer and for what follows from its answers."""
    texts, judgment = [SYSTEM], Judgment(Outcome())
    for page in upcoming_pages(history, topics, _page_size(settings)):
        if not _afforded(judgment, page.markdown, _reading_budget(judgment, settings)):
            break
        texts.append(page.markdown)
    return "\n\n".join(texts) if texts[1:] else ""


def _look_again(
    history: History, pages: list[Page], judgment: Judgment, settings: JudgeSettings, announce: Callable[[str], None]
) -> None:
    """What was read stays read, whatever becomes of this."""
    try:
        for page in pages:
            if not _afforded(judgment, page.markdown, settings.budget):
                raise JudgeError("`budget` is spent")
            announce(f"Sending its findings back to be checked (redacted, about {page.tokens:,} tokens).")
            reply = choose_backend(settings).ask(page.markdown, answer_schema("findings", SECOND_LOOK_FIELDS))
            _add(judgment, _answered(history, (), page, reply)[1])
    except JudgeError as error:
        announce(f"Its findings stand without a second look: {_reason(error)}")


def _reason(error: JudgeError) -> str:
    return one_line(load_redactor().redact(str(error)), 240)


def _add(judgment: Judgment, outcome: Outcome) -> None:
    for field in Outcome.__struct_fields__:
        getattr(judgment.outcome, field).extend(getattr(outcome, field))


def _page_size(settings: JudgeSettings) -> int:
    return min(PAGE_BYTES, (settings.budget - estimate_tokens(SYSTEM)) * BYTES_PER_TOKEN)


def _reading_budget(judgment: Judgment, settings: JudgeSettings) -> int:
    return int(settings.budget * _READING_SHARE) if judgment.tokens else settings.budget


def _afforded(judgment: Judgment, text: str, budget: int) -> bool:
    """Counts the text as sent, if it is."""
    tokens = estimate_tokens(SYSTEM + text)
    if judgment.tokens + tokens > budget:
        return False
    judgment.tokens += tokens
    return True


def _read(
    history: History, topics: Sequence[Topic], backend: Backend, page: Page, judgment: Judgment, budget: int
) -> None:
    """What is rejected goes back once, with the reasons and without the page."""
    fields = next((topic.fields for topic in topics if topic.name == page.topic), FINDING_FIELDS)
    name = page.topic or "findings"
    schema = answer_schema(name, fields)
    answer, outcome = _answered(history, topics, page, backend.ask(page.markdown, schema))
    judgment.pages += 1
    reasons = {rejection.title: rejection.reason for rejection in outcome.rejected}
    faulty = [
        item | {"rejected": reasons[title]}
        for item in answer.get(name) or ()
        if isinstance(item, dict) and (title := str(item.get("title") or item.get("id"))) in reasons
    ]
    again = f"# {page.id}\n\n{AGAIN}\n\n{DATA}\n\n{json.dumps({'page': page.id, name: faulty}, ensure_ascii=False)}"
    try:
        if faulty and _afforded(judgment, again, budget):
            _, second = _answered(history, topics, page, backend.ask(again, schema))
            if second.accepted:
                outcome.rejected = second.rejected
            outcome.accepted += second.accepted
    except TooLongError:
        pass
    finally:
        _add(judgment, outcome)


def _answered(history: History, topics: Sequence[Topic], page: Page, reply: str) -> tuple[dict[str, Any], Outcome]:
    try:
        answer = read_answer(reply)
        # Its name stands only at the top of a page, which is what a server cuts off without a word.
        if answer.setdefault("page", page.id) != page.id:
            raise TooLongError("the answer is not to this page, whose start the model may not have seen")
        return answer, take_answer(history, answer, topics)
    except JudgeError:
        raise
    except RetroError as error:
        raise JudgeError(f"its reply is malformed. {error}") from error
