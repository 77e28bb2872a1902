"""Whether a session was told a lesson: by the transcript's own record where it has one, else by what loads."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from agent_retro.agents.excerpt import GAP
from agent_retro.agents.model import Session
from agent_retro.base.git import git
from agent_retro.base.paths import portable
from agent_retro.base.projects import Project
from agent_retro.history.history import History
from agent_retro.history.scope import belongs_to
from agent_retro.instructions.model import AGENT_NAMES, InstructionFile, Instructions, Line
from agent_retro.proposals.model import Lesson
from agent_retro.triggers.matching import holds
from agent_retro.triggers.model import Pattern
from agent_retro.triggers.timeline import Timeline, timeline_of

# Enough to know a line by, and short enough to outlast an edit to its end.
_OPENING = 60
_MAX_BRANCHES = 200


def lines_of(instructions: Instructions, lesson: Lesson) -> list[Line]:
    """Where the lesson stands now, in its own file and in its copies."""
    found = []
    for name in (lesson.file, *lesson.copies):
        lines = (instructions.find_line(name, wording) for wording in _wordings((lesson.line, lesson.text)))
        found.append(next(filter(None, lines), None))
    return list(filter(None, found))


def _wordings(texts: Sequence[str]) -> list[str]:
    whole = [" ".join(text.split()) for text in texts if text.strip()]
    return whole + [text[:_OPENING] for text in whole]


def concerns(history: History, lines: Sequence[Line], session: Session) -> bool:
    """A project's line says nothing of other projects, nor the user's own of a teammate's work."""
    owner = lines[0].file.owner if lines else "team"
    if session.author and owner != "team":
        return False
    everywhere = owner == "user" or not history.scope.all_projects
    return everywhere or belongs_to(history.project, session.project_id, session.project)


class Told(NamedTuple):
    since: float | None
    """From when on the session knew the line; None if it never did."""
    reason: str
    """Why it never did."""
    recorded: bool
    """The transcript itself says so."""


class Exposure:
    """What one session was told."""

    def __init__(self, history: History, instructions: Instructions, session: Session) -> None:
        self.history, self._instructions, self.session = history, instructions, session
        self.steps = history.steps(session)
        self._notices = [step for step in self.steps if step.kind == "notice" and step.tag in ("instructions", "skill")]
        self._texts = [" ".join(notice.text.split()) for notice in self._notices]
        opening = [notice for notice in self._notices if notice.name == "instructions"]
        # A record that was cut may have held the line.
        self._on_record = bool(opening) and not any(GAP in notice.text for notice in opening)
        self._launch = session.relative(session.cwd)
        self._touches: dict[InstructionFile, float | None] = {}

    @cached_property
    def timeline(self) -> Timeline:
        return timeline_of(self.history, self.session, self.steps)

    def of(self, texts: Sequence[str], lines: Sequence[Line], reason: str = "") -> Told:
        """`texts` are wordings to know it by, `lines` where it stands now, and `reason` what to say if nowhere."""
        session, wordings = self.session, _wordings(texts)
        for notice, text in zip(self._notices, self._texts, strict=True):
            if any(wording in text for wording in wordings):
                return Told(session.started if notice.name == "instructions" else notice.time, "", True)
        for line in reversed(lines):
            file = line.file
            if self._instructions.tells(line, session.agent, self._launch):
                if not self._on_record:
                    return Told(session.started, "", False)
                reason = f"the client loaded instructions without it: from another branch or folder than {file.name}"
            elif line.loads(session.agent):
                if file not in self._touches:
                    self._touches[file] = self._first_touch(line)
                if (moment := self._touches[file]) is not None:
                    return Told(moment, "", False)
                reason = f"no session touched {', '.join(file.globs)}" if file.globs else f"{file.name} was not read"
            else:
                reason = why_hidden(line, session.agent)
        return Told(None, reason, self._on_record)

    def _first_touch(self, line: Line) -> float | None:
        """When the file was opened, or one that makes it load. A skill's text on record has been searched already."""
        file, agent = line.file, self.session.agent
        opened = Pattern(read=(file.name, portable(os.fspath(file.path))))
        skill = file.kind == "skill" and not any(notice.tag == "skill" for notice in self._notices)
        for step, act in self.timeline:
            touched = [act.locate(act.path)] if file.globs and act.sort in ("read", "edit") else []
            if (
                holds(opened, act)
                or (touched and self._instructions.tells(line, agent, self._launch, touched))
                or (skill and step.action == "skill" and step.name == file.path.parent.name)
            ):
                return step.time
        return None


def why_hidden(line: Line, agent: str) -> str:
    name = AGENT_NAMES.get(agent, agent)
    if reason := line.file.reasons.get(agent):
        return f"{name} does not load {line.place}: {reason}"
    return f"{line.place} is in a comment" if agent in line.file.loads else f"{name} does not read {line.file.name}"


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
    return {
        session.id: session.branches[0] for session in sessions if session.branches and lacking >= {*session.branches}
    }
