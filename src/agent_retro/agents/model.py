"""The agent-neutral session model.

Steps are stored by position, so a new field goes last and has a default.
"""

from __future__ import annotations

from typing import Literal

import msgspec

from agent_retro.base.paths import from_top

THREAD_SPAN = 1_000_000
"""Thread k numbers its steps from k * THREAD_SPAN + 1, so no number shifts when another thread grows."""

Kind = Literal["person", "program", "agent", "call", "interrupt", "notice"]
Action = Literal["", "shell", "read", "edit", "write", "search", "fetch", "agent", "skill", "ask", "plan", "other"]
Status = Literal["", "pending", "ok", "error", "refused", "interrupted"]
Refuser = Literal["", "person", "rule", "hook", "nobody"]
Doubt = Literal["", "sdk", "unmarked", "app"]
"""Why a prompt may be a person's or a program's: it came through an SDK or a headless run, or from a client that
marks neither, or through an SDK with the mark of an app in which people type."""
ThreadKind = Literal["main", "fork", "subagent", "guardian"]


class Step(msgspec.Struct, array_like=True, gc=False):
    """A message or a tool call with its result. All text is redacted, and long text is cut.

    `kind` and `tag` say who wrote it:

    - `person`: `typed`, `queued` (typed mid-turn), `refusal` (the reason for refusing the call before it),
      `answer` (to the agent's question), `command` (a skill by slash command: the text is "/name arguments").
    - `program`: a prompt that no person typed, such as a sub-agent's task or a headless run's prompt.
    - `agent`: the agent's words.
    - `call`: a tool call. `text` is the whole command for the shell, the task for a sub-agent, the arguments for a
      skill, and the input in brief otherwise. `name` is the skill, or the type of the sub-agent.
    - `interrupt`: the person stopped the turn, other than by refusing a call.
    - `notice`: text from the client. `skill` (a skill's body, with `name` and its folder in `path`), `skills` (the
      installed ones, a line each), `instructions` (a loaded file, in `path`), `hook` (feedback or a failure, the hook
      in `name`), `compaction`, `plan`, `task` (a background job's result), `command` (a built-in one), `shell`
      (the person's own `!command`, with `output`), `error` (of the API), `copy` (imported from another session).
    """

    kind: Kind
    text: str = ""
    time: float = 0.0
    """Seconds since 1970; 0 where the transcript has none."""
    number: int = 0
    tag: str = ""
    tool: str = ""
    """The client's own name for the tool. Use `action` to tell what it does."""
    action: Action = ""
    name: str = ""
    path: str = ""
    """As the transcript has it; `Session.relative` makes it comparable."""
    added: str = ""
    removed: str = ""
    status: Status = ""
    """What the client reported. A failure behind a pipe is `ok` here, and a `Failure` among the signals."""
    exit_code: int | None = None
    output: str = ""
    """Of a long output: the start, the lines that look like diagnostics, and the end."""
    refused_by: Refuser = ""
    seconds: float = 0.0
    cwd: str = ""
    skill: str = ""
    """The skill that the client attributes this step to."""
    tokens: int = 0
    """Output tokens of the model's reply, on the first step of that reply."""
    abandoned: bool = False
    """On a branch that a rewind left behind."""
    file: int = 0
    """Index into `Session.files`."""
    line: int = 0
    doubt: Doubt = ""
    """The transcript leaves open who wrote it. `kind` is what the rest of the session suggests."""

    @property
    def thread(self) -> int:
        """Index into `Session.threads`; 0 is the main conversation."""
        return self.number // THREAD_SPAN


class Thread(msgspec.Struct):
    """A run of steps within a session: the main conversation, what a fork added, a sub-agent or a guardian."""

    key: str
    kind: ThreadKind
    agent_type: str = ""
    task: str = ""
    parent_step: int = 0
    """The call that started it, where known."""
    steps: int = 0
    calls: int = 0
    errors: int = 0


class Usage(msgspec.Struct):
    """Tokens spent with one model."""

    day: str
    """As recorded, a quarter hour in UTC (`2026-03-02T14:45`), which falls on one day in every time zone.

    Bundles, and what retro 0.1.0 stored, name whole days. `history.spending.by_local_day` reads both.
    """
    model: str
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0


class Session(msgspec.Struct):
    """One conversation with its sub-agents, forks and copies. Its steps are stored apart."""

    id: str
    agent: str
    """A name from `known.AGENTS`, `pasted` or `interview`."""
    cwd: str = ""
    root: str = ""
    """The top of the working tree that it ran in, with forward slashes."""
    project: str = ""
    """The main checkout of its repository."""
    project_id: str = ""
    started: float = 0.0
    ended: float = 0.0
    active_seconds: float = 0.0
    attended: bool = False
    """A person wrote in it. Without that it counts for tool signals, never for preferences."""
    title: str = ""
    version: str = ""
    branches: list[str] = []
    aliases: list[str] = []
    """The ids of its forks, and of sub-agents that have one of their own."""
    files: list[str] = []
    threads: list[Thread] = []
    usage: list[Usage] = []
    active_days: dict[str, float] = {}
    """Active seconds, by the same spans of time as `usage`."""
    messages: int = 0
    author: str = ""
    """Whose session it is, when it came in a teammate's bundle."""
    expired: bool = False
    """Past the retention period: its text is gone and its counts stay."""
    partial: bool = False
    """It came in a bundle with only the steps that its signals cite, so it cannot say what did not go wrong."""
    reading: int = 0
    """The `readers.VERSION` that read it."""
    script: str = ""
    """A hash of its first prompts, if they are in doubt."""
    scripted: bool = False
    """Several sessions have the same `script`."""

    @property
    def short(self) -> str:
        return short_id(self.id)

    @property
    def tool_calls(self) -> int:
        return sum(thread.calls for thread in self.threads)

    @property
    def tool_errors(self) -> int:
        """Calls that the client flagged as failed. Refusals are not among them."""
        return sum(thread.errors for thread in self.threads)

    @property
    def input_tokens(self) -> int:
        return sum(usage.input_tokens for usage in self.usage)

    @property
    def cached_tokens(self) -> int:
        return sum(usage.cached_tokens for usage in self.usage)

    @property
    def output_tokens(self) -> int:
        return sum(usage.output_tokens for usage in self.usage)

    def relative(self, path: str, cwd: str = "") -> str:
        """The path from the top of the project, the same for every worktree; unchanged if it lies outside."""
        return from_top(path, cwd or self.cwd, (self.root, self.project))


class Head(msgspec.Struct):
    """What the first records of a file say about it."""

    agent: str
    id: str
    """Of the conversation in this file. Claude Code's sub-agents carry their session's."""
    cwd: str = ""
    started: float = 0.0
    kind: ThreadKind = "main"
    parent: str = ""
    """The id of the conversation that this one was forked from or started by."""
    anchor: str = ""
    """The same in every file that starts with a copy of the same record."""
    midway: bool = False
    """It starts at a compaction, so its anchor may lie inside another file."""
    remote: str = ""
    """The address of the repository, where the client records it."""
    branch: str = ""
    """The index keeps only a hash of it."""
    commit: str = ""


def short_id(session: str) -> str:
    """A session's id as cited. A time-ordered UUID needs more of itself to be told from its neighbours."""
    if len(session) != 36 or session[8] != "-":
        return session
    return session[:13] if session[14] == "7" else session[:8]
