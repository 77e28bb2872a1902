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
from agent_retro.lessons import escalation, tracking
from agent_retro.lessons.applied import list_lessons
from agent_retro.lessons.follow_up import find_lesson, follow_lessons
from agent_retro.lessons.guards.acceptance import find_guard
from agent_retro.lessons.guards.files import Guard
from agent_retro.lessons.guards.replay import replay
from agent_retro.views import guards as guard_view
from agent_retro.views.lessons import followed_json, followed_lines, lessons_lines
from agent_retro.views.output import echo, print_json
from agent_retro.views.proposal import proposal_json, proposal_text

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
        echo("\n".join(lessons_lines(history, followed, problems)))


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
    (followed,) = follow_lessons(history, [find_lesson(list_lessons(history.project, problems=[]), name)])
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

    The id of an ignored finding stands for its line and its trigger.

    \b
    Example:
      retro lessons track CLAUDE.md:12 --command 'pip install'
    """
    written = written_trigger(**given)
    if place.startswith("f-") and ":" not in place:
        finding = find_finding(history, place)
        if not finding.place or finding.status not in ("ignored", "covered"):
            raise RetroError(
                f"No line of the instructions covers {finding.id}. `retro propose {finding.id}` drafts one."
            )
        place = f"{finding.place.file}:{finding.place.line}"
        written = written or ({"trigger": finding.trigger} if finding.trigger else {})
    if not written:
        raise click.UsageError("Say how to recognise the mistake, with --command, --trigger or --file.")
    if added and added.year < 1971:
        raise click.BadParameter("That is before there were agents.", param_hint="--added")
    instructions = load_instructions(history.project)
    lesson, replaces = tracking.lesson_for_line(
        instructions, place, written["trigger"], added.timestamp() if added else 0
    )
    proposal = None if dry_run else tracking.propose_tracking(history, instructions, lesson, replaces)
    (followed,) = follow_lessons(history, [proposal.lesson if proposal and proposal.lesson else lesson])
    if followed.rung:
        followed.rung.command = ""  # it is no lesson yet
    if as_json:
        print_json({**followed_json(followed), "proposal": proposal_json(proposal) if proposal else None})
        return
    echo("\n".join(followed_lines(history, followed, detailed=True)))
    if proposal:
        writes = f" It writes {', '.join(change.file for change in proposal.changes)}." if proposal.changes else ""
        echo(f"\n`retro apply {proposal.id}` makes this a lesson that retro follows.{writes}")


@command.command("next")
@click.argument("name", metavar="[ID]", required=False)
@json_option
@reads_history(required=False)
def next_(history: History, name: str | None, as_json: bool) -> None:
    """Propose the next rung for a lesson, or for all that need one. Each waits for its own approval.

    \b
    Example:
      retro lessons next
    """
    project = history.project
    lessons, instructions = list_lessons(project, problems=[]), load_instructions(project)
    results: list[dict[str, Any]] = []
    texts = []
    for followed in follow_lessons(history, [find_lesson(lessons, name)] if name else lessons):
        if not followed.rung:
            continue
        result: dict[str, Any] = {"lesson": followed.effect.lesson.id, "rung": followed_json(followed)["next"]}
        try:
            drafted = escalation.propose_rung(history, instructions, followed.effect, followed.rung)
        except RetroError as error:
            if name:
                raise
            drafted, result["problem"] = None, str(error)
        if drafted:
            followed.rung.command = ""
        lines = followed_lines(history, followed) + ([f"  {result['problem']}"] if "problem" in result else [])
        if isinstance(drafted, Guard):
            standing, replayed = find_guard(project, drafted.name), replay(history, drafted.trigger)
            result["guard"] = {**guard_view.standing_json(standing), "replay": guard_view.replay_json(replayed)}
            lines += [
                "",
                *guard_view.guard_lines(standing, guard_view.replay_lines(history, replayed, 5, advise=False)),
            ]
        elif drafted:
            result["proposal"] = proposal_json(drafted)
            lines += ["", proposal_text(drafted), f"`retro apply {drafted.id}` approves it."]
        results.append(result)
        texts.append("\n".join(lines))
    if as_json:
        print_json({"next": results})
    else:
        echo("\n\n".join(texts) or "No lesson needs another rung now. `retro lessons` says how each one stands.")
