"""A change to a file, kept so that it can still be made after the file was edited by hand."""

from __future__ import annotations

import difflib
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import AnyStr, Literal

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.projects import Project
from agent_retro.instructions.document import Replacement, parse_document, read_content, split_lines
from agent_retro.instructions.generated import marked_blocks
from agent_retro.instructions.markdown import is_bullet, section_span
from agent_retro.instructions.model import shown_name
from agent_retro.instructions.targets import resolved
from agent_retro.state.journal import ConflictError, digest

CONTEXT = 3


class Hunk(msgspec.Struct, omit_defaults=True):
    """`old` gives way to `new`. The rest finds the place again: `copies` is how often `old` stood in the file."""

    start: int
    old: list[str]
    new: list[str]
    before: list[str] = []
    after: list[str] = []
    copies: int = 1


class Addition(msgspec.Struct, omit_defaults=True):
    """Lines for the end of a section, which is made if it is missing; with no section, for the end of the file."""

    lines: list[str]
    section: str = ""


class Change(msgspec.Struct, omit_defaults=True):
    file: str
    action: Literal["create", "edit", "delete"]
    digest: str = ""
    """Of the bytes that the hunks were cut from."""
    hunks: list[Hunk] = []
    additions: list[Addition] = []
    generates: list[str] = []
    """The files that a program builds from this one."""

    @property
    def new_lines(self) -> list[str]:
        return [*(line for hunk in self.hunks for line in hunk.new), *(n for a in self.additions for n in a.lines)]

    @property
    def old_lines(self) -> list[str]:
        return [line for hunk in self.hunks for line in hunk.old]


class Outcome(msgspec.Struct):
    """A change worked out against the file as it is. None stands for no file."""

    file: str
    before: bytes | None
    after: bytes | None
    replacements: list[Replacement] = []
    scaffolds: list[list[str]] = []
    """Headings and blank lines that were added to make room. Each is also among the replacements."""

    def placed(self) -> list[tuple[int, Replacement]]:
        """Each replacement, with the index at which its lines stand afterwards."""
        shift, placed = 0, []
        for start, removed, lines in sorted(self.replacements, key=lambda replacement: replacement[:2]):
            placed.append((start + shift, (start, removed, lines)))
            shift += len(lines) - removed
        return placed

    def diff(self) -> str:
        old, new = (parse_document(content or b"").lines for content in (self.before, self.after))
        inside = not self.file.startswith(("/", "~")) and self.file[1:2] != ":"
        was, becomes = [
            "/dev/null" if content is None else side * inside + self.file
            for side, content in (("a/", self.before), ("b/", self.after))
        ]
        return "".join(line + "\n" for line in difflib.unified_diff(old, new, was, becomes, n=2, lineterm=""))


def rewrite(project: Project, path: str | Path, text: str | None) -> Change:
    """The change that gives the file this text, or deletes it. Lines that stay keep their bytes."""
    real = resolved(project, path)
    return change_to(shown_name(project, real), read_content(real), None if text is None else split_lines(text))


def add_lines(project: Project, path: str | Path, lines: Sequence[str], section: str = "") -> Change:
    """The change that appends lines. It holds whatever happens to the file meanwhile, and makes a missing one."""
    addition = Addition([part for line in lines for part in split_lines(line) or [""]], " ".join(section.split()))
    return Change(shown_name(project, resolved(project, path)), "edit", additions=[addition])


def change_to(file: str, content: bytes | None, new: list[str] | None) -> Change:
    if content is None:
        if new is None:
            raise RetroError(f"{file} does not exist.")
        return Change(file, "create", hunks=[Hunk(0, [], new)])
    old = parse_document(content).lines
    if new is None:
        return Change(file, "delete", digest(content), [Hunk(0, old, [])])
    return Change(file, "edit", digest(content), [cut_hunk(old, part) for part in differences(old, new)])


def cut_hunk(lines: list[str], replacement: Replacement) -> Hunk:
    start, removed, new = replacement
    end = start + removed
    old = lines[start:end]
    copies = len(_places(lines, old)) if old else 0
    return Hunk(start, old, list(new), lines[max(0, start - CONTEXT) : start], lines[end : end + CONTEXT], copies)


def merged(changes: Sequence[Change]) -> list[Change]:
    """One change for each file."""
    by_file: dict[str, Change] = {}
    for change in changes:
        first = by_file.setdefault(change.file, change)
        if first is change:
            continue
        if "delete" in (first.action, change.action) or first.action == change.action == "create":
            raise RetroError(f"Two of the changes to {change.file} contradict each other.")
        action = change.action if first.action == "edit" else first.action
        additions = [addition for addition in change.additions if addition not in first.additions]
        parts = [*first.hunks, *change.hunks], [*first.additions, *additions]
        generates = list(dict.fromkeys([*first.generates, *change.generates]))
        by_file[change.file] = Change(change.file, action, first.digest or change.digest, *parts, generates)
    return list(by_file.values())


def work_out(change: Change, content: bytes | None) -> Outcome:
    """What the change makes of this content. Raises ConflictError rather than touch an edit made by hand."""
    document = parse_document(content or b"")
    lines = document.lines
    if change.action == "delete":
        if content is not None and lines != change.old_lines:
            raise ConflictError(f"{change.file} was edited in the meantime, so it is not deleted.")
        return Outcome(change.file, content, None, [(0, len(lines), [])])
    if change.action == "create" and content is not None:
        raise ConflictError(f"{change.file} was created in the meantime, and is not overwritten.")
    if change.action == "edit" and change.hunks and content is None:
        raise ConflictError(f"{change.file} no longer exists.")
    untouched = digest(content) == change.digest
    outcome = Outcome(change.file, content, None)
    for hunk in change.hunks:
        start = hunk.start if untouched else _locate(change.file, lines, hunk)
        outcome.replacements.append((start, len(hunk.old), hunk.new))
    spans = sorted((start, start + removed) for start, removed, _ in outcome.replacements)
    if any(first[1] > second[0] for first, second in pairwise(spans)):
        raise ConflictError(f"Two parts of the change to {change.file} fall on the same lines.")
    for section in dict.fromkeys(addition.section for addition in change.additions):
        added = [line for addition in change.additions if addition.section == section for line in addition.lines]
        _add(outcome, lines, added, section)
    try:
        outcome.after = document.spliced(outcome.replacements)
    except RetroError as error:
        raise RetroError(f"{change.file}: {error}") from error
    return outcome


def _add(outcome: Outcome, lines: list[str], added: list[str], section: str) -> None:
    removed = {index for start, count, _ in outcome.replacements for index in range(start, start + count)}
    if any(removed.isdisjoint(range(start, start + len(added))) for start in _places(lines, added)):
        return
    apart = marked_blocks(lines)
    last = min((block.start for block in apart if len(lines) in block), default=len(lines))
    span = section_span(lines, section, apart) if section else (-1, last)
    start, end = span or (last - 1, last)
    while end > start + 1 and not lines[end - 1].strip():
        end -= 1
    while end in removed and end - 1 in removed:
        end += 1
    previous = lines[end - 1] if end else ""
    in_list = is_bullet(previous) or previous.startswith((" ", "\t"))
    scaffold = [""] if previous.strip() and not (span and in_list) else []
    if not span:
        scaffold += [f"## {section.lstrip('#').strip()}", ""]
    if scaffold:
        outcome.scaffolds.append(scaffold)
        outcome.replacements.append((end, 0, scaffold))
    outcome.replacements.append((end, 0, added))


def differences(old: list[AnyStr], new: list[AnyStr]) -> list[tuple[int, int, list[AnyStr]]]:
    """The replacements that turn one list of lines into the other."""
    shorter = min(len(old), len(new))
    head = next((index for index in range(shorter) if old[index] != new[index]), shorter)
    tail = next((index for index in range(shorter - head) if old[-1 - index] != new[-1 - index]), shorter - head)
    was, becomes = old[head : len(old) - tail], new[head : len(new) - tail]
    found: list[tuple[int, int, list[AnyStr]]] = []
    for tag, start, end, first, last in difflib.SequenceMatcher(None, was, becomes, len(was) > 2000).get_opcodes():
        if tag == "replace" and end - start == last - first:  # line by line, so that each keeps its own ending
            found += [(head + start + n, 1, [becomes[first + n]]) for n in range(end - start)]
        elif tag != "equal":
            found.append((head + start, end - start, becomes[first:last]))
    return found


def _places(lines: list[str], wanted: list[str]) -> list[int]:
    if not wanted:
        return list(range(len(lines) + 1))
    return [at for at, line in enumerate(lines) if line == wanted[0] and lines[at : at + len(wanted)] == wanted]


def _locate(file: str, lines: list[str], hunk: Hunk) -> int:
    places = _places(lines, hunk.old)
    if hunk.old and len(places) == hunk.copies == 1:
        return places[0]
    if not hunk.old and not any(line.strip() for line in (*hunk.before, *hunk.after)):
        return len(lines) if hunk.start else 0
    scored = []
    for at in places:
        above = _agreement(hunk.before[::-1], lines[max(0, at - CONTEXT) : at][::-1])
        below = _agreement(hunk.after, lines[at + len(hunk.old) : at + len(hunk.old) + CONTEXT])
        # Where a copy has gone, it may be the very one that was meant: one side is then no proof.
        if (above and below) if hunk.old and len(places) < hunk.copies else above + below > 1:
            scored.append(((above + below, above), at))
    scored.sort(reverse=True)
    if scored and (len(scored) == 1 or scored[0][0] > scored[1][0]):
        return scored[0][1]
    shown = next((line.strip() for line in (*hunk.old, *reversed(hunk.before), *hunk.after) if line.strip()), "")
    raise ConflictError(f"{file} was edited in the meantime, at or around this line: {shown[:80]}")


def _agreement(expected: list[str], found: list[str]) -> int:
    """Two points for each line with text that agrees, up to the first that differs; one for the file's edge."""
    points = 0
    for wanted, line in zip(expected, found, strict=False):
        if wanted != line:
            return points
        points += 2 * bool(line.strip())
    return points + (len(expected) == len(found) < CONTEXT)
