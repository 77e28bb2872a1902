from __future__ import annotations

import os
from typing import Any

import click

from agent_retro.base.errors import RetroError
from agent_retro.base.paths import from_top, portable
from agent_retro.base.projects import Project, find_project
from agent_retro.cli.drafts import shown_guard
from agent_retro.cli.groups import ListsByDefault
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.cli.trigger_options import trigger_options, written_trigger
from agent_retro.guards import acceptance
from agent_retro.guards.acceptance import Mode, Standing, find_guard, list_guards
from agent_retro.guards.drafting import draft_guard
from agent_retro.guards.files import failed_examples, fires_on, read_guard
from agent_retro.guards.firings import list_firings
from agent_retro.guards.replay import deny, replay
from agent_retro.history.history import History
from agent_retro.retrospective.follow_up import follow_guards
from agent_retro.retrospective.lookup import guard_fields
from agent_retro.triggers.model import Act
from agent_retro.triggers.remedies import sparing
from agent_retro.views import guards as view
from agent_retro.views.output import print_result, remark


@click.group(cls=ListsByDefault)
def command() -> None:
    """Replay a rule on history, and enforce it. A guard stops slips; it is no security boundary.

    \b
    Example:
      retro guard replay --command 'git stash'
      retro guard propose --command 'git stash' --reason 'Commit to a branch instead.'
      retro guard approve git-stash
    """


@command.command("list")
@json_option
@reads_history(required=False)
def list_(history: History, as_json: bool) -> None:
    """List the guards, with how often each fired (the default).

    \b
    Example:
      retro guard list
    """
    problems: list[str] = []
    records = follow_guards(history.project, problems, history)
    data = {"guards": list(map(view.record_json, records)), "problems": problems}
    _print_enforced(as_json, data, view.list_lines(records, problems), acts=bool(records))


@command.command()
@click.argument("name")
@json_option
def show(name: str, as_json: bool) -> None:
    """Print a guard's file, and how it stands.

    \b
    Example:
      retro guard show git-stash
    """
    standing = find_guard(_project(), name)
    _print_enforced(as_json, view.standing_json(standing), view.guard_lines(standing))


@command.command("replay")
@click.argument("name", metavar="[NAME|ID]", required=False)
@trigger_options
@click.option("--lesson", metavar="ID", help="The same as ID.")
@click.option("--limit", type=click.IntRange(min=1), default=20, help="List so many matches; JSON has all.")
@json_option
@reads_history
def replay_(history: History, name: str | None, lesson: str | None, limit: int, as_json: bool, **given: Any) -> None:
    """Show what a guard would have stopped in all history, and the likely false blocks.

    \b
    Example:
      retro guard replay --command 'git stash' --unless 'git stash list'
    """
    written = written_trigger(**given)
    if sum(map(bool, (name, lesson, written))) != 1:
        raise click.UsageError("Give one of: a guard's name, an id, --command, --trigger, --file or --lesson.")
    known = [standing.guard.name for standing in list_guards(history.project)]
    if name and (name in known or not name.startswith(("f-", "p-", "r-"))):
        trigger = find_guard(history.project, name).guard.enforced
    else:
        fields = _with_trigger(history, name or lesson, written)
        trigger = sparing(fields["trigger"], str(fields.get("reason", "")))
    replayed = replay(history, trigger)
    lines = view.replay_lines(history, replayed, limit) + view.better_guard_lines(trigger)
    print_result(as_json, view.replay_json(replayed), *lines)


@command.command()
@click.argument("subject", metavar="[ID]", required=False)
@trigger_options
@click.option("--reason", metavar="TEXT", help="What the agent should do instead.")
@click.option("--name", metavar="NAME", help="By default the file's name, or a few words of the trigger.")
@click.option("--lesson", metavar="ID", help="The same as ID.")
@json_option
@reads_history(required=False)
def propose(
    history: History, subject: str | None, reason: str | None, name: str | None, as_json: bool, **given: Any
) -> None:
    """Draft a guard and replay it. It does nothing until it is approved.

    ID is that of a finding, a rule, a proposal or a lesson, whose trigger and wording are then the defaults.

    \b
    Examples:
      retro guard propose f-3fa2c1
      retro guard propose --command 'pip install' --reason 'Use `uv add`.'
    """
    subject, file = given.pop("lesson") or subject, given["file"]
    fields = _with_trigger(history, subject, written_trigger(**given)) | ({"reason": reason} if reason else {})
    if "reason" not in fields and not file:
        raise click.UsageError("Give a --reason that tells the agent what to do instead.")
    if file and not reason and not subject:
        guard = read_guard(file, name or file.stem)  # with its comments
    else:
        guard = draft_guard(history.project, fields, name or (file.stem if file else ""), str(file or "The guard"))
    acceptance.propose_guard(history.project, guard)
    data, lines = shown_guard(history, guard.name)
    _print_enforced(as_json, data, lines + view.better_guard_lines(guard.trigger))


@command.command()
@click.argument("name")
@click.option("--team", is_flag=True, help="Move it to .retro/guards/, to be shared through git.")
@json_option
@reads_history(required=False)
def approve(history: History, name: str, team: bool, as_json: bool) -> None:
    """Accept a guard as it is written now, your own or a teammate's. It starts as a warning.

    \b
    Example:
      retro guard approve git-stash --team
    """
    acceptance.approve_guard(history.project, find_guard(history.project, name).guard, share=team)
    _print_enforced(as_json, *shown_guard(history, name))


@command.command("set")
@click.argument("name")
@click.argument("mode", type=click.Choice(["warn", "ask", "deny"]))
@click.option("--force", is_flag=True, help="Deny without a clean replay.")
@json_option
@reads_history(required=False)
def set_(history: History, name: str, mode: Mode, force: bool, as_json: bool) -> None:
    """Have an approved guard warn, ask or deny.

    \b
    Example:
      retro guard set git-stash deny
    """
    if mode == "deny":
        _report(deny(history, name, force=force), as_json)
    else:
        _report(acceptance.change_guard(history.project, name, mode=mode), as_json)


@command.command()
@click.argument("name")
@json_option
def disable(name: str, as_json: bool) -> None:
    """Switch a guard off, for you alone.

    \b
    Example:
      retro guard disable git-stash
    """
    _report(acceptance.change_guard(_project(), name, enabled=False), as_json)


@command.command()
@click.argument("name")
@json_option
def enable(name: str, as_json: bool) -> None:
    """Switch a guard on again.

    \b
    Example:
      retro guard enable git-stash
    """
    _report(acceptance.change_guard(_project(), name, enabled=True), as_json)


@command.command()
@click.argument("name")
@json_option
def remove(name: str, as_json: bool) -> None:
    """Delete a guard's file. A team's is then a change to commit.

    \b
    Example:
      retro guard remove git-stash
    """
    files = acceptance.remove_guard(_project(), name)
    print_result(as_json, {"removed": name, "files": files}, f"Removed {name}.", *(f"Deleted {path}" for path in files))


@command.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@json_option
def allow(names: tuple[str, ...], as_json: bool) -> None:
    """Let the next call that a guard fires on go through, within the hour.

    \b
    Example:
      retro guard allow git-stash
    """
    acceptance.allow_once(_project(), names)
    print_result(as_json, {"allowed": names}, f"The next call passes {', '.join(names)}, if it comes within the hour.")


@command.command()
@click.argument("line", required=False)
@click.option("--read", metavar="PATH", help="Try reading this file instead.")
@click.option("--edit", metavar="PATH", help="Try editing this file instead.")
@click.option("--added", metavar="TEXT", default="", help="The text that the edit adds.")
@json_option
def test(line: str | None, read: str | None, edit: str | None, added: str, as_json: bool) -> int:
    """Say which guards a command line would fire, without running it. With none, check every guard's examples.

    \b
    Example:
      retro guard test 'cd app && git stash'
    """
    project = _project()
    problems: list[str] = []
    standings = list_guards(project, problems)
    if line is None and not read and not edit:
        problems += [wrong for standing in standings for wrong in failed_examples(standing.guard)]
        examples = sum(len(standing.guard.matches) + len(standing.guard.passes) for standing in standings)
        lines = problems or [view.examples_line(standings, examples)]
        print_result(as_json, {"examples": examples, "problems": problems}, *lines)
        return 1 if problems else 0
    tops, cwd = (portable(os.fspath(project.checkout)),), os.getcwd()
    sort = "shell" if line is not None else "read" if read else "edit"
    act = Act(
        sort, line or "", path=read or edit or "", added=added, cwd=cwd, locate=lambda path: from_top(path, cwd, tops)
    )
    fired = [standing for standing in standings if fires_on(standing.guard, act)]
    for problem in problems:
        remark(problem)
    _print_enforced(as_json, {"fires": list(map(view.standing_json, fired))}, view.fired_lines(fired), acts=bool(fired))
    return 0


@command.command()
@click.argument("name", required=False)
@click.option("--limit", type=click.IntRange(min=1), default=50, help="Only the latest so many.")
@json_option
def log(name: str | None, limit: int, as_json: bool) -> None:
    """List the firings and overrides, oldest first.

    \b
    Example:
      retro guard log git-stash
    """
    firings = [firing for firing in list_firings(_project()) if name in (None, firing.guard)][-limit:]
    print_result(as_json, {"firings": list(map(view.firing_json, firings))}, *view.log_lines(firings))


def _project() -> Project:
    return find_project(os.getcwd())


def _with_trigger(history: History, subject: str | None, written: dict[str, Any]) -> dict[str, Any]:
    fields = (guard_fields(history, subject) if subject else {}) | written
    if "trigger" in fields:
        return fields
    if subject:
        raise RetroError(f"{subject} has no trigger. Say what to stop with --command or --trigger.")
    raise click.UsageError("Give an id, --command, --trigger or --file.")


def _report(standing: Standing, as_json: bool) -> None:
    _print_enforced(as_json, view.standing_json(standing), [view.standing_line(standing)])


def _print_enforced(as_json: bool, data: dict[str, Any], lines: list[str], *, acts: bool = True) -> None:
    """For whatever says that a guard acts: it does so only through the plugin's hook."""
    warning = view.unenforced_lines(_project())
    print_result(as_json, {**data, "enforced": not warning}, *lines, *warning * acts)
