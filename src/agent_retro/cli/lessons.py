from __future__ import annotations

import datetime
from functools import partial
from typing import Any

import click

from agent_retro.base.errors import RetroError
from agent_retro.cli.drafts import shown_draft
from agent_retro.cli.groups import ListsByDefault
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.cli.trigger_options import trigger_options, written_trigger
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.proposals.applied import list_lessons
from agent_retro.proposals.model import Lesson
from agent_retro.retrospective.escalation import propose_rung
from agent_retro.retrospective.follow_up import Followed, find_lesson, follow_lessons, waiting_lessons
from agent_retro.retrospective.tracking import lesson_to_track, propose_tracking
from agent_retro.views.lessons import followed_json, followed_lines, lessons_lines, waiting_lines
from agent_retro.views.output import print_result
from agent_retro.views.proposal import proposal_json
from agent_retro.views.suggestions import suggesting


@click.group(cls=ListsByDefault)
def command() -> None:
    """Did each lesson work? Mistakes per chance before and after it, and what to do next.

    \b
    Example:
      retro lessons
      retro lessons track CLAUDE.md:12 --command 'pip install'
      retro lessons next
    """


@command.command("list")
@json_option
@reads_history(required=False)
def list_(history: History, as_json: bool) -> None:
    """Give every lesson its verdict (the default).

    \b
    Example:
      retro lessons list --agent codex
    """
    problems: list[str] = []
    followed = follow_lessons(history, list_lessons(history.project, problems))
    waiting = waiting_lines(waiting_lessons(history.project))
    lines = [*lessons_lines(history, followed, problems), *[""] * bool(waiting), *waiting]
    print_result(as_json, {"lessons": list(map(followed_json, followed)), "problems": problems}, *lines)


@command.command()
@click.argument("name", metavar="ID")
@json_option
@reads_history(required=False)
def show(history: History, name: str, as_json: bool) -> None:
    """One lesson, with its trigger and every session that broke it.

    \b
    Example:
      retro lessons show p-3f9a21
    """
    (followed,) = follow_lessons(history, [_named(history, name)])
    print_result(as_json, followed_json(followed), *followed_lines(history, followed, breaches=200, detailed=True))


@command.command()
@click.argument("place", metavar="FILE:LINE|ID")
@trigger_options
@click.option("--added", type=click.DateTime(), metavar="DATE", help="When the line took effect, if git does not tell.")
@click.option("--dry-run", is_flag=True, help="Only measure it.")
@json_option
@reads_history(required=False)
def track(
    history: History, place: str, added: datetime.datetime | None, dry_run: bool, as_json: bool, **given: Any
) -> None:
    """Measure any line of the instructions by a trigger, and propose to go on following it.

    A plain rule, such as a ban or a check before a commit, needs no trigger. The id of an ignored finding stands
    for its line and its trigger, and also drafts a guard if one is due.

    \b
    Example:
      retro lessons track CLAUDE.md:12 --command 'pip install'
    """
    written = written_trigger(**given).get("trigger")
    if added and added.year < 1971:
        raise click.BadParameter("That is before there were agents.", param_hint="--added")
    lesson, known = lesson_to_track(history, place, written, added.timestamp() if added else 0)
    tracked = lesson == known
    proposal = None if dry_run or tracked else propose_tracking(history, lesson, known)
    (followed,) = follow_lessons(history, [proposal.lesson if proposal and proposal.lesson else lesson])
    rung = followed.rung
    guarding = rung and rung.trigger and place.startswith("f-") and not dry_run
    drafted, draft_lines = _draft(history, followed, alone=True) if guarding else ({}, [])
    if rung and not tracked and rung.kind not in ("advice", "tighten"):
        rung.command = ""  # it is no lesson yet
    lines = [*followed_lines(history, followed, detailed=True), *draft_lines]
    if tracked:
        lines += ["", f"This line is already tracked, as {lesson.id}."]
    elif proposal:
        writes = f" It writes {', '.join(change.file for change in proposal.changes)}." if proposal.changes else ""
        lines += ["", f"`retro apply {proposal.id}` makes this a lesson that retro goes on measuring.{writes}"]
    fields = {**followed_json(followed), **drafted, "proposal": proposal and proposal_json(proposal)}
    print_result(as_json, fields, *lines)


@command.command("next")
@click.argument("name", metavar="[ID]", required=False)
@json_option
@reads_history(required=False)
def next_(history: History, name: str | None, as_json: bool) -> None:
    """Propose the next step for a lesson that fails, or for all. Each waits for its own approval.

    \b
    Example:
      retro lessons next
    """
    results, texts = [], []
    for followed in follow_lessons(history, [_named(history, name)] if name else None):
        if followed.rung:
            result = {"lesson": followed.effect.lesson.id, "rung": followed_json(followed)["next"]}
            drafted, lines = _draft(history, followed, alone=bool(name))
            results.append(result | drafted)
            texts.append("\n".join([*followed_lines(history, followed), *lines]))
    waiting = [] if name else waiting_lessons(history.project)
    texts += ["\n".join(waiting_lines(waiting))] * bool(waiting)
    text = "\n\n".join(texts) or suggesting("No next step is due. `retro lessons` says how each lesson stands.")
    print_result(as_json, {"next": results, "waiting": [proposal.id for proposal in waiting]}, text)


def _named(history: History, name: str) -> Lesson:
    if any(proposal.id == name for proposal in waiting_lessons(history.project)):
        raise RetroError(f"{name} is no lesson until you approve it: `retro apply {name}`")
    return find_lesson(list_lessons(history.project, problems=[]), name)


def _draft(history: History, followed: Followed, *, alone: bool) -> tuple[dict[str, Any], list[str]]:
    """Propose the lesson's next step, whose own command is then spent."""
    assert followed.rung
    draft = partial(propose_rung, history, load_instructions(history.project), followed.effect, followed.rung)
    fields, lines = shown_draft(history, draft, alone=alone)
    if fields:
        followed.rung.command = ""
    return fields, lines
