"""Any line of the instructions as a lesson to follow."""

from __future__ import annotations

import contextlib
import re
import shlex
from typing import Any

import msgspec

from agent_retro.audit.leading import any_finding
from agent_retro.base.errors import RetroError
from agent_retro.base.projects import Project
from agent_retro.base.text import count, one_line
from agent_retro.effect.exposure import lines_of
from agent_retro.effect.subjects import lesson_at, subject_of
from agent_retro.history.history import History
from agent_retro.instructions.changes import Change, rewrite
from agent_retro.instructions.dates import first_mention, line_date
from agent_retro.instructions.loading import load_instructions
from agent_retro.instructions.markdown import without_bullet
from agent_retro.instructions.model import Instructions, Line
from agent_retro.proposals.applied import list_lessons, team_record
from agent_retro.proposals.model import Lesson, Proposal
from agent_retro.proposals.proposing import propose_changes
from agent_retro.retrospective.rules import find_rule, follow_rules
from agent_retro.triggers.drafting import trigger_at
from agent_retro.triggers.parsing import parse_trigger

_HOW = """Say how to recognise the mistake. For example:
  retro lessons track {place} --command 'pip install'
  retro lessons track {place} --trigger 'edit = "dist/"'
  retro lessons track {place} --trigger 'command = "git push", needs = {{ command = "make test" }}'"""


def lesson_to_track(
    history: History, name: str, given: dict[str, Any] | None, added: float
) -> tuple[Lesson, Lesson | None]:
    """The lesson for a line, a rule, a finding or a lesson's id; and the one in force that it replaces.

    Without a `given` trigger, a lesson keeps its own, and any other line brings what retro has for it.
    """
    instructions, lessons = load_instructions(history.project), list_lessons(history.project, problems=[])
    if known := next((lesson for lesson in lessons if lesson.id == name), None):
        line, own, finding = next(iter(lines_of(instructions, known)), None), None, ""
    else:
        line, own, finding = _named(history, instructions, name)
        known = lesson_at(instructions, lessons, line)
    written = given or (known and known.trigger) or own or (line and trigger_at(line, history.project.checkout))
    if not written:
        raise RetroError(_HOW.format(place=shlex.quote(name)))
    parse_trigger(written)
    if known:
        return msgspec.structs.replace(known, trigger=written, since=added or known.since), known
    assert line
    return msgspec.structs.replace(_new_lesson(history.project, line, written, added), finding=finding), None


def _named(history: History, instructions: Instructions, name: str) -> tuple[Line, dict[str, Any] | None, str]:
    """The line, the trigger of its finding or its rule, and the finding's id."""
    if name.startswith("f-") and ":" not in name:
        finding = any_finding(history, name)
        line, trigger = subject_of(instructions, finding)
        if not line or finding.status not in ("ignored", "covered"):
            raise RetroError(f"No line of the instructions covers {finding.id}. `retro propose {name}` drafts one.")
        return line, trigger, finding.id
    with contextlib.suppress(RetroError):  # a heading is no rule, and can be a lesson
        rule = find_rule(follow_rules(history), name)
        return _line_at(instructions, name if ":" in name else rule.place), rule.trigger, ""
    return _line_at(instructions, name), None, ""


def _new_lesson(project: Project, line: Line, written: dict[str, Any], added: float) -> Lesson:
    text = without_bullet(line.text).lstrip("# ").strip()
    # A line that was only moved or indented since is as old as its words.
    dates = filter(None, (line_date(project, line), first_mention(project, line.file, text) if len(text) > 20 else 0))
    since = added or min(dates, default=0.0)
    if not since:
        raise RetroError(f"Nothing tells when {line.place} was written. Say so with --added DATE.")
    return Lesson(text=text, file=line.file.name, line=line.text.strip(), trigger=written, since=since)


def propose_tracking(history: History, lesson: Lesson, known: Lesson | None) -> Proposal:
    changes = unrecording(history.project, lesson) if known else []
    reason = f"Measure whether this is followed: {one_line(lesson.text, 160)}"
    draft = Proposal(kind="track", reason=reason, changes=changes, lesson=lesson, retires=known.id if known else "")
    return propose_changes(history, draft)


def unrecording(project: Project, lesson: Lesson) -> list[Change]:
    """Deletes the lesson's file in the repository, if it has one."""
    record = team_record(project, lesson.id)
    return [rewrite(project, record, None)] if record.is_file() else []


def _line_at(instructions: Instructions, place: str) -> Line:
    name, _, number = place.rpartition(":")
    if not name or not re.fullmatch(r"[0-9]{1,9}", number):
        raise RetroError(f"{place!r} is neither a lesson's id nor a line such as CLAUDE.md:12.")
    file = instructions.file(name)
    if file is None:
        raise RetroError(f"{name} is none of the agents' instruction files. Name it from the top of the project.")
    line = next((line for line in file.lines if line.number == int(number)), None)
    if not 0 < int(number) <= len(file.document.lines):
        raise RetroError(f"{file.name} has no line {number}: it has {count(len(file.document.lines), 'line')}.")
    if line is None:
        raise RetroError(f"Line {number} of {file.name} is blank or front matter. Name the line with the rule.")
    return line
