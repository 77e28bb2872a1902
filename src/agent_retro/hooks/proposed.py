"""What named proposals would change, for the approval prompt. This needs the package's environment."""

from __future__ import annotations

from agent_retro.base.errors import RetroError
from agent_retro.base.projects import find_project
from agent_retro.base.text import one_line
from agent_retro.lessons.guards.checks import describe_guards
from agent_retro.lessons.store import find_proposal

_MOST_LINES = 12
_WIDTH = 240


def describe_proposals(folder: str, words: list[str], *, undoing: bool) -> list[str]:
    """For each word that names a proposal: its reason, its files, and the lines that come and go."""
    project, lines = find_project(folder, remember=False), []
    for word in dict.fromkeys(words):
        try:
            proposal = find_proposal(project, word)
        except RetroError:
            continue
        lines += [f"{proposal.id}: {one_line(proposal.reason, _WIDTH)}", *_changed_lines(proposal.diff, undoing)]
    return lines + describe_guards(project, words)


def _changed_lines(diff: str, undoing: bool) -> list[str]:
    """Every file is named, however many of its lines are left out."""
    rows = diff.split("\n")
    files: list[tuple[str, list[str]]] = []
    heading = -1
    for at, row in enumerate(rows):
        following = "".join(rows[at + 1 : at + 2])
        if row.startswith("--- ") and following.startswith("+++ "):
            name = row if following == "+++ /dev/null" else following
            files.append((name[6:] if name[4:6] in ("a/", "b/") else name[4:], []))
            heading = at + 1
        elif files and at != heading and row.startswith(("+", "-")) and row[1:].strip():
            sign = "+" if (row[0] == "+") != undoing else "-"
            files[-1][1].append(f"    {sign} {one_line(row[1:], _WIDTH)}")
    lines = []
    for name, changed in files:
        lines += [f"  {one_line(name, _WIDTH)}", *changed[:_MOST_LINES]]
        if len(changed) > _MOST_LINES:
            lines.append(f"    … and {len(changed) - _MOST_LINES} more lines")
    return lines
