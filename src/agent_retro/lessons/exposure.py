"""Whether a session was told a lesson: by the transcript's own record where it has one, else by what loads."""

from __future__ import annotations

import os
from collections.abc import Sequence

from agent_retro.base.git import git
from agent_retro.base.paths import portable
from agent_retro.base.projects import Project
from agent_retro.instructions.model import AGENT_NAMES, Instructions, Line
from agent_retro.lessons.model import Lesson
from agent_retro.transcripts.excerpt import GAP
from agent_retro.transcripts.model import Session, Step
from agent_retro.triggers.matching import holds
from agent_retro.triggers.model import Pattern
from agent_retro.triggers.timeline import Timeline

# Enough to know a line by, and short enough to outlast an edit to its end.
_OPENING = 60
_MAX_BRANCHES = 200


def lines_of(instructions: Instructions, lesson: Lesson) -> list[Line]:
    """Where the lesson stands now, in its own file and in its copies."""
    found = []
    for name in (lesson.file, *lesson.copies):
        lines = (instructions.find_line(name, wording) for wording in _wordings(lesson))
        found.append(next(filter(None, lines), None))
    return list(filter(None, found))


def _wordings(lesson: Lesson) -> list[str]:
    whole = [" ".join(text.split()) for text in (lesson.line, lesson.text) if text.strip()]
    return whole + [text[:_OPENING] for text in whole]


def loaded_at(
    lesson: Lesson, lines: Sequence[Line], session: Session, steps: Sequence[Step], timeline: Timeline
) -> tuple[float | None, str, bool]:
    """From when on the session knew the lesson, or else why it never did; and whether the transcript says so itself."""
    notices = [step for step in steps if step.kind == "notice" and step.tag in ("instructions", "skill")]
    wordings = _wordings(lesson)
    for notice in notices:
        text = " ".join(notice.text.split())
        if any(wording in text for wording in wordings):
            return (session.started if notice.name == "instructions" else notice.time), "", True
    opening = [notice for notice in notices if notice.name == "instructions"]
    # A record that was cut may have held the line.
    recorded = bool(opening) and not any(GAP in notice.text for notice in opening)
    reason = f"its line is not in {lesson.file}"
    for line in reversed(lines):
        when = line.loads(session.agent)
        if when == "start":
            if not recorded:
                return session.started, "", False
            reason = f"the client loaded instructions without it: from another branch or folder than {line.file.name}"
        elif when:
            globs = line.file.globs if when == "path" else ()
            if (moment := _first_touch(line, globs, session, notices, timeline)) is not None:
                return moment, "", False
            reason = f"no session touched {', '.join(globs)}" if globs else f"{line.file.name} was not read"
        else:
            reason = why_hidden(line, session.agent)
    return None, reason, recorded


def why_hidden(line: Line, agent: str) -> str:
    name = AGENT_NAMES.get(agent, agent)
    if reason := line.file.reasons.get(agent):
        return f"{name} does not load {line.place}: {reason}"
    return f"{line.place} is in a comment" if agent in line.file.loads else f"{name} does not read {line.file.name}"


def _first_touch(
    line: Line, globs: tuple[str, ...], session: Session, notices: Sequence[Step], timeline: Timeline
) -> float | None:
    """When the file was opened, or one that makes it load. A skill's text on record has been searched already."""
    names = (line.file.name, portable(os.fspath(line.file.path)))
    patterns = [Pattern(read=names), *([Pattern(read=globs), Pattern(edit=globs)] if globs else [])]
    times = [step.time for step, act in timeline if any(holds(pattern, act) for pattern in patterns)]
    if line.file.kind == "skill" and not any(notice.tag == "skill" for notice in notices):
        times += [
            step.time for step, _ in timeline if step.action == "skill" and step.name == line.file.path.parent.name
        ]
    return min(times, default=None)


def branches_without(project: Project, line: Line, sessions: Sequence[Session]) -> dict[str, str]:
    """By session, the branch that it ran on, where that branch is still here and has never had the committed line."""
    named = {branch for session in sessions for branch in session.branches}
    if not named or line.file.owner != "team":
        return {}
    local = (git(project.checkout, "for-each-ref", "--format=%(refname)", "refs/heads") or "").split()
    refs = [ref for ref in local if ref.removeprefix("refs/heads/") in named][:_MAX_BRANCHES]
    search = ("grep", "-l", "-F", "--no-textconv", "-e", line.text.strip(), "HEAD", *refs)
    found = git(project.checkout, *search, "--", f":(literal){line.file.name}") if refs else None
    having = {row.partition(":")[0] for row in (found or "").splitlines()}
    if "HEAD" not in having:
        return {}  # not committed, so it lies in the working tree whatever the branch
    lacking = {ref.removeprefix("refs/heads/") for ref in refs if ref not in having}
    return {one.id: one.branches[0] for one in sessions if one.branches and lacking.issuperset(one.branches)}
