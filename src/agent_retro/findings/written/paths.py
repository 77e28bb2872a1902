"""The lines of the instructions that send an agent to a path which is not there."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator

from agent_retro.base.git import git
from agent_retro.base.paths import is_rooted
from agent_retro.findings.model import Finding, MissingPath
from agent_retro.instructions.model import Instructions, Line
from agent_retro.language.clauses import clauses, is_negated

_TOKEN = re.compile(r"(?<![\w./~:-])(?:\./)?((?:~/|/)?\.?[\w-]+(?:[./]\.?[\w-]+)*)", re.A)
_MAY_BE_ABSENT = re.compile(r"\b(?:if|unless|optional|creates?|created|generate[sd]?|removed|deleted|renamed)\b", re.I)


def misleading_lines(instructions: Instructions, finding: Finding) -> list[tuple[Line, str]]:
    """Each with its corrected text, which is empty where the right path is unknown. What loads first comes first."""
    if not isinstance(finding.detail, MissingPath):
        return []
    path, right = finding.detail.path, finding.detail.correct_path
    name = posixpath.basename(path)
    # A relative path in a file for all of the user's projects may be right in the others.
    owners = ("team", "personal", "user") if path.startswith(("~", "/")) else ("team", "personal")
    files = [file for file in instructions.files if file.loads and file.owner in owners and file.kind != "log"]
    files.sort(key=lambda file: "start" not in file.loads.values())
    found = []
    for line in (line for file in files for line in file.lines if name and name in line.text and not line.comment):
        if (text := line.text).startswith("**Why:**"):  # a memory entry's account of the mistake
            continue
        tokens = list(_tokens(instructions, line, path, right))
        for start, written in reversed(tokens):
            top = path.removesuffix(written)
            replacement = "." if right + "/" == top else right.removeprefix(top)
            text = text[:start] + replacement + text[start + len(written) :]
        if tokens:
            found.append((line, text if right else ""))
    # Without a right path, only a file that the repository should hold can be called wrong.
    return found if right or not found or not _is_elsewhere(instructions, path) else []


def _tokens(instructions: Instructions, line: Line, path: str, right: str) -> Iterator[tuple[int, str]]:
    """Where the line writes the path, or an end of it that can mean nothing else."""
    top = instructions.project.checkout
    for match in _TOKEN.finditer(line.text):
        written = path if match[1].startswith(path + "/") else match[1]
        beside = line.file.path.parent / written == top / path
        if written != path and not beside and not ("/" in written and path.endswith("/" + written)):
            continue
        is_word = not re.search(r"[./]", match[0]) and not line.text.startswith("/", match.end())
        is_short_for_right = f"/{right}".endswith("/" + written)
        if is_word or is_short_for_right:
            continue
        if any(os.path.lexists(base / written) for base in (top, line.file.path.parent)):
            continue
        clause = next((clause.text for clause in clauses(line.text) if written in clause.text), "")
        if not is_negated(clause) and (right or not _MAY_BE_ABSENT.search(line.text)):
            yield match.start(1), written


def _is_elsewhere(instructions: Instructions, path: str) -> bool:
    """It lies outside the repository, is each person's own or ignored by git, or is short for a file further down."""
    top = instructions.project.checkout
    if is_rooted(path) or path.startswith("..") or re.search(r"\.local\b|(?:^|/)\.env", path):
        return True
    ignored = git(top, "check-ignore", "--", path, path + "/")
    return bool(ignored or git(top, "ls-files", "--", f"*/{path}", f"*/{path}/*"))
