"""GitHub Copilot CLI: one file of events for a session, its sub-agents included.

A fork copies its parent's events with their ids, so those are the steps' keys.
"""

from __future__ import annotations

import html
import os
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from agent_retro.base.paths import portable
from agent_retro.base.text import strip_escapes
from agent_retro.transcripts.codex.calls import patch_steps
from agent_retro.transcripts.markup import is_wrapped
from agent_retro.transcripts.model import Action, Head, Refuser, Status, Step
from agent_retro.transcripts.recorder import Recorder, part_key
from agent_retro.transcripts.source import ANY_RECORD, Source, first_string, integer, mapping, moment, sequence, string

AGENT = "copilot"

_ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("bash", "powershell"), "shell"),
    **dict.fromkeys(("grep", "rg", "glob"), "search"),
    **dict.fromkeys(("web_fetch", "web_search"), "fetch"),
    **dict.fromkeys(("edit", "str_replace", "insert"), "edit"),
    "view": "read",
    "create": "write",
    "task": "agent",
    "skill": "skill",
    "ask_user": "ask",
    "exit_plan_mode": "plan",
}
_WAITS = ("read_bash", "read_powershell", "write_bash", "write_powershell")
_BOOKKEEPING = re.compile(
    r"(?:session|hook|permission|subagent|skill|system|mcp|external_tool|tool_search|human_response)\."
    r"|assistant\.(?:turn_|reasoning|fusion_)"
)
_EXITED = re.compile(r"\n?<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,10})>\s*\Z")
_RUNNING = re.compile(r"<command [^<>]*shellId: ([\w-]+)[^<>]*>\s*\Z")
_STATUS_LENGTH = 400
_INSTRUCTIONS = re.compile(r"Custom instructions from (.{1,500}?)\. Apply .*\n")
_REFUSERS: dict[str, Refuser] = {
    "denied-interactively-by-user": "person",
    "denied-no-approval-rule-and-could-not-request-from-user": "nobody",
    "denied-by-permission-request-hook": "hook",
}
_LOOK_BACK = 50
"""How many steps back a call can still be waiting when the turn is stopped."""


class State(msgspec.Struct):
    cwd: str = ""
    headless: bool = False
    prompt_line: int = 0
    metered: str | None = None
    """The model, where tokens come in records of their own and not on the replies."""
    invoked: Step | None = None
    """A skill that the person invoked, which is written before the command that they typed."""
    asking: list[str] = []
    """The calls that wait for the person's permission."""
    running: dict[str, str] = {}
    """The call behind each shell that is still running."""
    waits: dict[str, str] = {}
    """The call whose output each pending read continues."""


def roots() -> list[Path]:
    return [Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot").expanduser() / "session-state"]


def sniff(path: str, records: Sequence[dict[str, Any]]) -> Head | None:
    kinds = ("session.start", "user.message", "assistant.message")
    first = next((record for record in records if record.get("type") in kinds and "data" in record), None)
    if first is None:
        return None
    start = mapping(first["data"])
    context = mapping(start.get("context"))
    host, repository = string(context.get("repositoryHost")), string(context.get("repository"))
    file = Path(path)
    return Head(
        agent=AGENT,
        id=string(start.get("sessionId")) or (file.parent.name if file.stem == "events" else file.stem),
        cwd=string(context.get("cwd")),
        started=moment(start.get("startTime")) or moment(first.get("timestamp")),
        anchor=string(first.get("id")),
        remote=f"https://{host}/{repository}" if host and repository else "",
    )


def read(source: Source, head: Head, recorder: Recorder) -> None:
    state = msgspec.msgpack.decode(source.cursor.state, type=State) if source.cursor.state else State(head.cwd)
    reading = _Reading(source, head, recorder, state)
    for record in source.records(ANY_RECORD):
        reading.take(record)
    source.cursor.state = msgspec.msgpack.encode(state)


class _Reading:
    def __init__(self, source: Source, head: Head, recorder: Recorder, state: State) -> None:
        self.cursor, self.recorder, self.state = source.cursor, recorder, state
        self.own = self.thread = recorder.main_thread(head.id)
        self.time, self.key = head.started, ""

    def take(self, record: dict[str, Any]) -> None:
        kind, data = string(record.get("type")), mapping(record.get("data"))
        self.time = moment(record.get("timestamp")) or self.time
        self.key = string(record.get("id")) or f"line:{self.cursor.line}"
        call = string(data.get("toolCallId"))
        self.thread = self.own
        if agent := string(record.get("agentId")) or string(data.get("parentToolCallId")):
            parent = call if kind == "subagent.started" else string(data.get("parentToolCallId"))
            self.thread = self.recorder.thread(f"agent:{agent}", "subagent", call=parent)
        if kind == "user.message" and isinstance(data.get("content"), str):
            self._prompt(data["content"].strip(), data)
        elif kind == "assistant.message" and isinstance(data.get("content"), str):
            self._reply(data)
        elif kind == "tool.execution_start" and call:
            self._call(call, string(data.get("toolName")), data.get("arguments"))
        elif kind == "tool.user_requested" and call:
            self._add(Step("notice", string(mapping(data.get("arguments")).get("command")), tag="shell"), call)
        elif kind == "tool.execution_complete" and call:
            self._result(call, data)
        elif kind == "abort":
            self._abort(string(data.get("reason")))
        elif kind == "permission.requested":
            self.state.asking.append(string(mapping(data.get("permissionRequest")).get("toolCallId")))
        elif kind == "permission.completed":
            self._decision(call, mapping(data.get("result")))
        elif _BOOKKEEPING.match(kind):
            self._aside(kind, data)
        else:
            self.cursor.unknown += 1

    def _aside(self, kind: str, data: dict[str, Any]) -> None:
        if kind in ("session.start", "session.resume", "session.context_changed") and self.thread == self.own:
            context = mapping(data.get("context")) or data
            self.state.cwd = string(context.get("cwd")) or self.state.cwd
            self.recorder.describe(branch=string(context.get("branch")), version=string(data.get("copilotVersion")))
        elif kind == "system.message" and self.thread == self.own:
            self._mode(string(data.get("content")))
        elif kind == "session.usage_record":
            self.state.metered = self.recorder.redact(string(mapping(data.get("usage")).get("model")))
            self._tokens(mapping(data.get("usage")), None)
        elif kind == "skill.invoked":
            name, folder = string(data.get("name")), portable(string(data.get("path"))).rpartition("/")[0]
            redact = self.recorder.redact
            step = Step(
                "notice", redact(string(data.get("content"))), tag="skill", name=redact(name), path=redact(folder)
            )
            if data.get("trigger") == "user-invoked":
                self.state.invoked = step
            else:
                self._add(step)
        elif kind == "hook.end" and (error := string(mapping(data.get("error")).get("message"))):
            error = strip_escapes(error.partition("\nStderr: ")[2]).strip() or error  # the cause, where there is one
            self._add(Step("notice", error, tag="hook", name=string(data.get("hookType")), status="error"))
        elif kind == "session.compaction_complete":
            self._add(Step("notice", string(data.get("summaryContent")), tag="compaction"))
        elif kind == "system.notification":
            self._add(Step("notice", string(data.get("content")), tag="task"))
        elif kind == "session.error":
            self._add(Step("notice", string(data.get("message")), tag="error"))

    def _mode(self, system_prompt: str) -> None:
        """Only the system prompt tells a headless run, and later versions write it after the prompt."""
        self.state.headless = "running in non-interactive mode" in system_prompt[:2000]
        last = next((step for step in self.recorder.latest(self.own, _LOOK_BACK) if step.kind != "notice"), None)
        if last and last.tag in ("typed", "command") and last.line == self.state.prompt_line:
            self.recorder.attribute(last, person=not self.state.headless)

    def _prompt(self, text: str, data: dict[str, Any]) -> None:
        origin = string(data.get("source"))
        if origin == "instruction-discovery" and (loaded := _INSTRUCTIONS.search(text, 0, 1000)):
            body = text[loaded.end() :].removesuffix("</system_reminder>").strip()
            self._add(Step("notice", html.unescape(body), tag="instructions", path=loaded[1]))
        elif not text or origin.startswith(("skill-", "system")) or is_wrapped(text):
            return
        elif origin not in ("", "user") or self.thread != self.own or data.get("isAutopilotContinuation"):
            self._add(Step("program", text))
        else:
            self.state.prompt_line = self.cursor.line
            skill, self.state.invoked = self.state.invoked, None
            tag = "command" if skill else "queued" if data.get("delivery") in ("steering", "queued") else "typed"
            self._add(
                Step("program" if self.state.headless else "person", text, tag=tag, name=skill.name if skill else "")
            )
            if skill:
                self._add(skill, f"{self.key}:skill")

    def _reply(self, data: dict[str, Any]) -> None:
        if data["content"].strip():
            self._add(Step("agent", data["content"]))
        if "outputTokens" in data and self.state.metered is None:
            self._tokens(data, self.recorder.step(self.key))

    def _tokens(self, usage: dict[str, Any], step: Step | None) -> None:
        given, cached, output = (integer(usage.get(f"{name}Tokens")) for name in ("input", "cacheRead", "output"))
        self.recorder.usage(
            self.key, self.time, string(usage.get("model")), (max(0, given - cached), cached, output), step
        )

    def _call(self, call: str, tool: str, arguments: object) -> None:
        given = mapping(arguments)
        if tool in _WAITS and (waited := self.state.running.get(string(given.get("shellId")))):
            self.state.waits[call] = waited
        elif tool == "apply_patch":
            for position, step in enumerate(patch_steps(string(arguments) or string(given.get("input")))):
                self._add(step, part_key(call, position))
        elif tool != "report_intent":  # sets the status line
            self._add(_call_step(tool, given), call)

    def _result(self, call: str, data: dict[str, Any]) -> None:
        waited = call in self.state.waits
        call = self.state.waits.pop(call, call)
        step, error = self.recorder.step(call), mapping(data.get("error"))
        output = string(error.get("message")) or string(mapping(data.get("result")).get("content"))
        if step is None or step.exit_code is not None or (step.status not in ("", "pending") and not waited):
            return
        code, tail = None, max(0, len(output) - _STATUS_LENGTH)
        if step.action == "shell" and (exited := _EXITED.search(output, tail)):
            code, output = int(exited[1]), output[: exited.start()]
        elif step.action == "shell" and (running := _RUNNING.search(output, tail)):
            self.state.running[running[1]], output = call, output[: running.start()]
        refuser = _refuser(error)
        failed = step.kind == "call" and (code or data.get("success") is False)
        status: Status = "refused" if refuser else "error" if failed else "ok"
        part: Step | None = step
        position = 0
        while part:  # a patch has a step for each file
            earlier = part.output if waited else ""
            text = "" if position else earlier + output
            self.recorder.finish(part, status, text, at=self.time, exit_code=code, refused_by=refuser)
            position += 1
            part = self.recorder.step(part_key(call, position))
        if (
            step.action == "ask"
            and output.startswith("User responded: ")
            and "is not available to respond" not in output
        ):
            self._add(Step("person", output.partition(": ")[2], tag="answer"))

    def _decision(self, call: str, result: dict[str, Any]) -> None:
        self.state.asking = [other for other in self.state.asking if other != call]
        refuser, step = _REFUSERS.get(string(result.get("kind"))), self.recorder.step(call)
        if refuser and step:
            self.recorder.finish(step, "refused", string(result.get("message")), at=self.time, refused_by=refuser)
            if reason := string(result.get("feedback")).strip():
                self._add(Step("person", reason, tag="refusal"))

    def _abort(self, reason: str) -> None:
        """Escape at a question of permission refuses the call, and is no interrupt besides."""
        if self.thread != self.own or "limit" in reason or self.recorder.step(self.key):
            return
        for step in filter(None, map(self.recorder.step, self.state.asking)):
            self.recorder.finish(step, "refused", at=self.time, refused_by="person")
        self.state.asking = []
        latest = list(self.recorder.latest(self.own, _LOOK_BACK))
        if latest and latest[0].refused_by == "person":
            self.recorder.absorb(self.key, latest[0])
        elif self._add(Step("interrupt", "Turn interrupted")):
            for step in latest:
                if step.status == "pending":
                    self.recorder.finish(step, "interrupted", at=self.time)

    def _add(self, step: Step, key: str = "") -> bool:
        step.line, step.time, step.cwd = self.cursor.line, self.time, self.state.cwd
        added = self.recorder.add(self.thread, key or self.key, step)
        if added and self.state.metered is not None and step.kind in ("agent", "call"):
            self._tokens({"model": self.state.metered}, step)  # takes over those of the record before it
        return added


def _call_step(tool: str, given: dict[str, Any]) -> Step:
    field = partial(first_string, given)
    action = _ACTIONS.get(field("command") if tool == "str_replace_editor" else tool, "other")
    step = Step("call", tool=tool, action=action)
    if action in ("read", "edit", "write"):
        step.path, step.added, step.removed = field("path"), field("new_str", "file_text"), field("old_str")
    elif action == "search":
        step.text = field("pattern")
        step.path = field("path", "paths") or next(map(string, sequence(given.get("paths"))), "")
    elif action == "agent":
        step.text, step.name = f"{field('description')}\n{field('prompt')}".strip(), field("agent_type")
    elif action == "skill":
        step.name = field("skill")
    elif action != "other":
        step.text = field("command", "url", "query", "question", "message", "summary")
    elif given:
        step.text = msgspec.json.encode(given).decode()
    return step


def _refuser(error: dict[str, Any]) -> Refuser:
    """For a refusal that came with no question of permission."""
    if error.get("code") == "rejected":
        return "person"
    if error.get("code") != "denied":
        return ""
    opening = string(error.get("message"))[:60]
    return "hook" if " hook" in opening else "nobody" if "could not request" in opening else "rule"
