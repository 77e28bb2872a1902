"""What it takes to take a change back: byte for byte if the file is as it was left, line by line if not."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from itertools import accumulate

import msgspec

from agent_retro.instructions.changes import (
    Change,
    Hunk,
    Outcome,
    cut_hunk,
    differences,
    work_out,
)
from agent_retro.instructions.document import parse_document
from agent_retro.instructions.markdown import headings, is_bullet
from agent_retro.state.journal import ConflictError, digest

_REWORDED = 0.5


class Reversal(msgspec.Struct, omit_defaults=True):
    file: str
    existed: bool
    digest: str
    """Of the file as the change left it."""
    splices: list[tuple[int, int, bytes]]
    """From this offset to that one, these bytes stood before."""
    hunks: list[Hunk]
    whole: bool = False
    """The file was made or deleted as one piece."""
    scaffolds: list[list[str]] = []
    mode: int = 0


def reversal_of(change: Change, outcome: Outcome, mode: int = 0) -> Reversal:
    old, new = (parse_document(content or b"").lines for content in (outcome.before, outcome.after))
    hunks = [
        cut_hunk(new, (at, len(lines), old[start : start + removed]))
        for at, (start, removed, lines) in outcome.placed()
        if not any(lines is scaffold for scaffold in outcome.scaffolds)
    ]
    splices = _splices(outcome.after or b"", outcome.before or b"")
    existed, whole = outcome.before is not None, change.action != "edit"
    return Reversal(outcome.file, existed, digest(outcome.after), splices, hunks, whole, outcome.scaffolds, mode)


def take_back(reversal: Reversal, content: bytes | None, others: Iterable[Reversal] = ()) -> bytes | None:
    """The content without the change.

    `others` are the other changes ever made to the file: a heading or a file that one of them made goes with the
    last line in it, in whatever order they are taken back.
    """
    if digest(content) == reversal.digest:
        restored = bytearray(content or b"")
        for start, end, original in reversed(reversal.splices):
            restored[start:end] = original
        return bytes(restored) if reversal.existed else None
    if content is None or (reversal.whole and is_absent(reversal, content)):
        return content
    if reversal.whole:
        same = parse_document(content).lines == [line for hunk in reversal.hunks for line in hunk.old]
        if reversal.existed or not (same or digest(content.replace(b"\r\n", b"\n")) == reversal.digest):
            what = "was created again" if reversal.existed else "was edited"
            raise ConflictError(f"{reversal.file} {what} in the meantime, and is left as it is.")
        return None
    lines = parse_document(content).lines
    hunks = [hunk for hunk in reversal.hunks if not _removed_by_hand(hunk, lines)]
    if any(hunk.new for hunk in hunks) and is_absent(reversal, content):
        return content
    content = work_out(Change(reversal.file, "edit", hunks=hunks), content).after or b""
    everything = [reversal, *(other for other in others if other.file == reversal.file)]
    for other in everything:
        for scaffold in other.scaffolds:
            content = _without(scaffold, content, other.hunks)
    made = any(not other.existed and not other.whole for other in everything)
    return None if made and not content else content


def is_absent(reversal: Reversal, content: bytes | None) -> bool:
    """Whether the file shows nothing of the change: what it added is not there, and what it removed is."""
    lines = set(parse_document(content or b"").lines)
    added = {line for hunk in reversal.hunks for line in hunk.old if line.strip()}
    removed = {line for hunk in reversal.hunks for line in hunk.new if line.strip()}
    changed = added ^ removed
    return digest(content) != reversal.digest and (
        content is None or (bool(changed) and changed & lines == removed - added)
    )


def _removed_by_hand(hunk: Hunk, lines: list[str]) -> bool:
    """Lines that were to be removed are gone already, and nothing like them has taken their place."""
    if hunk.new:
        return False
    others = [line for line in lines if line in hunk.old or line not in (*hunk.before, *hunk.after)]
    return not any(difflib.get_close_matches(line, others, 1, _REWORDED) for line in hunk.old if line.strip())


def _without(scaffold: list[str], content: bytes, hunks: list[Hunk]) -> bytes:
    """Drop a heading, or a blank line, that made room for lines which are no longer there."""
    document = parse_document(content)
    lines = document.lines
    titles = {heading.at for heading in headings(lines)}
    above = [hunk.before[-2:] for hunk in hunks]
    for start in range(len(lines) - len(scaffold), -1, -1):
        end = start + len(scaffold)
        following = next((at for at in range(end, len(lines)) if lines[at].strip()), None)
        if lines[start:end] != scaffold:
            continue
        # A heading stays for a list that has grown under it, and a blank line for whatever it now sets apart.
        if following is not None and (is_bullet(lines[following]) if len(scaffold) > 1 else following not in titles):
            continue
        spare = end == len(lines) or not lines[end].strip()
        if len(scaffold) > 1 or (spare and lines[max(0, start - 1) : end] in above):
            return document.spliced([(start, len(scaffold), [])])
    return content


def _splices(after: bytes, before: bytes) -> list[tuple[int, int, bytes]]:
    now, then = after.splitlines(keepends=True), before.splitlines(keepends=True)
    offsets = [0, *accumulate(map(len, now))]
    return [(offsets[start], offsets[start + count], b"".join(lines)) for start, count, lines in differences(now, then)]
