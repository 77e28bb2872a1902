"""Gemini CLI: a session as one JSON document, or in later versions as JSON lines.

Both hold the same messages. In lines, a message is written again whenever one of its calls gets further.
"""

from __future__ import annotations

import functools
import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from agent_retro.agents.authors import Sender
from agent_retro.agents.documents import document_messages
from agent_retro.agents.folders import fitting_folder
from agent_retro.agents.gemini import AGENT
from agent_retro.agents.gemini.results import result_of
from agent_retro.agents.markup import between, is_wrapped
from agent_retro.agents.model import Head, Step
from agent_retro.agents.reading import NoState, Reading
from agent_retro.agents.source import (
    Source,
    integer,
    loose_json,
    mapping,
    moment,
    sequence,
    string,
    text_beside,
    text_of,
)
from agent_retro.agents.tools import call_step, option_labels, typed_answers
from agent_retro.agents.wrappers import without_asides

_OPENING_KEYS = "sessionId|projectHash|startTime|lastUpdated|messages|kind|summary|directories"
_DOCUMENT = re.compile(rf'\s*(?:(?:```|//).*\n\s*)?\{{[ \t]*\n\s*"(?:{_OPENING_KEYS})"\s*:')
_FIELD = re.compile(r'"(sessionId|projectHash|startTime)"\s*:\s*"([^"]{0,200})"')
_NEXT_MESSAGE = re.compile(r'\{\s*"id"\s*:\s*"[^"]{0,99}",\s*"timestamp"')
_OWN_COMMAND = "I ran the following shell command:\n```sh\n"
_CLIENT_TEXT = (
    "<state_snapshot>",
    "System: ",
    "[System",
    "This is the Gemini CLI",
    "Here is the user's editor context",
)
_PARTS = ("text", "functionCall", "functionResponse", "inlineData", "fileData")
_HINTS = ("User steering update:", "User hints:")


def sniff(path: str, records: Sequence[dict[str, Any]]) -> Head | None:
    meta = next((record for record in records if "projectHash" in record and "sessionId" in record), None)
    if meta is None and any(record.get("type") == "gemini" for record in records):
        meta = {"startTime": records[0].get("timestamp")}  # its first line is damaged
    if meta is None and _DOCUMENT.match(Source(path).opening()):
        fields = dict(reversed(_FIELD.findall(Source(path).text())))
        meta = fields if "projectHash" in fields else None
    if meta is None:
        return None
    folder = Path(path).parent
    nested = meta.get("kind") == "subagent" and folder.parent.name == "chats"
    return Head(
        agent=AGENT.name,
        id=string(meta.get("sessionId")) or Path(path).stem,
        cwd=_project(path, folder.parent if nested else folder, string(meta.get("projectHash"))),
        started=moment(meta.get("startTime")),
        kind="subagent" if nested else "main",
        parent=folder.name if nested else "",
    )


def _project(path: str, chats: Path, digest: str) -> str:
    """A session holds only a hash of its folder. Without the client's note, each likely folder is held against it."""
    if noted := text_beside(chats.parent / ".project_root").strip():
        return noted
    known = mapping(mapping(loose_json(text_beside(chats.parent.parent.parent / "projects.json"))).get("projects"))
    return fitting_folder(path, known, lambda name: hashlib.sha256(name.encode(errors="replace")).hexdigest() == digest)


class Reader(Reading[NoState]):
    def records(self) -> Iterable[dict[str, Any]]:
        if _DOCUMENT.match(self.source.opening()):
            return document_messages(self.source.text(), self.cursor, _NEXT_MESSAGE)
        return super().records()

    def take(self, record: dict[str, Any]) -> None:
        if "$rewindTo" in record:
            self._rewind(string(record["$rewindTo"]))
        elif "$set" in record or "sessionId" in record:
            fields = mapping(record.get("$set")) or record
            if self.head.kind == "main":
                self.recorder.describe(title=string(fields.get("summary")))
            for message in sequence(fields.get("messages")):
                self._message(mapping(message))
        elif "$patch" not in record:  # which shortens old results for the model
            self._message(record)

    def _rewind(self, target: str) -> None:
        """The client also takes back its own reply after a refusal, and a prompt that the API did not answer."""
        step, key = self.recorder.step(target), f"rewind:{target}"
        if step and (step.kind == "person" or step.doubt) and not self.recorder.step(key):
            self.recorder.absorb(key, step)
            since = self.recorder.latest(step.thread, self.recorder.next_number(step.thread) - step.number - 1)
            if any(later.kind != "notice" for later in since):
                self.recorder.abandon(step.number)

    def _message(self, message: dict[str, Any]) -> None:
        kind, key = message.get("type"), string(message.get("id")) or f"line:{self.cursor.line}"
        self.time = moment(message.get("timestamp")) or self.time
        text = text_of(message.get("displayContent") or message.get("content")).strip()
        if kind not in ("user", "gemini", "info", "warning", "error") or not _is_content(message.get("content")):
            self.cursor.unknown += 1
        elif kind == "user":
            self._prompt(key, text)
        elif kind == "gemini":
            self._reply(key, text, message)
        elif kind == "error":
            self.add(key, Step("notice", text, tag="error"))
        elif text == "Request cancelled.":
            self.interrupt(key)

    def _prompt(self, key: str, text: str) -> None:
        text = without_asides(text.partition("--- Content from referenced files ---")[0])
        if text.startswith(_OWN_COMMAND):
            command, _, output = text.removeprefix(_OWN_COMMAND).partition("\n```")
            self.add(key, Step("notice", command, tag="shell", output=output.partition("```")[2].strip("`\n")))
        elif text.startswith(_HINTS):
            self.add(key, Step("person", between(text, "user_input"), tag="queued"))
        elif text and not is_wrapped(text) and not text.startswith(_CLIENT_TEXT):
            self.prompt(key, text, self._sender(text))

    def _sender(self, prompt: str) -> Sender:
        """The client logs what is typed at its terminal, beside the sessions. Editors and `-p` leave no such line."""
        typed = self._typed
        logged = typed is None or self.head.id in typed or json.dumps(prompt, ensure_ascii=False) in typed
        return "person" if logged else "unmarked"

    @functools.cached_property
    def _typed(self) -> str | None:
        folder = Path(self.source.path).parent.parent
        typed = text_beside(log := folder / "logs.json")
        return typed if (folder / ".project_root").is_file() and (typed or not log.exists()) else None

    def _reply(self, key: str, text: str, message: dict[str, Any]) -> None:
        self.reply(key, text)
        first = self.recorder.step(key)
        for position, call in enumerate(map(mapping, sequence(message.get("toolCalls")))):
            name = f"{key}:{string(call.get('id')) or position}"
            asked = call_step(string(call.get("name")), mapping(call.get("args")))
            if asked.action == "agent":
                asked.name = asked.name or asked.tool
            self.add(name, asked)
            step = self.recorder.step(name)
            first = first or step
            if step and step.status == "pending" and call.get("status") in ("success", "error", "cancelled"):
                self._result(name, step, call)
        if tokens := mapping(message.get("tokens")):
            given, cached, said, thought = (integer(tokens.get(n)) for n in ("input", "cached", "output", "thoughts"))
            counts = (max(0, given - cached), cached, said + thought)
            self.recorder.usage(key, self.time, string(message.get("model")), counts, first)

    def _result(self, key: str, step: Step, call: dict[str, Any]) -> None:
        responses = (mapping(mapping(part).get("functionResponse")) for part in sequence(call.get("result")))
        response = next((mapping(found.get("response")) for found in responses if found), {})
        result = result_of(step, response, call["status"])
        self.finish(key, result, moment(call.get("timestamp")))
        if child := string(call.get("agentId")):
            self.recorder.thread(f"agent:{child}", "subagent", call=key)
        elif step.action == "skill" and (body := between(result.output, "instructions")):
            self.notice(f"{key}:body", "skill", body, name=step.name)
        elif step.action == "ask":
            answers = list(mapping(mapping(loose_json(result.output)).get("answers")).values())
            if typed := typed_answers(answers, ["Yes", "No", *option_labels(mapping(call.get("args")))]):
                self.add(f"{key}:answer", Step("person", "\n".join(typed), tag="answer"))


def _is_content(content: object) -> bool:
    """Text, or parts of a known kind."""
    parts = [content] if isinstance(content, dict) else sequence(content)
    known = (isinstance(part, str) or any(mapping(part).get(kind) is not None for kind in _PARTS) for part in parts)
    return isinstance(content, str) or content == [] or any(known)
