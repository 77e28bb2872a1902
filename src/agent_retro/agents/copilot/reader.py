"""GitHub Copilot CLI: one file of events for a session, its sub-agents included.

A fork copies its parent's events with their ids, so those are the steps' keys.
"""

from __future__ import annotations

import html
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from agent_retro.agents.copilot import AGENT
from agent_retro.agents.markup import is_wrapped
from agent_retro.agents.model import Head, Refuser, Status, Step
from agent_retro.agents.reading import LOOK_BACK, Reading
from agent_retro.agents.recorder import Result
from agent_retro.agents.source import integer, mapping, moment, string
from agent_retro.agents.tools import call_steps
from agent_retro.base.paths import portable
from agent_retro.base.text import strip_escapes

_WAITS = ("read_bash", "read_powershell", "write_bash", "write_powershell")
_BOOKKEEPING = re.compile(
    r"(?:session|hook|permission|subagent|skill|system|mcp|external_tool|tool_search|human_response)\."
    r"|assistant\.(?:turn_|reasoning|fusion_)"
)
_EXITED = re.compile(r"\n?<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,10})>\s*\Z")
_RUNNING = re.compile(r"<command [^<>]*shellId: ([\w-]+)[^<>]*>\s*\Z")
_STATUS_LENGTH = 400
_INSTRUCTIONS = re.compile(r"Custom instructions from (.{1,500}?)\. Apply .*\n")
_NOTICES = {
    "session.compaction_complete": ("compaction", "summaryContent"),
    "system.notification": ("task", "content"),
    "session.error": ("error", "message"),
}
_REFUSERS: dict[str, Refuser] = {
    "denied-interactively-by-user": "person",
    "denied-no-approval-rule-and-could-not-request-from-user": "nobody",
    "denied-by-permission-request-hook": "hook",
}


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
        agent=AGENT.name,
        id=string(start.get("sessionId")) or (file.parent.name if file.stem == "events" else file.stem),
        cwd=string(context.get("cwd")),
        started=moment(start.get("startTime")) or moment(first.get("timestamp")),
        anchor=string(first.get("id")),
        remote=f"https://{host}/{repository}" if host and repository else "",
    )


class Reader(Reading[State]):
    STATE = State
    key = ""

    def take(self, record: dict[str, Any]) -> None:
        kind, data = string(record.get("type")), mapping(record.get("data"))
        self.time = moment(record.get("timestamp")) or self.time
        self.key = string(record.get("id")) or f"line:{self.cursor.line}"
        call = string(data.get("toolCallId"))
        self.thread, self.cwd = self.own, self.state.cwd or self.cwd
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
            self.notice(call, "shell", string(mapping(data.get("arguments")).get("command")))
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
            self.state.cwd = string(context.get("cwd")) or self.cwd
            self.recorder.describe(branch=string(context.get("branch")), version=string(data.get("copilotVersion")))
        elif kind == "system.message" and self.thread == self.own:
            self._mode(string(data.get("content")))
        elif kind == "session.usage_record":
            self.state.metered = self.recorder.redact(string(mapping(data.get("usage")).get("model")))
            self._tokens(mapping(data.get("usage")), None)
        elif kind in ("skill.invoked", "skill.invoked_ref"):
            self._skill(data)
        elif data.get("infoType") == "rewind" and (last := self.recorder.last(self.own)):
            self.abandon_unmet(self.key)
            self.recorder.absorb(self.key, last)
        elif kind == "hook.end" and (error := string(mapping(data.get("error")).get("message"))):
            error = strip_escapes(error.partition("\nStderr: ")[2]).strip() or error  # the cause, where there is one
            self.add(self.key, Step("notice", error, tag="hook", name=string(data.get("hookType")), status="error"))
        elif kind in _NOTICES:
            tag, field = _NOTICES[kind]
            self.notice(self.key, tag, string(data.get(field)))

    def _skill(self, data: dict[str, Any]) -> None:
        """A second use only refers to the body of the first."""
        redact = self.recorder.redact
        name, folder = redact(string(data.get("name"))), portable(string(data.get("path"))).rpartition("/")[0]
        earlier = self.recorder.step(f"skill:{name}")
        body = redact(string(data.get("content"))) or (earlier.text if earlier else "")
        step = Step("notice", body, tag="skill", name=name, path=redact(folder))
        if data.get("trigger") == "user-invoked":
            self.state.invoked = step
        else:
            self.add(self.key, step)

    def _mode(self, system_prompt: str) -> None:
        """Only the system prompt tells a headless run, and later versions write it after the prompt."""
        self.state.headless = "running in non-interactive mode" in system_prompt[:2000]
        last = next((step for step in self.recorder.latest(self.own, LOOK_BACK) if step.kind != "notice"), None)
        if last and last.tag in ("typed", "command") and last.line == self.state.prompt_line:
            last.doubt = "sdk" if self.state.headless else ""
            self.recorder.ledger.doubtful |= self.state.headless
            self.recorder.attribute(last, person=not self.state.headless)
            self.recorder.touch(last)

    def _prompt(self, text: str, data: dict[str, Any]) -> None:
        origin = string(data.get("source"))
        if origin == "instruction-discovery" and (loaded := _INSTRUCTIONS.search(text, 0, 1000)):
            body = text[loaded.end() :].removesuffix("</system_reminder>").strip()
            self.add(self.key, Step("notice", html.unescape(body), tag="instructions", path=loaded[1]))
        elif not text or origin.startswith(("skill-", "system")) or is_wrapped(text):
            return
        elif origin not in ("", "user") or self.thread != self.own or data.get("isAutopilotContinuation"):
            self.add(self.key, Step("program", text))
        else:
            self.state.prompt_line = self.cursor.line
            skill, self.state.invoked = self.state.invoked, None
            tag = "command" if skill else "queued" if data.get("delivery") in ("steering", "queued") else "typed"
            self.prompt(
                self.key, text, "sdk" if self.state.headless else "person", tag, name=skill.name if skill else ""
            )
            if skill:
                self.add(f"{self.key}:skill", skill)

    def _reply(self, data: dict[str, Any]) -> None:
        self.reply(self.key, data["content"])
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
        elif tool != "report_intent":  # sets the status line
            self.call(call, call_steps(tool, arguments))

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
        self.finish(call, Result(status, (step.output if waited else "") + output, code, refuser))
        answered = output.startswith("User responded: ") and "is not available to respond" not in output
        if step.action == "ask" and answered:
            self.add(self.key, Step("person", output.partition(": ")[2], tag="answer"))

    def _decision(self, call: str, result: dict[str, Any]) -> None:
        self.state.asking = [other for other in self.state.asking if other != call]
        refuser, step = _REFUSERS.get(string(result.get("kind"))), self.recorder.step(call)
        if refuser and step:
            self.recorder.finish(step, Result("refused", string(result.get("message")), refused_by=refuser), self.time)
            if reason := string(result.get("feedback")).strip():
                self.add(self.key, Step("person", reason, tag="refusal"))

    def _abort(self, reason: str) -> None:
        """Escape at a question of permission refuses the call, and is no interrupt besides."""
        if self.thread != self.own or "limit" in reason or self.recorder.step(self.key):
            return
        for step in filter(None, map(self.recorder.step, self.state.asking)):
            self.recorder.finish(step, Result("refused", refused_by="person"), self.time)
        self.state.asking = []
        self.interrupt(self.key)

    def add(self, key: str, step: Step) -> bool:
        added = super().add(key, step)
        if added and step.tag == "skill":
            self.recorder.ledger.numbers[f"skill:{step.name}"] = step.number
        if added and self.state.metered is not None and step.kind in ("agent", "call"):
            self._tokens({"model": self.state.metered}, step)  # takes over those of the record before it
        return added


def _refuser(error: dict[str, Any]) -> Refuser:
    """For a refusal that came with no question of permission."""
    if error.get("code") == "rejected":
        return "person"
    if error.get("code") != "denied":
        return ""
    opening = string(error.get("message"))[:60]
    return "hook" if " hook" in opening else "nobody" if "could not request" in opening else "rule"
