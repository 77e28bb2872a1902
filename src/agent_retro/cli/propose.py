from __future__ import annotations

import os
from typing import Any

import click
import msgspec

from agent_retro.audit.leading import any_finding
from agent_retro.base.errors import RetroError
from agent_retro.cli.options import json_option, read_input
from agent_retro.cli.scope import reads_history
from agent_retro.history.history import History
from agent_retro.instructions.loading import load_instructions
from agent_retro.proposals.contradictions import contradicted
from agent_retro.proposals.drafting import replacing
from agent_retro.proposals.model import Proposal
from agent_retro.proposals.request import MAX_REQUEST_BYTES, TARGETS, Request, parse_request
from agent_retro.proposals.store import find_proposal
from agent_retro.retrospective.fixes import fix, propose_for
from agent_retro.retrospective.rules import find_rule, follow_rules
from agent_retro.views.output import print_result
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

    Name a finding or a rule, or give the wording in a file. A proposal's id drafts that one again.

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
    if name and name.startswith("r-") and not os.path.isfile(name):
        if source or any(value not in (None, ()) for value in given.values()):
            raise click.UsageError(f"A rule's fix is drafted as it is. `retro review {name}` lets you reword it.")
        return _print(history, _rule_fix(history, name, save=not dry_run), None, dry_run, as_json)
    if name and not name.startswith(("f-", "p-")) and not os.path.isfile(name):
        _refuse_session(history, name)
    earlier = _earlier(history, name) if name and not name.startswith("f-") else None
    request = earlier.request if earlier and earlier.request else Request()
    if source:
        request = parse_request(read_input(source, MAX_REQUEST_BYTES), "stdin" if source == "-" else source)
    replacement = given.pop("replace")
    if replacement is not None and not (name or "").startswith("f-"):
        raise click.UsageError("--replace goes with a finding's id.")
    given["paths"] = list(given["paths"])
    request = msgspec.structs.replace(request, **{key: value for key, value in given.items() if value})
    finding = any_finding(history, name) if name and not earlier else None
    if finding and replacement is not None:
        request.edits = [replacing(finding, replacement)]
    proposal = propose_for(history, finding, request, save=not dry_run, replaces=earlier)
    return _print(history, proposal, earlier, dry_run, as_json)


def _rule_fix(history: History, name: str, *, save: bool) -> Proposal:
    rule = find_rule(follow_rules(history), name)
    if not isinstance(draft := fix(history, rule, save=False), Proposal):
        raise RetroError(f"There is no change to draft for {rule.place}. `retro review {name}` shows what can be done.")
    if save:
        fix(history, rule)
    return draft


def _print(history: History, proposal: Proposal, earlier: Proposal | None, dry_run: bool, as_json: bool) -> None:
    lines = [proposal_text(proposal), ""]
    if dry_run:
        lines.append("This was a dry run, and nothing was kept.")
    else:
        if found := contradicted(load_instructions(history.project), proposal):
            places = ", ".join(against.rule.place for against in found)
            lines.append(f"`retro apply --replace {proposal.id}` writes it in place of {places}, which it contradicts.")
        if earlier and earlier.waiting and earlier.id != proposal.id:
            lines.append(f"{proposal.id} takes the place of {earlier.id}.")
        choices = f"`retro apply {proposal.id}` approves it; `retro review` lets you reword it first."
        lines.append(suggesting(f"Nothing is written yet. {choices}"))
    print_result(as_json, {**proposal_json(proposal), "saved": not dry_run}, *lines)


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
