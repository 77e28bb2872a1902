"""A batch: the sessions that one interview is about, as they stood when it began."""

from __future__ import annotations

import msgspec

from agent_retro.state.stores import BATCHES


class Work(msgspec.Struct, kw_only=True):
    """What one session did since its last interview."""

    id: str
    current: bool = False
    logged: bool = True
    """Counted from the hooks' event log. Otherwise the hooks never saw it, and it is counted from its transcript."""
    first: float
    last: float
    minutes: int
    edits: int
    writes: int
    shell_calls: int
    failures: int
    pushback: int
    refusals: int
    files: list[str]
    """Those in the project, the most often changed first."""
    commits: list[str]
    reasons: list[str]


class Tree(msgspec.Struct):
    """The working tree of the current session, in git's own lines."""

    status: list[str]
    diff_stat: list[str]
    log: list[str]


class Question(msgspec.Struct):
    """`session` is what it is about, and `step` the place there where the index has one."""

    kind: str
    text: str
    session: str = ""
    step: int = 0
    answered: bool = False
    remark: str = ""
    """What the person wrote then, where the question is whether that lasts."""


class Batch(msgspec.Struct, kw_only=True):
    version: int = BATCHES.version
    id: str
    """Also the id of the session that holds its questions and answers."""
    made: float
    opened_in: str = ""
    """The agent's session in which it was gathered; empty at a plain terminal."""
    sessions: list[Work]
    """Oldest first."""
    queued: int
    """How many more worthy sessions wait for a later interview."""
    older: int = 0
    """Without hooks: the sessions from before the days that a batch looks back on. No interview will take them up."""
    tree: Tree | None
    questions: list[Question]
    """Strongest first. The last one is open."""

    @property
    def quiet(self) -> bool:
        """Nothing was edited and nothing went wrong."""
        return not any(
            work.edits or work.writes or work.commits or work.failures or work.pushback or work.refusals
            for work in self.sessions
        )

    @property
    def begun(self) -> bool:
        return any(question.answered for question in self.questions)
