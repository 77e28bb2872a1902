"""The `retro` command: its table of commands, and the one error boundary."""

from __future__ import annotations

import gc
import importlib
import os
import sys
from collections.abc import Sequence

import click

from agent_retro import __version__
from agent_retro.base.environment import note_python
from agent_retro.base.errors import RetroError

# Each name is a module or package here that defines `command`. The summaries stand here so that --help loads none.
COMMANDS = {
    "Find": {
        "findings": "The retrospective: what keeps going wrong (the default)",
        "digest": "The same evidence for a model, within a token budget",
        "report": "One HTML page to keep or to mail",
        "skills": "How well each skill works, and what it could learn",
        "inspect": "Study one session",
    },
    "Look": {
        "show": "Open a finding, a session, or the steps around a citation",
        "sessions": "List sessions, with their tokens and time",
        "messages": "List what people wrote",
        "search": "Find text in the history",
    },
    "Decide": {
        "propose": "Draft a change to the instructions; writes none of your files",
        "review": "Walk through the open proposals",
        "apply": "Approve proposals and write them",
        "dismiss": "Put a finding or a proposal away, or bring it back",
        "undo": "Take back an applied proposal",
        "finish": "Close the retrospective with a dated report",
        "memory": "Check and compact memory indexes",
        "batch": "Recap the sessions that wait for an interview",
        "interview": "Answer a few questions about recent work",
    },
    "Follow up": {
        "lessons": "Did each lesson work?",
        "guard": "Replay a rule on history, and enforce it",
    },
    "Manage": {
        "demo": "Try retro on a made-up history",
        "doctor": "Check the set-up",
        "index": "Update the stored history now",
        "label": "Tell retro that a message was, or was not, pushback",
        "export": "Write data for teammates and other tools",
        "forget": "Delete stored history for good",
        "completion": "Print the script for shell completion",
    },
}
NAMES = [name for section in COMMANDS.values() for name in section]

# The flags of the session-retrospective script.
ALIASES = {
    "--analyze": ["skills"],
    "--dashboard": ["skills"],
    "--improve-skill": ["skills", "update"],
    "--auto-update": ["skills", "update"],
}


class Retro(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return NAMES

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in NAMES:
            return None
        command: click.Command = importlib.import_module(f"agent_retro.cli.{cmd_name}").command
        command.name = cmd_name
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in NAMES and not ctx.resilient_parsing:
            import difflib

            close = difflib.get_close_matches(args[0], [*NAMES, "--help", "--version"], 1)
            ctx.fail(f"No such command {args[0]!r}." + "".join(f" Did you mean `retro {name}`?" for name in close))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, commands in COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(10), summary) for name, summary in commands.items()])

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args if ctx.resilient_parsing else with_command(args))


def with_command(arguments: list[str]) -> list[str]:
    """Bare options belong to `findings`, unless one of them is an alias."""
    if arguments and (not arguments[0].startswith("-") or arguments[0] in ("-h", "--help", "--version")):
        return arguments
    for flag in reversed(ALIASES):
        for position, argument in enumerate(arguments):
            name, _, value = argument.partition("=")
            if name == flag:
                rest = [other for other in arguments[:position] + arguments[position + 1 :] if other not in ALIASES]
                return [*ALIASES[flag], *([value] if value else []), *rest]
    return ["findings", *arguments]


@click.group(cls=Retro, name="retro", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="retro %(version)s")
def retro() -> None:
    """Find what keeps going wrong with your coding agents, and make it stop.

    \b
    Examples:
      retro            the retrospective of this project
      retro demo       the same on a made-up history
    """


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit code."""
    try:
        result = retro.main(list(arguments), prog_name="retro", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        return _fail(arguments, error.format_message(), error.exit_code, shown=True)
    except RetroError as error:
        return _fail(arguments, str(error), error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        return _fail(arguments, "Interrupted.", 130)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        return _fail(arguments, f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.", 1)
    except Exception as error:
        if os.environ.get("RETRO_DEBUG"):
            raise
        message = f"Unexpected {type(error).__name__}: {error}\nThis is a bug in retro. RETRO_DEBUG=1 shows where."
        return _fail(arguments, message, 1)
    return result if isinstance(result, int) else 0


def _fail(arguments: Sequence[str], message: str, exit_code: int, *, shown: bool = False) -> int:
    from agent_retro.base.text import harmless
    from agent_retro.views.output import print_json

    if not shown:
        click.echo(f"retro: {harmless(message)}", err=True)
    if "--json" in arguments:
        print_json({"error": message, "exit_code": exit_code})
    return exit_code


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # numpy's BLAS would start a thread per core in every worker, for matrices too small to gain by it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # retro makes many objects and hardly any cycles, so the collector would mostly waste its time.
    gc.set_threshold(200_000, 20, 20)
    exit_code = run(sys.argv[1:])
    if sys.argv[1:2] != ["demo"]:  # which leaves the user's data folder alone
        note_python()
    gc.freeze()  # spares the last collection
    sys.exit(exit_code)
