"""The `retro` command: its table of commands, and the one error boundary."""

from __future__ import annotations

import gc
import importlib
import os
import sys
from collections.abc import Sequence

import click

from agent_retro import __version__
from agent_retro.base.aliases import with_command
from agent_retro.base.environment import note_python
from agent_retro.base.errors import RepairedError, RetroError

# Each name is a module or package here that defines `command`. The summaries stand here so that --help loads none.
COMMANDS = {
    "Find": {
        "findings": "The retrospective: what keeps going wrong (the default)",
        "rules": "Which of your written rules are followed, ignored, stale or never loaded",
        "digest": "The same evidence for a model, within a token budget",
        "judge": "Check and keep what a model found in the digest's pages",
        "report": "One HTML page to keep or to mail",
        "skills": "How well each skill works, and what it could learn",
        "inspect": "Study one session",
    },
    "Look": {
        "show": "Open anything by its id: a finding, a proposal, a session or a step",
        "sessions": "List sessions, with their tokens and time",
        "messages": "List what was typed to the agent",
        "failures": "List the calls that failed",
        "search": "Find text in the history",
    },
    "Decide": {
        "propose": "Draft a change to the instructions; writes none of your files",
        "review": "Go through the fixes, with one key for each",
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
        "adopt": "Count sessions from another folder as this project's",
        "label": "Tell retro that a message was, or was not, pushback",
        "export": "Write data for teammates and other tools",
        "forget": "Delete stored history for good",
        "completion": "Print the script for shell completion",
    },
}
NAMES = [name for section in COMMANDS.values() for name in section]


class Retro(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return NAMES

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in NAMES:
            return None
        command: click.Command = importlib.import_module(f"agent_retro.cli.{cmd_name}").command
        command.name = cmd_name
        # Whoever needs --from adds it to every command, also to those that read no history.
        for leaf in command.commands.values() if isinstance(command, click.Group) else [command]:
            if cmd_name != "demo" and all("--from" not in option.opts for option in leaf.params):
                leaf.params.append(click.Option(["--from", "unused"], multiple=True, hidden=True, expose_value=False))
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


@click.group(cls=Retro, name="retro", context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="retro %(version)s")
def retro() -> None:
    """Find what keeps going wrong with your coding agents, and make it stop.

    \b
    Examples:
      retro            the retrospective of this project
      retro demo       the same on a made-up history
    """


def run(arguments: Sequence[str], *, again: bool = False) -> int:
    """Run a command line and return its exit code."""
    try:
        result = retro.main(list(arguments), prog_name="retro", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        return _fail(arguments, error.format_message(), error.exit_code, shown=True)
    except RetroError as error:
        if isinstance(error, RepairedError) and not again and "-" not in arguments:  # stdin cannot be read twice
            return run(arguments, again=True)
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
    from agent_retro.views.output import print_json, remark

    if not shown:
        remark(f"retro: {message}")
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
