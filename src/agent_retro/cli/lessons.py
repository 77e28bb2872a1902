from __future__ import annotations

import datetime
from typing import Any

import click

from agent_retro.base.errors import RetroError
from agent_retro.cli.groups import ListsByDefault
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.cli.trigger_options import trigger_options, written_trigger
from agent_retro.findings.lookup import find_finding
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.instructions.model import Instructions
from agent_retro.lessons import escalation, tracking
from agent_retro.lessons.applied import list_lessons
from agent_retro.lessons.follow_up import Followed, find_lesson, follow_lessons, waiting_lessons
from agent_retro.lessons.guards.acceptance import find_guard
from agent_retro.lessons.guards.files import Guard
from agent_retro.lessons.guards.replay import replay
from agent_retro.lessons.model import Lesson
from agent_retro.views import guards as guard_view
from agent_retro.views.lessons import followed_json, followed_lines, lessons_lines, waiting_lines
from agent_retro.views.output import echo, print_json
from agent_retro.views.proposal import proposal_json, proposal_text
from agent_retro.views.suggestions import suggested, suggesting

_ALL_BREACHES = 200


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
    if as_json:
        print_json({"lessons": list(map(followed_json, followed)), "problems": problems})
    else:
        waiting = waiting_lines(waiting_lessons(history.project))
        echo("\n".join([*lessons_lines(history, followed, problems), *[""] * bool(waiting), *waiting]))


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
    if as_json:
        print_json(followed_json(followed))
    else:
        echo("\n".join(followed_lines(history, followed, breaches=_ALL_BREACHES, detailed=True)))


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

    A line that names checks to run before a commit or a push needs no trigger. The id of an ignored finding stands
    for its line and its trigger, and also drafts a guard if one is due.

    \b
    Example:
      retro lessons track CLAUDE.md:12 --command 'pip install'
    """
    written = written_trigger(**given).get("trigger")
    if added and added.year < 1971:
        raise click.BadParameter("That is before there were agents.", param_hint="--added")
    instructions, since = load_instructions(history.project), added.timestamp() if added else 0
    of_finding = place.startswith("f-") and ":" not in place
    if of_finding:
        lesson, known = tracking.lesson_for_finding(instructions, find_finding(history, place), written, since)
    else:
        lesson, known = tracking.lesson_for_line(instructions, place, written, since)
    tracked = lesson == known
    proposal = None if dry_run or tracked else tracking.propose_tracking(history, instructions, lesson, known)
    (followed,) = follow_lessons(history, [proposal.lesson if proposal and proposal.lesson else lesson])
    rung = followed.rung
    drafted: dict[str, Any] = {}
    draft_lines: list[str] = []
    if rung and rung.trigger and of_finding and not dry_run:
        drafted, draft_lines = _draft(history, instructions, followed)
    later = rung.command if rung and not tracked and followed.effect.lesson.id in rung.command else ""
    if rung and later:
        rung.command = ""  # it is no lesson yet
    if as_json:
        print_json({**followed_json(followed), **drafted, "proposal": proposal_json(proposal) if proposal else None})
        return
    lines = [*followed_lines(history, followed, detailed=True), *draft_lines]
    if tracked:
        lines += ["", f"This line is already tracked, as {lesson.id}."]
    elif proposal:
        writes = f" It writes {', '.join(change.file for change in proposal.changes)}." if proposal.changes else ""
        lines += ["", f"`retro apply {proposal.id}` makes this a lesson that retro goes on measuring.{writes}"]
        lines += [f"After that: `{suggested(later)}`"] * bool(later)
    echo("\n".join(lines))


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
    instructions = load_instructions(history.project)
    results: list[dict[str, Any]] = []
    texts = []
    for followed in follow_lessons(history, [_named(history, name)] if name else None):
        if not followed.rung:
            texts += ["\n".join([*followed_lines(history, followed), "", "It needs no next step now."])] * bool(name)
            continue
        result: dict[str, Any] = {"lesson": followed.effect.lesson.id, "rung": followed_json(followed)["next"]}
        try:
            drafted, lines = _draft(history, instructions, followed)
        except RetroError as error:
            if name:
                raise
            drafted, lines = {"problem": str(error)}, [f"  {error}"]
        results.append(result | drafted)
        texts.append("\n".join([*followed_lines(history, followed), *lines]))
    waiting = [] if name else waiting_lessons(history.project)
    if as_json:
        print_json({"next": results, "waiting": [one.id for one in waiting]})
    else:
        texts += ["\n".join(waiting_lines(waiting))] * bool(waiting)
        echo("\n\n".join(texts) or suggesting("No lesson needs a next step now. `retro lessons` says how each stands."))


def _named(history: History, name: str) -> Lesson:
    if any(one.id == name for one in waiting_lessons(history.project)):
        raise RetroError(f"{name} is no lesson until you approve it: `retro apply {name}`")
    return find_lesson(list_lessons(history.project, problems=[]), name)


def _draft(history: History, instructions: Instructions, followed: Followed) -> tuple[dict[str, Any], list[str]]:
    """Propose the lesson's rung, whose own command is then spent. Gives what was drafted, as JSON and as lines."""
    assert followed.rung
    drafted = escalation.propose_rung(history, instructions, followed.effect, followed.rung)
    if not drafted:
        return {}, []
    followed.rung.command = ""
    if not isinstance(drafted, Guard):
        lines = ["", proposal_text(drafted), f"`retro apply {drafted.id}` approves it."]
        return {"proposal": proposal_json(drafted)}, lines
    standing, replayed = find_guard(history.project, drafted.name), replay(history, drafted.trigger)
    lines = guard_view.guard_lines(standing, guard_view.replay_lines(history, replayed, 5, advise=False))
    data = {**guard_view.standing_json(standing), "replay": guard_view.replay_json(replayed)}
    return {"guard": data}, ["", *lines, *guard_view.unenforced_lines(history.project)]
