from __future__ import annotations

import os
from typing import Any

import click

from agent_retro.base.errors import RetroError
from agent_retro.base.guard_log import give_pass
from agent_retro.base.paths import from_top, portable
from agent_retro.base.projects import Project, find_project
from agent_retro.base.text import one_line
from agent_retro.cli.groups import ListsByDefault
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.cli.trigger_options import trigger_options, written_trigger
from agent_retro.history.history import History
from agent_retro.lessons.applied import list_lessons
from agent_retro.lessons.follow_up import find_lesson, follow_guards
from agent_retro.lessons.guards import acceptance
from agent_retro.lessons.guards.acceptance import Mode, Standing, find_guard, list_guards
from agent_retro.lessons.guards.files import failed_examples, fires_on, guard_name, make_guard, read_guard
from agent_retro.lessons.guards.firings import list_firings
from agent_retro.lessons.guards.replay import replay
from agent_retro.triggers.model import Act
from agent_retro.views import guards as view
from agent_retro.views.output import echo, print_json, remark

_SHOWN = 20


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
    (_print_enforced if records else _print)(as_json, data, view.list_lines(records, problems))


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
@click.argument("name", required=False)
@trigger_options
@click.option("--lesson", metavar="ID", help="The trigger of this lesson.")
@click.option("--limit", type=click.IntRange(min=1), default=_SHOWN, help="List so many matches; JSON has all.")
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
        raise click.UsageError("Give one of: a guard's name, --command, --trigger, --file or --lesson.")
    if name:
        trigger = find_guard(history.project, name).guard.trigger
    else:
        trigger = written["trigger"] if written else _trigger_of(history.project, lesson or "")
    replayed = replay(history, trigger)
    _print(as_json, view.replay_json(replayed), view.replay_lines(history, replayed, limit))


@command.command()
@trigger_options
@click.option("--reason", metavar="TEXT", help="What the agent should do instead.")
@click.option("--name", metavar="NAME", help="By default the file's name, or a few words of the trigger.")
@click.option("--lesson", metavar="ID", help="The lesson that it enforces, whose trigger and text are the defaults.")
@json_option
@reads_history(required=False)
def propose(
    history: History, reason: str | None, name: str | None, lesson: str | None, as_json: bool, **given: Any
) -> None:
    """Draft a guard and replay it. It does nothing until it is approved.

    \b
    Example:
      retro guard propose --command 'pip install' --reason 'Use `uv add`.'
    """
    project, written = history.project, written_trigger(**given)
    if lesson:
        enforced = find_lesson(list_lessons(project, problems=[]), lesson)
        written = {
            "reason": enforced.text,
            **(written or {"trigger": _trigger_of(project, lesson)}),
            "lesson": enforced.id,
        }
    if not written:
        raise click.UsageError("Give one of --command, --trigger, --file and --lesson.")
    if not (reason or given["file"] or lesson):
        raise click.UsageError("Give a --reason that tells the agent what to do instead.")
    taken = [one.guard.name for one in list_guards(project) if one.state != "waiting" or one.guard.team]
    name = name or (given["file"].stem if given["file"] else guard_name(written["trigger"], taken))
    guard = make_guard(name, written | ({"reason": reason} if reason else {}), str(given["file"] or "The guard"))
    if given["file"] and not reason and not lesson:
        guard = read_guard(given["file"], name)  # with its comments
    acceptance.propose_guard(project, guard)
    _with_replay(history, find_guard(project, name), as_json)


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
    guard = find_guard(history.project, name).guard
    _with_replay(history, acceptance.approve_guard(history.project, guard, share=team), as_json)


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
    standing = find_guard(history.project, name)
    if mode == "deny" and standing.mode in ("warn", "ask") and not force:
        replayed = replay(history, standing.guard.trigger)
        if not replayed.sessions_searched:
            raise RetroError(f"{view.NO_SESSIONS} To deny without one, add --force.")
        if not replayed.clean:
            raise RetroError(
                f"On replay {len(replayed.wrong)} of its {len(replayed.matches)} blocks are likely false: "
                f"`retro guard replay {name}` lists them. Narrow the trigger, or add --force."
            )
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
    _print(as_json, {"removed": name, "files": files}, [f"Removed {name}.", *(f"Deleted {path}" for path in files)])


@command.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@json_option
def allow(names: tuple[str, ...], as_json: bool) -> None:
    """Let the next call that a guard fires on go through, within the hour.

    \b
    Example:
      retro guard allow git-stash
    """
    project = _project()
    for standing in [find_guard(project, name) for name in names]:
        if standing.state != "active":
            raise RetroError(f"{standing.guard.name} is {standing.state}, so it stops nothing.")
    for name in names:
        give_pass(project.id, name)
    _print(as_json, {"allowed": names}, [f"The next call passes {', '.join(names)}, if it comes within the hour."])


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
        problems += [wrong for one in standings for wrong in failed_examples(one.guard)]
        examples = sum(len(one.guard.matches) + len(one.guard.passes) for one in standings)
        _print(
            as_json, {"examples": examples, "problems": problems}, problems or [view.examples_line(standings, examples)]
        )
        return 1 if problems else 0
    tops, cwd = (portable(os.fspath(project.checkout)),), os.getcwd()
    sort = "shell" if line is not None else "read" if read else "edit"
    act = Act(
        sort, line or "", path=read or edit or "", added=added, cwd=cwd, locate=lambda path: from_top(path, cwd, tops)
    )
    fired = [one for one in standings if fires_on(one.guard, act)]
    for problem in problems:
        remark(problem)
    show_fired = _print_enforced if fired else _print
    show_fired(as_json, {"fires": list(map(view.standing_json, fired))}, view.fired_lines(fired))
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
    _print(as_json, {"firings": list(map(view.firing_json, firings))}, view.log_lines(firings))


def _project() -> Project:
    return find_project(os.getcwd())


def _trigger_of(project: Project, name: str) -> dict[str, Any]:
    lesson = find_lesson(list_lessons(project, problems=[]), name)
    if not lesson.trigger:
        raise RetroError(
            f"{lesson.id} ({one_line(lesson.text, 60)}) has no trigger. `retro lessons track` gives it one."
        )
    return lesson.trigger


def _with_replay(history: History, standing: Standing, as_json: bool) -> None:
    replayed = replay(history, standing.guard.trigger)
    lines = view.guard_lines(standing, view.replay_lines(history, replayed, _SHOWN // 2), deniable=replayed.clean)
    _print_enforced(as_json, {**view.standing_json(standing), "replay": view.replay_json(replayed)}, lines)


def _report(standing: Standing, as_json: bool) -> None:
    _print_enforced(as_json, view.standing_json(standing), [view.standing_line(standing)])


def _print_enforced(as_json: bool, data: dict[str, Any], lines: list[str]) -> None:
    """For whatever says that a guard acts: it does so only through the plugin's hook."""
    warning = view.unenforced_lines(_project())
    _print(as_json, {**data, "enforced": not warning}, lines + warning)


def _print(as_json: bool, data: dict[str, Any], lines: list[str]) -> None:
    if as_json:
        print_json(data)
    else:
        echo("\n".join(lines))
