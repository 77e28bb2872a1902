"""Pi: a header, then entries that form a tree.

Entries got their ids late, and Pi adds them when it opens an old file, so steps are known by their time and words.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import Any

import msgspec

from agent_retro.agents.authors import Sender
from agent_retro.agents.model import Head
from agent_retro.agents.pi import AGENT
from agent_retro.agents.reading import Reading, call_key
from agent_retro.agents.recorder import Result, text_key
from agent_retro.agents.source import integer, mapping, moment, sequence, string, text_of
from agent_retro.agents.tools import Refusals, call_steps, failure
from agent_retro.base.paths import portable

_BOOKKEEPING = ("session", "model_change", "thinking_level_change", "custom", "label")
_SKILL = re.compile(r'<skill name="([^"]+)" location="([^"]+)">\n(.*?)\n</skill>(.*)', re.DOTALL)
_EXITED = re.compile(r"\s*Command exited with code (-?\d{1,10})\Z")
_REFUSALS: Refusals = {  # Pi asks for no permission. These are its default, and the words of its example extensions.
    "person": re.compile(r"(?:Blocked|Denied|Rejected) by user"),
    "hook": re.compile(r"[^\n]{0,80}\b(?:[Bb]locked|is protected)\b[^\n]*\Z"),
}
_TYPING_SECONDS = 2.0


class State(msgspec.Struct):
    sender: Sender | None = None


def sniff(path: str, records: Sequence[dict[str, Any]]) -> Head | None:
    header = next((record for record in records[:1] if record.get("type") == "session" and "cwd" in record), {})
    messages = (mapping(record.get("message")) for record in records if record.get("type") == "message")
    first = next((message for message in messages if "role" in message and "timestamp" in message), None)
    if first is None:
        return None
    return Head(
        agent=AGENT.name,
        id=string(header.get("id")) or os.path.basename(path).partition(".")[0][-36:],
        cwd=string(header.get("cwd")),
        started=moment(header.get("timestamp")),
        anchor=text_key(f"pi:{moment(first['timestamp'])}", text_of(first.get("content"))),
    )


class Reader(Reading[State]):
    STATE = State

    def take(self, entry: dict[str, Any]) -> None:
        kind = entry.get("type")
        self.time = moment(entry.get("timestamp")) or self.time
        self.parent = string(entry["parentId"]) if "parentId" in entry else None
        if kind == "message":
            self._message(mapping(entry.get("message")))
        elif kind in ("compaction", "branch_summary"):
            key = f"{kind}:{self.time}"
            if kind == "branch_summary" and self.parent is not None:
                self.branch(key, self.parent)
            self.notice(key, "compaction", string(entry.get("summary")))
        elif kind == "custom_message":
            self._message({**entry, "role": "custom"})
        elif kind == "session_info":
            self.recorder.describe(title=string(entry.get("name")))
        elif kind not in _BOOKKEEPING:
            self.cursor.unknown += 1

    def _message(self, message: dict[str, Any], scope: str = "") -> None:
        role, text = string(message.get("role")), text_of(message.get("content"))
        if role == "toolResult":
            self._result(string(message.get("toolCallId")), text, message)
            return
        key = text_key(f"{scope}{role}:{self.time}:{moment(message.get('timestamp'))}", text)
        if role == "user":
            self._prompt(key, text or "[image]")
        elif role == "assistant":
            self._reply(key, text, message)
        elif role == "bashExecution":
            self.notice(key, "shell", string(message.get("command")), output=string(message.get("output")))
        elif role in ("custom", "hookMessage"):  # from an extension
            self.prompt(key, text, "program")
        else:
            self.cursor.unknown += 1

    def _prompt(self, key: str, text: str) -> None:
        """Nothing marks `pi -p`, but its prompt is there as soon as the session is."""
        if self.state.sender is None:
            self.state.sender = "unmarked" if 0 <= self.time - self.head.started < _TYPING_SECONDS else "person"
        if skill := _SKILL.match(text):
            name, location, body, arguments = skill.groups()
            self.prompt(key, f"/{name} {arguments.strip()}", self.state.sender, "command", name=name)
            self.notice(f"{key}:body", "skill", body, name=name, path=portable(location).rpartition("/")[0])
        else:
            self.prompt(key, text, self.state.sender)

    def _reply(self, key: str, text: str, message: dict[str, Any]) -> None:
        self.reply(key, text)
        first, ending = self.recorder.step(key), message.get("stopReason")
        for block in map(mapping, sequence(message.get("content"))):
            if block.get("type") == "toolCall" and ending not in ("aborted", "error"):  # which are never run
                steps = call_steps(string(block.get("name")), block.get("arguments"))
                call = self.start_call(key, block.get("id"), steps)
                first = first or call
        fresh, written, cached, output = (
            integer(mapping(message.get("usage")).get(name)) for name in ("input", "cacheWrite", "cacheRead", "output")
        )
        self.recorder.usage(key, self.time, string(message.get("model")), (fresh + written, cached, output), first)
        if ending == "aborted":
            self.interrupt(f"{key}:end")
        elif ending == "error":
            self.notice(f"{key}:end", "error", string(message.get("errorMessage")))

    def _result(self, call: str, output: str, message: dict[str, Any]) -> None:
        key = call_key(call)
        if not self.waiting_call(key):
            return
        if exited := _EXITED.search(output, max(0, len(output) - 60)):
            result = Result("error", output[: exited.start()], int(exited[1]))
        elif not message.get("isError"):
            result = Result("ok", output)
        elif output.endswith(("Command aborted", "Operation aborted")) or output.startswith("Skipped due to queued"):
            result = Result("interrupted", output)
        else:
            result = failure(output, _REFUSALS)
        self.finish(key, result)
        if self.thread == self.own:
            self._subagents(key, sequence(mapping(message.get("details")).get("results")))

    def _subagents(self, call: str, runs: list[Any]) -> None:
        """The extension for sub-agents keeps their messages in its result."""
        for position, run in enumerate(map(mapping, runs)):
            if messages := sequence(run.get("messages")):
                name = f"agent:{call}:{self.time}:{position}"
                self.thread = self.recorder.thread(name, "subagent", agent_type=string(run.get("agent")), call=call)
                for count, message in enumerate(messages):
                    self._message(mapping(message), f"{name}:{count}:")
        self.thread = self.own
