"""What named proposals would change, for the approval prompt. This needs the package's environment."""

from __future__ import annotations

import re

from agent_retro.base.errors import RetroError
from agent_retro.base.projects import find_project
from agent_retro.base.text import count, one_line
from agent_retro.guards.acceptance import list_guards
from agent_retro.proposals.store import find_proposal
from agent_retro.triggers.derivation import describe_trigger

_MOST_LINES = 4
_WIDTH = 160
_NO_FILE = "/dev/null"


def describe_proposals(folder: str, words: list[str], *, undoing: bool) -> list[str]:
    """A line for each word that names a proposal: its files, and the lines that come and go. Two for a guard."""
    project, lines = find_project(folder, remember=False), []
    for word in dict.fromkeys(words):
        try:
            proposal = find_proposal(project, word)
        except RetroError:
            continue
        gist = one_line(proposal.lesson.text if proposal.lesson else proposal.reason, 2 * _WIDTH)
        changes = (_change(*file, undoing) for file in _files(proposal.diff))
        lines.append(f'{proposal.id} "{gist}" → {"; ".join(changes)}')
    for guard in (standing.guard for standing in list_guards(project) if standing.guard.name in words):
        when = one_line(describe_trigger(guard.enforced), 400)
        lines += [f"{guard.name} fires when the agent {when}", f"  and says: {guard.reason}"]
    return lines


def _files(diff: str) -> list[tuple[str, str, list[str]]]:
    """Each file's old name, its new name, and its changed lines with their signs."""
    parts = re.split(r"^--- (?:a/)?(.+)\n\+\+\+ (?:b/)?(.+)\n", diff, flags=re.M)[1:]
    return [
        (old, new, [row for row in body.split("\n") if row.startswith(("+", "-")) and row[1:].strip()])
        for old, new, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]


def _change(old: str, new: str, rows: list[str], undoing: bool) -> str:
    if undoing:
        old, new, rows = new, old, [("-" if row[0] == "+" else "+") + row[1:] for row in rows]
    if new == _NO_FILE:
        return f"deletes {old}"
    if old == _NO_FILE and len(rows) > _MOST_LINES:
        return f"creates {new} ({len(rows)} lines)"
    shown = [f'{"adds" if row[0] == "+" else "removes"} "{one_line(row[1:], _WIDTH)}"' for row in rows[:_MOST_LINES]]
    more = f" and changes {count(len(rows) - _MOST_LINES, 'more line')}" if len(rows) > _MOST_LINES else ""
    return f"in {new} {', '.join(shown)}{more}"
