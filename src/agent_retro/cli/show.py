from __future__ import annotations

import re

import click

from agent_retro.agents.model import THREAD_SPAN, Session, Step
from agent_retro.base.errors import RetroError
from agent_retro.base.text import count, one_line
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.history.history import History
from agent_retro.views.output import print_result, styled
from agent_retro.views.sessions import session_json
from agent_retro.views.steps import citation, session_heading, step_block, step_json, step_line, thread_lines
from agent_retro.views.suggestions import suggesting

_CITATION = re.compile(r"(.+):(\d{1,15})(?:-(\d{1,15}))?")
_LINE = re.compile(r".+\.mdc?:\d+", re.I)
_OUTLINE_STEPS = 120
_MAX_RANGE = 2000
_CITED_CHARACTERS = 4000
_NEIGHBOUR_CHARACTERS = 500


@click.command()
@click.argument("name", metavar="ID")
@click.option("--context", "-C", type=click.IntRange(0, 1000), default=3, show_default=True, help="Steps on each side.")
@click.option("--full", is_flag=True, help="Every step of a session, and all the stored text of a step.")
@json_option
@reads_history(required=False)
def command(history: History, name: str, context: int, full: bool, as_json: bool) -> None:
    """Open a finding, a proposal, a rule, a session, or the steps around a citation.

    \b
    Examples:
      retro show f-1a2b3c          a finding, with its evidence
      retro show p-4d5e6f          a proposal, with its diff
      retro show CLAUDE.md:12      a rule, with its verdict
      retro show 3f9a21c0          a session in outline
      retro show 3f9a21c0:42       a step, with those around it
      retro show 3f9a21c0:40-60    a range of steps
    """
    name = name.strip()
    if name.startswith(("f-", "p-", "r-")) or _LINE.fullmatch(name):
        _show_named(history, name, as_json)
    elif name.startswith("g-"):
        _show_group(history, name, as_json)
    elif cited := _CITATION.fullmatch(name):
        session, first = history.session(cited[1]), int(cited[2])
        last = int(cited[3] or first)
        if not first <= last < first + _MAX_RANGE:
            raise click.UsageError(
                f"A range runs from the lower number to the higher, over {_MAX_RANGE} steps at most."
            )
        _show_steps(history, session, range(first, last + 1), 0 if cited[3] else context, full, as_json)
    else:
        _show_session(history, history.session(name), full, as_json)


def _show_named(history: History, name: str, as_json: bool) -> None:
    from agent_retro.findings.model import Finding
    from agent_retro.proposals.model import Proposal
    from agent_retro.retrospective.lookup import look_up
    from agent_retro.views.finding import finding_json, finding_text
    from agent_retro.views.proposal import applied_text, proposal_json, proposal_text
    from agent_retro.views.rules import rule_json, rule_lines

    subject = look_up(history, name)
    if isinstance(subject, Finding):
        print_result(as_json, finding_json(history, subject), finding_text(history, subject))
    elif isinstance(subject, Proposal):
        applied = ["", applied_text(subject)] if subject.state == "applied" else []
        print_result(as_json, proposal_json(subject), proposal_text(subject), *applied)
    else:
        print_result(as_json, rule_json(subject), *rule_lines(history, [subject], detailed=True))


def _show_group(history: History, name: str, as_json: bool) -> None:
    from agent_retro.judge.failure_groups import find_group, group_text

    group = find_group(history, name)
    cited = [mishap.evidence for mishap in group.mishaps]
    print_result(as_json, {"id": name, "evidence": cited}, group_text(history, group, "", whole=True))


def _show_steps(history: History, session: Session, cited: range, context: int, full: bool, as_json: bool) -> None:
    if history.step(session, cited[0]) is None:
        length = count(session.threads[0].steps, "step")
        raise RetroError(f"Session {session.short} has no step {cited[0]}. Its main conversation has {length}.")
    around = range(cited[0] - context, cited[-1] + context + 1)
    steps = [step for number in around if (step := history.step(session, number))]
    lines = [session_heading(session)]
    thread = session.threads[cited[0] // THREAD_SPAN]
    if thread.kind != "main":
        started = f", started at {citation(session, thread.parent_step)}" if thread.parent_step else ""
        lines.append(f"In a {thread.kind}{started}. {one_line(thread.task, 80)}".rstrip())
    for step in steps:
        chosen = len(cited) == 1 and step.number == cited[0]
        limit = None if full else _CITED_CHARACTERS if chosen else _NEIGHBOUR_CHARACTERS
        lines += ["", step_block(session, step, limit, marked=chosen)]
    print_result(as_json, _steps_json(session, steps), *lines)


def _show_session(history: History, session: Session, full: bool, as_json: bool) -> None:
    steps = history.steps(session)
    main = [step for step in steps if session.threads[step.thread].kind in ("main", "fork")]
    shown, threads = steps if full else _outline(main), thread_lines(session)
    lines = [
        session_heading(session),
        "",
        *(step_line(session, step) for step in shown),
        *[""] * bool(threads),
        *threads,
    ]
    if len(shown) < len(steps):
        hint = f"`retro show {session.short}:N` opens one; --full lists all."
        lines += ["", styled(suggesting(f"{len(shown)} of {count(len(steps), 'step')}. {hint}"), "faint")]
    listed = [thread for thread in session.threads if thread.steps]
    print_result(as_json, {**_steps_json(session, steps), "threads": listed}, *lines)


def _steps_json(session: Session, steps: list[Step]) -> dict[str, object]:
    return {"session": session_json(session), "steps": [step_json(session, step) for step in steps]}


def _outline(steps: list[Step]) -> list[Step]:
    """As many steps as fit, in order: what people wrote, then what went wrong, then what the agent said."""

    def importance(step: Step) -> int:
        if step.kind in ("person", "interrupt") or step.status == "refused":
            return 0
        return 1 if step.status == "error" else 2 if step.kind in ("agent", "program") else 3

    return sorted(sorted(steps, key=importance)[:_OUTLINE_STEPS], key=lambda step: step.number)
