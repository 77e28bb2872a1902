"""What git says of the current working tree. An earlier session's tree is gone, so none is made up for it."""

from __future__ import annotations

from pathlib import Path

from agent_retro.base.commits import is_hash
from agent_retro.base.git import git
from agent_retro.base.privacy import load_redactor
from agent_retro.base.repository import find_checkout
from agent_retro.base.text import one_line
from agent_retro.interview.model import Tree

_MOST_LINES = 15


def read_tree(checkout: Path, head: str, began: float) -> Tree | None:
    """The changes since `head`, the commit at which the session `began`. None outside git."""
    status = git(checkout, "status", "--short") if find_checkout(str(checkout)) else None
    if status is None:
        return None
    known = is_hash(head)
    # After a switch of branch or a pull, the difference from `head` would be other people's work.
    commits = git(checkout, "log", "--format=%h %s", f"--since=@{int(began)}", f"{head}..HEAD" if known else "HEAD")
    all_commits = git(checkout, "log", "--format=%h %s", f"{head}..HEAD") if known else None
    base = head if known and commits and commits == all_commits else "HEAD"
    diff_stat = git(checkout, "diff", "--stat=100", "--no-color", "--no-ext-diff", "--no-textconv", base, "--")
    return Tree(_lines(status), _lines(diff_stat), _lines(commits) if began else [])


def _lines(text: str | None) -> list[str]:
    lines = [one_line(line, 160) for line in load_redactor().redact(text or "").split("\n") if line.strip()]
    if len(lines) <= _MOST_LINES:
        return lines
    return [*lines[: _MOST_LINES - 2], f"… and {len(lines) - _MOST_LINES + 1:,} more", lines[-1]]
