"""Which steps belong to a run of a skill. Nothing here judges them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from agent_retro.agents.model import THREAD_SPAN, Session, Step
from agent_retro.signals.skills import SkillStart, short_name

CLIENT_PROMPTS = frozenset({"init", "review", "security-review", "pr-comments", "goal", "insights", "statusline"})
"""Built-in commands that expand to a prompt, and so look like skills in a transcript."""
SHORT_ANSWER = 16
"""Once a run has changed something, only an answer of up to so many characters keeps it going."""
NEXT_WORK = 20
"""How many steps after a message are searched for what the agent did about it."""
QUESTION_REACH = 400
"""A question in so many last characters of a turn is one that the agent waits on."""
OPTIONS_REACH = 2000

_FORKED = re.compile(r'Skill "[^"]*" completed \(forked')
_OPTION = re.compile(r"\**\s*\n[\s*#-]*(?:Option )?(?:1|[Aa])[.):]")
_QUESTION = re.compile(r"[?？؟](?![\w=&.\[(`])")


@dataclass
class Span:
    """A run's steps: from the skill's start to the end of the turn, and on while the person answers its questions."""

    start: SkillStart
    intent: Step | None
    """The request that the agent was working on."""
    steps: list[Step]
    """In the thread where it started."""
    reply: Step | None = None
    """The person's first message after it."""
    delegated: list[Step] = field(default_factory=list)
    """The steps of the sub-agents that it started."""
    lead_in: list[Step] = field(default_factory=list)
    """What the agent did between the request and the start."""
    within: str = ""
    """The skill that was still running when this one started."""
    aftermath: list[Step] = field(default_factory=list)
    """The turn that the reply opened."""
    subtask: bool = False
    """It ran in a sub-agent."""
    plan_approved: bool = False
    """It ended with the client starting on a plan that the person accepted."""

    @property
    def first(self) -> Step:
        return self.steps[0]

    @property
    def forked(self) -> bool:
        """It ran in a context of its own, and its call holds the result."""
        return self.first.action == "skill" and bool(_FORKED.match(self.first.output))

    @property
    def closing(self) -> Step | None:
        """The agent's last words, if it did nothing after them."""
        last = next((step for step in reversed(self.steps) if step.kind in ("agent", "call")), None)
        return last if last and last.kind == "agent" else None

    @property
    def complete(self) -> bool:
        """It came to its end, with all its work on record. Only then does an absence prove something."""
        hidden = self.forked or (not self.delegated and any(step.action == "agent" for step in self.steps))
        return bool(self.closing) and self.steps[-1].kind != "interrupt" and not hidden

    @property
    def all_steps(self) -> list[Step]:
        return self.steps + self.delegated

    @cached_property
    def numbers(self) -> frozenset[int]:
        return frozenset(step.number for step in self.all_steps)


def threads_of(steps: Sequence[Step]) -> dict[int, list[Step]]:
    threads: dict[int, list[Step]] = {}
    for step in steps:
        threads.setdefault(step.thread, []).append(step)
    return threads


def find_spans(
    session: Session, threads: dict[int, list[Step]], starts: Sequence[SkillStart], installed: frozenset[str]
) -> list[Span]:
    """A span for each start that is a skill's. `installed` tells a user's own command from a built-in one."""
    spans: list[Span] = []
    for start in sorted(starts, key=lambda start: start.step):
        steps, position = threads.get(start.step // THREAD_SPAN, []), start.step % THREAD_SPAN - 1
        if position >= len(steps) or not _is_skill(start, steps, position, installed):
            continue
        running = [span for span in spans if span.steps[0].number <= start.step <= span.steps[-1].number]
        if same := next((span for span in running if short_name(span.start.name) == short_name(start.name)), None):
            worked = [step for step in same.steps[1:] if step.kind == "call" and step.number < start.step]
            if start.by == "read" or not (worked or same.forked):
                continue  # read again, or a command that only has the agent call the skill
            same.steps = [step for step in same.steps if step.number < start.step]
            same.reply, same.aftermath = None, []
            running.remove(same)
        span = _follow(start, steps, position)
        span.subtask = session.threads[span.first.thread].kind == "subagent"
        span.within = running[-1].start.name if running else ""
        spans.append(span)
    for span in spans:
        span.delegated = list(_delegated(session, threads, span.steps))
    for span in spans:
        if not span.within and span.first.thread:
            outer = (other for other in reversed(spans) if other.first.thread != span.first.thread)
            span.within = next((other.start.name for other in outer if span.first.number in other.numbers), "")
    return spans


def is_unknown_skill(step: Step) -> bool:
    """The agent called for a skill that the client does not have."""
    unknown = step.output.startswith("Unknown skill") or "not a prompt-based skill" in step.output
    return step.action == "skill" and step.status == "error" and unknown


def opens_turn(step: Step) -> bool:
    return step.tag in ("typed", "command") if step.kind == "person" else step.kind == "program"


def _asks(step: Step) -> bool:
    """Whether these words of the agent's end on a question, or on one with its options."""
    ending = step.text[-OPTIONS_REACH:]
    questions = [found.end() for found in _QUESTION.finditer(ending)]
    return bool(questions) and (
        len(ending) - questions[-1] < QUESTION_REACH or bool(_OPTION.match(ending, questions[-1]))
    )


def changes_files(step: Step) -> bool:
    return step.action in ("edit", "write") and step.status == "ok"


def _is_skill(start: SkillStart, steps: list[Step], position: int, installed: frozenset[str]) -> bool:
    if start.by not in ("command", "attribution") or start.folder or start.name in installed or ":" in start.name:
        return not is_unknown_skill(steps[position])
    # A built-in command that acts at once brings no text, and no work is attributed to it.
    attributed = any(step.skill == start.name for step in steps[position : position + 5])
    return start.name not in CLIENT_PROMPTS and (bool(start.body) or attributed)


def _follow(start: SkillStart, steps: list[Step], position: int) -> Span:
    opening = next((at for at in range(position, -1, -1) if _is_request(steps[at])), None)
    span = Span(start, None if opening is None else steps[opening], [steps[position]])
    span.lead_in = steps[0 if opening is None else opening + 1 : position]
    end = position + 1
    if not (span.forked or (span.first.action == "skill" and span.first.status == "error")):
        while end < len(steps) and not _ends(span, steps, end):
            span.steps.append(steps[end])
            end += 1
    span.plan_approved = end < len(steps) and steps[end].tag == "plan"
    reply = end
    while reply < len(steps) and steps[reply].kind in ("notice", "interrupt") and not span.plan_approved:
        reply += 1
    if reply < len(steps) and steps[reply].kind == "person":
        span.reply = steps[reply]
        following = (at for at in range(reply + 1, len(steps)) if opens_turn(steps[at]))
        span.aftermath = steps[reply + 1 : next(following, len(steps))]
    return span


def _is_request(step: Step) -> bool:
    return step.kind == "program" or step.tag == "plan" or (step.kind == "person" and step.tag != "answer")


def _ends(span: Span, steps: list[Step], position: int) -> bool:
    step = steps[position]
    if step.kind == "notice":
        return step.tag == "plan" or (step.tag == "command" and step.name in ("clear", "exit", "quit"))
    if not opens_turn(step):
        return False
    if step.tag == "command":
        return True
    work = [later for later in steps[position + 1 : position + NEXT_WORK] if later.kind in ("agent", "call")]
    if any(later.action == "skill" for later in work[:2]):
        return True
    if (work and work[0].skill == span.start.name) or span.steps[-1].tag == "error":
        return False
    closing, last = span.closing, span.steps[-1]
    if last.kind == "call" and last.status in ("ok", "error"):
        return False  # typed while the agent was at work, which steers the turn and does not end it
    if not closing or not _asks(closing) or last.kind == "interrupt":
        return True
    return len(step.text) > SHORT_ANSWER and any(map(changes_files, span.steps))


def _delegated(session: Session, threads: dict[int, list[Step]], steps: list[Step]) -> Iterator[Step]:
    first, last = steps[0].number, steps[-1].number
    for index, thread in enumerate(session.threads):
        # A sub-agent comes after the thread that started it, which also rules out a cycle.
        started_here = thread.kind == "subagent" and first <= thread.parent_step <= last and index > steps[0].thread
        if started_here and (own := threads.get(index)):
            yield from own
            yield from _delegated(session, threads, own)
