"""What the judge has not read, in pages that no client cuts."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence

import msgspec

from agent_retro.agents.model import Session, Step
from agent_retro.base.errors import RetroError
from agent_retro.base.homes import without_homes
from agent_retro.base.privacy import load_redactor
from agent_retro.base.text import estimate_tokens, harmless, one_line
from agent_retro.findings.observations import read_notes
from agent_retro.findings.retrospective import find_observed
from agent_retro.history.history import History
from agent_retro.judge.background import background
from agent_retro.judge.excerpts import message_lines, session_heading, size_of, step_line
from agent_retro.judge.failure_groups import failure_groups, group_text
from agent_retro.judge.prompt import ANSWERING, DATA, FINER_POINTS, READING
from agent_retro.judge.topics import Topic
from agent_retro.judge.unread import unread_messages

PAGE_BYTES = 29_000
BYTES_PER_TOKEN = 3

_BACKGROUND_SHARE = 0.24
_FRAME = 300
"""For a page's title and the notice about data."""
_LEAST_BODY = 500
_ROOMY = 7000
_LEADING_GROUPS = 60
"""The rest, which only a large history has, wait until the messages are read."""
_KEPT = 12
_GROUPS = "## Failures and refusals that recur"
_MESSAGES = "## What people typed, the newest session first"


class Item(msgspec.Struct):
    headings: tuple[str, ...]
    text: str
    steps: list[tuple[str, int]] = []
    question: str = ""


class Page(msgspec.Struct):
    id: str
    markdown: str
    scope: str
    topic: str = ""
    steps: list[tuple[str, int]] = []
    """Those that count as read once it is answered."""
    questions: list[str] = []
    skill: str = ""
    """The one that it is about."""
    open: bool = True
    """It is given again until it is answered."""

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.markdown)

    @property
    def size(self) -> int:
        return size_of(self.markdown)


def next_page(history: History, topics: Sequence[Topic], size: int = PAGE_BYTES) -> tuple[Page | None, int]:
    """With the number of unread pages, this one included."""
    sessions, read = {session.id for session in history.sessions()}, read_notes().read
    for page in _given(history):
        fits = page.scope == _scope(history) and page.size <= size
        unread = not page.steps or any(step not in read.get(session, ()) for session, step in page.steps)
        if page.open and fits and unread and sessions.issuperset(session for session, _ in page.steps):
            return page, 1 + len(_packed(history, topics, size, page))
    packed = _packed(history, topics, size)
    if not packed:
        return None, 0
    page = _page(history, *packed[0], size)
    remember(history, page)
    return page, len(packed)


def upcoming_pages(history: History, topics: Sequence[Topic], size: int) -> Iterator[Page]:
    return (_page(history, topic, items, size) for topic, items in _packed(history, topics, size))


def count_pages(history: History, topics: Sequence[Topic], size: int = PAGE_BYTES) -> int:
    return len(_packed(history, topics, size))


def page_about(
    history: History, heading: str, request: str, excerpts: Sequence[tuple[Session, Sequence[Step]]], skill: str = ""
) -> Page:
    """A page of these steps, which is answered like any other and marks nothing read.

    Of more than fit, what people wrote and what failed stay.
    """
    guidance, lead = f"{request}\n\n{ANSWERING}\n{FINER_POINTS}", f"## {one_line(heading, 200)}"
    steps = [(session, step) for session, its_steps in excerpts for step in its_steps]
    items = [Item((lead, session_heading(session)), step_line(session, step)) for session, step in steps]
    room = _room(guidance, PAGE_BYTES, _BACKGROUND_SHARE) - sum(map(size_of, {h for i in items for h in i.headings}))
    kept = []
    for place in sorted(range(len(items)), key=lambda place: _minor(steps[place][1])):
        if (room := room - size_of(items[place].text)) >= 0:
            kept.append(place)
    if len(kept) < len(items):
        guidance += f"\n\n{len(items) - len(kept)} lesser steps did not fit on the page."
    page = _written(history, guidance, [items[place] for place in sorted(kept)], int(PAGE_BYTES * _BACKGROUND_SHARE))
    page.skill, page.open = skill, False
    remember(history, page)
    return page


def pages_of(history: History, guidance: str, texts: Iterable[str], size: int) -> list[Page]:
    """Pages of just these texts, which are answered like any other and mark nothing read."""
    filled = _filled((Item((), text) for text in texts), _room(guidance, size, 0))
    pages = [msgspec.structs.replace(_written(history, guidance, items, 0), open=False) for items in filled]
    for page in pages:
        remember(history, page)
    return pages


def given_page(history: History, topics: Sequence[Topic], name: str) -> Page:
    """A page that a sandbox kept from being remembered is made again."""
    page = next((page for page in _given(history) if page.id == name), None) or next_page(history, topics)[0]
    if not page or page.id != name:
        raise RetroError(f"There is no page {one_line(name, 40)!r} here. `retro digest --unread` gives the next one.")
    return page


def sending_filter() -> Callable[[str], str]:
    """What all text goes through before a model gets it."""
    redact = load_redactor().redact
    return lambda text: harmless(without_homes(redact(text), "…"))


def remember(history: History, page: Page) -> None:
    """In the cache, which `forget` and new redaction patterns clear."""
    history.keep("pages", [page, *(other for other in _given(history) if other.id != page.id)][:_KEPT])


def _given(history: History) -> list[Page]:
    return history.kept("pages", list[Page]) or []


def _scope(history: History) -> str:
    return ascii((history.scope.sources, history.scope.all_projects, history.scope.agents))


def _minor(step: Step) -> int:
    return 0 if step.kind in ("person", "interrupt") else 1 if step.status in ("error", "refused") else 2


def _packed(
    history: History, topics: Sequence[Topic], size: int, without: Page | None = None
) -> list[tuple[Topic | None, list[Item]]]:
    room = _room(_guidance(size), size, _BACKGROUND_SHARE)
    pages: list[tuple[Topic | None, list[Item]]]
    pages = [(None, items) for items in _filled(_unread(history, without.steps if without else ()), room)]
    asked = without.questions if without else ()
    for topic in topics:
        questions = (Item((), found.text, question=found.id) for found in topic.ask(history) if found.id not in asked)
        pages += [(topic, items) for items in _filled(questions, _room(topic.guidance, size, 0))]
    return pages


def _page(history: History, topic: Topic | None, items: Sequence[Item], size: int) -> Page:
    if topic:
        guidance = f'{topic.guidance}\n\nBeside "{topic.name}", the answer has "page": "PAGE".'
        return msgspec.structs.replace(_written(history, guidance, items, 0), topic=topic.name)
    rest = size - size_of(_guidance(size)) - _FRAME - _LEAST_BODY
    return _written(history, _guidance(size), items, min(rest, int(size * _BACKGROUND_SHARE)))


def _guidance(size: int) -> str:
    return f"{READING}\n\n{ANSWERING}" + f"\n{FINER_POINTS}" * (size >= _ROOMY)


def _room(guidance: str, size: int, background_share: float) -> int:
    return max(_LEAST_BODY, int(size * (1 - background_share)) - size_of(guidance) - _FRAME)


def _filled(items: Iterator[Item], room: int) -> list[list[Item]]:
    safe_to_send = sending_filter()
    pages: list[list[Item]] = []
    left = 0
    for item in items:
        item.text = safe_to_send(item.text).encode()[: room - _FRAME // 3].decode(errors="ignore")
        if not pages or sum(map(size_of, _lines(item, pages[-1][-1]))) > left:
            pages.append([])
            left = room
        left -= sum(map(size_of, _lines(item, pages[-1][-1] if pages[-1] else None)))
        pages[-1].append(item)
    return pages


def _lines(item: Item, before: Item | None) -> list[str]:
    return [*(f"\n{heading}" for heading in item.headings if not before or heading not in before.headings), item.text]


def _unread(history: History, taken: Sequence[tuple[str, int]]) -> Iterator[Item]:
    read = {*taken, *((session, step) for session, steps in read_notes().read.items() for step in steps)}
    findings = (finding for finding in reversed(find_observed(history)) if not finding.faint)
    cited_by = {(seen.session, seen.step): finding.id for finding in findings for seen in finding.occurrences}

    def groups(part: slice) -> Iterator[Item]:
        for group in failure_groups(history)[part]:
            steps = [(mishap.seen.session, mishap.seen.step) for mishap in group.mishaps]
            if not read.issuperset(steps):
                known = next(filter(None, map(cited_by.get, steps)), "")
                yield Item((_GROUPS,), group_text(history, group, known), steps)

    yield from groups(slice(_LEADING_GROUPS))
    lines = message_lines(history)
    for session, step in unread_messages(history, read):
        yield Item((_MESSAGES, session_heading(session)), lines[session.id][step.number], [(session.id, step.number)])
    yield from groups(slice(_LEADING_GROUPS, None))


def _written(history: History, guidance: str, items: Sequence[Item], background_room: int) -> Page:
    body = "\n".join(line for before, item in zip([None, *items], items, strict=False) for line in _lines(item, before))
    name = "page-" + hashlib.sha256(ascii(body).encode()).hexdigest()[:6]
    known = background(history, body, background_room) if background_room > 0 else []
    quoted = sending_filter()("\n".join([*known, body]))
    markdown = "\n\n".join([f"# {name}", guidance.replace('"PAGE"', f'"{name}"'), DATA, quoted.strip()]) + "\n"
    steps = [step for item in items for step in item.steps]
    return Page(name, markdown, _scope(history), steps=steps, questions=[i.question for i in items if i.question])
