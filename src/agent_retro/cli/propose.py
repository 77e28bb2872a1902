from __future__ import annotations

import contextlib
import os
import sys
from typing import Any

import click
import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.text import decode_text
from agent_retro.cli.options import json_option
from agent_retro.cli.scope import reads_history
from agent_retro.findings.lookup import find_finding
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.lessons.drafting import drafted, replacing
from agent_retro.lessons.model import Proposal
from agent_retro.lessons.proposing import propose
from agent_retro.lessons.request import MAX_REQUEST_BYTES, TARGETS, Request, parse_request
from agent_retro.lessons.store import find_proposal
from agent_retro.views.output import echo, print_json
from agent_retro.views.proposal import proposal_json, proposal_text
from agent_retro.views.suggestions import suggested, suggesting


@click.command()
@click.argument("name", metavar="[FINDING]", required=False)
@click.option("--file", "source", metavar="F", help="A proposal as JSON, or - for stdin.")
@click.option("--lesson", metavar="TEXT", help="One general line.")
@click.option("--why", metavar="TEXT", help="The reason, in a line.")
@click.option("--how", "how_to_apply", metavar="TEXT", help="When and how to apply it, for a memory entry.")
@click.option("--topic", metavar="TEXT", help="A few words for a memory entry's title and file name.")
@click.option("--replace", metavar="TEXT", help="The new text of the line that the finding names; '' deletes it.")
@click.option("--target", type=click.Choice(TARGETS), help="Where it goes. By default its scope decides.")
@click.option("--path", "paths", multiple=True, metavar="GLOB", help="It is about these paths. Repeatable.")
@click.option("--role", metavar="NAME", help="It is for this role of .agents/memory/.")
@click.option("--skill", metavar="NAME", help="It is for this skill.")
@click.option("--section", metavar="TITLE", help="Put it under this heading.")
@click.option("--dry-run", is_flag=True, help="Show the proposal without keeping it.")
@json_option
@reads_history(required=False)
def command(history: History, name: str | None, source: str | None, dry_run: bool, as_json: bool, **given: Any) -> None:
    """Draft a change to the instructions. It writes none of your files.

    Name a finding, or give the wording in a file. A proposal's id in place of a finding drafts that one again.

    \b
    Examples:
      retro propose f-1a2b3c
      retro propose f-1a2b3c --lesson 'Run the linter before a commit.' --target memory
      retro propose --file lesson.json
    \b
    lesson.json:
      {"lesson": "Install packages with pnpm.",
       "why": "The lock file is pnpm's.",
       "how_to_apply": "Whenever you add or update a dependency.",
       "target": "instructions",
       "evidence": [{"session": "3f9a21c0", "step": 42, "quote": "we use pnpm"}]}
    \b
    To change what a file says, add:
      "edits": [{"file": "CLAUDE.md", "old": "src/db.py", "new": "src/store.py"}]
    An edit takes "delete": true or "move_to": FILE in place of "new".
    """
    if not name and not source:
        raise click.UsageError("Name a finding, or give --file.")
    if name and not name.startswith(("f-", "p-")) and not os.path.isfile(name):
        _refuse_session(history, name)
    earlier = _earlier(history, name) if name and not name.startswith("f-") else None
    request = _read(source) if source else earlier.request if earlier and earlier.request else Request()
    replacement = given.pop("replace")
    if replacement is not None and not (name or "").startswith("f-"):
        raise click.UsageError("--replace goes with a finding's id.")
    given["paths"] = list(given["paths"])
    request = msgspec.structs.replace(request, **{key: value for key, value in given.items() if value})
    finding = None
    if earlier and request.finding:
        with contextlib.suppress(RetroError):  # it keeps its own evidence, also outside the scope that found it
            finding = find_finding(history, request.finding)
    elif wanted := request.finding if earlier else name or request.finding:
        finding = find_finding(history, wanted)
        if replacement is not None:
            request.edits = [replacing(finding, replacement)]
        request = drafted(load_instructions(history.project), finding, request)
    proposal = propose(history, request, finding, save=not dry_run, replaces=earlier)
    if as_json:
        print_json({**proposal_json(proposal), "saved": not dry_run})
        return
    echo(proposal_text(proposal) + "\n")
    if earlier and earlier.waiting and earlier.id != proposal.id and not dry_run:
        echo(f"{proposal.id} takes the place of {earlier.id}.")
    if dry_run:
        echo("This was a dry run, and nothing was kept.")
    else:
        choices = f"`retro apply {proposal.id}` approves it; `retro review` lets you reword it first."
        echo(suggesting(f"Nothing is written yet. {choices}"))


def _refuse_session(history: History, name: str) -> None:
    """The page shows single events by their citations, which look like something to propose from."""
    try:
        session = history.session(name.partition(":")[0])
    except RetroError:
        return
    raise RetroError(
        f"{name} is {'a step of ' * (':' in name)}a session, not a finding. To draw a lesson from one session:\n"
        f"  {suggested(f'retro inspect {session.short}')}  study it\n"
        f"  {suggested('retro interview')}  answer a few questions about recent work\n"
        "Or cite the step in a file of your own: `retro propose --help` shows one."
    )


def _earlier(history: History, name: str) -> Proposal:
    if os.path.isfile(name):
        raise click.UsageError(f"To read that file, run `retro propose --file {name}`.")
    proposal = find_proposal(history.project, name)
    if proposal.request is None:
        raise RetroError(f"{proposal.id} was made by another command. Run that one again.")
    return proposal


def _read(source: str) -> Request:
    """A pipe is welcome here, as in `--file <(…)`, so only the size is limited."""
    name = "stdin" if source == "-" else source
    try:
        with (
            contextlib.nullcontext(sys.stdin.buffer)
            if source == "-"
            else open(os.path.expanduser(source), "rb") as file
        ):
            content = file.read(MAX_REQUEST_BYTES + 1)
    except OSError as error:
        raise RetroError(f"Cannot read {name}: {error.strerror}.") from error
    if len(content) > MAX_REQUEST_BYTES:
        raise RetroError(f"{name} is over the limit of {MAX_REQUEST_BYTES:,} bytes for a proposal.")
    return parse_request(decode_text(content), name)
