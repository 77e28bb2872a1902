"""OpenCode: messages with parts, from its database or from what `opencode export` writes.

A fork copies messages under new ids, so they are known by their position and time.
"""

from __future__ import annotations

import contextlib
import functools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from agent_retro.agents.authors import Sender
from agent_retro.agents.documents import document_messages, object_at
from agent_retro.agents.model import Head, Step
from agent_retro.agents.opencode import AGENT, database
from agent_retro.agents.reading import NoState, Reading
from agent_retro.agents.recorder import Result, text_key
from agent_retro.agents.source import Source, in_database, integer, mapping, moment, sequence, string, text_of
from agent_retro.agents.tools import Refusals, call_steps, failure, option_labels, typed_answers

Fields = dict[str, Any]
Message = tuple[Fields, Callable[[], Iterable[Fields]]]
"""Its parts are fetched only if they are needed."""

_EXPORT = re.compile(r'\s*(?:(?:Exporting session|```|//).*\n\s*)?\{\s*"(?:info|messages)"\s*:')
_INFO = re.compile(r'"info"\s*:\s*(?=\{)')
_NEXT_MESSAGE = re.compile(r'\{\s*"info"\s*:')
_OWN_COMMAND = "The following tool was executed by the user"
_FEEDBACK = "with the following feedback: "
_REFUSALS: Refusals = {
    "person": re.compile(r"(?:Error: )?The user (?:rejected permission|dismissed this question)"),
    "rule": re.compile(r"(?:Error: )?The user has specified a rule"),
}
_BOOKKEEPING = ("step-start", "step-finish", "reasoning", "snapshot", "patch", "file", "agent", "retry", "compaction")


def sniff(path: str, records: Sequence[Fields]) -> Head | None:
    if not in_database(path) and not _EXPORT.match(Source(path).opening()):
        return None
    with _session(Source(path)) as (info, messages):
        first, parts = next(messages, ({}, list))
        words = text_of(list(parts()))
    if not string(info.get("id")) or "directory" not in info:
        return None
    parent = string(info.get("parentID"))
    return Head(
        agent=AGENT.name,
        id=info["id"],
        cwd=string(info["directory"]),
        started=_created(info),
        kind="subagent" if parent else "main",
        parent=parent,
        anchor=text_key(f"opencode:{_created(first)}", words) if words and not parent else "",
    )


@contextlib.contextmanager
def _session(source: Source) -> Iterator[tuple[Fields, Iterator[Message]]]:
    if in_database(source.path):
        file, session = os.path.split(source.path)
        with database.opened(file) as connection:

            def stored() -> Iterator[Message]:
                for source.cursor.line, message in enumerate(database.messages(connection, session), 1):
                    yield message, functools.partial(database.parts, connection, message["id"])

            yield database.session_info(connection, session), stored()
    else:
        text = source.text()
        infos = (object_at(text, found.end())[0] for found in _INFO.finditer(text))
        messages = document_messages(text, source.cursor, _NEXT_MESSAGE)
        yield next((info for info in infos if "directory" in info), {}), map(_exported, messages)


def _exported(message: Fields) -> Message:
    return mapping(message.get("info")), lambda: map(mapping, sequence(message.get("parts")))


def _created(fields: Fields) -> float:
    return moment(mapping(fields.get("time")).get("created"))


class Reader(Reading[NoState]):
    CUTS_REWOUND_TURNS = True
    sender: Sender = "person"
    own_command = False

    def records(self) -> Iterator[tuple[int, Message]]:
        self.cursor.bad_lines = self.cursor.unknown = 0
        with _session(self.source) as (info, messages):
            if self.head.id == self.recorder.session.id:
                self.recorder.describe(title=string(info.get("title")), version=string(info.get("version")))
            # `opencode run` has nobody to ask. The rule stays when a person takes its session over.
            rules = map(mapping, sequence(info.get("permission")))
            if any((rule.get("permission"), rule.get("action")) == ("question", "deny") for rule in rules):
                self.sender = "unmarked"
            yield from enumerate(messages)
        self.source.at_end = True

    def take(self, record: tuple[int, Message]) -> None:
        position, (message, parts) = record
        self.time = _created(message) or self.time
        key = f"{'' if self.head.kind == 'main' else self.head.id}:{position}:{self.time}"
        if message.get("role") == "user":
            self._prompt(key, list(parts()))
        elif message.get("role") != "assistant":
            self.cursor.bad_lines += 1
        elif not self.meet(f"{key}:done"):
            self._reply(key, message, parts())

    def _prompt(self, key: str, parts: list[Fields]) -> None:
        self.cursor.bad_lines += parts.count({})
        self.own_command = any(part.get("text") == _OWN_COMMAND for part in parts)
        typed = (part for part in parts if part.get("type") == "text")
        if text := text_of([part for part in typed if not (part.get("synthetic") or part.get("ignored"))]):
            self.prompt(key, text, self.sender)

    def _reply(self, key: str, message: Fields, parts: Iterable[Fields]) -> None:
        self.cwd = string(mapping(message.get("path")).get("cwd")) or self.cwd
        started, done, first = self.time, "completed" in mapping(message.get("time")), None
        for position, part in enumerate(parts):
            kind, name, state = part.get("type"), f"{key}:{position}", mapping(part.get("state"))
            times = mapping((state or part).get("time"))
            if not done and (state.get("status") == "pending" or (kind == "text" and times and "end" not in times)):
                return  # the model is still writing it
            self.time = moment(times.get("start")) or self.time
            if kind == "text" and message.get("summary") is True:
                self.notice(name, "compaction", string(part.get("text")))
            elif kind == "text":
                self.reply(name, string(part.get("text")))
            elif kind == "tool":
                self._call(name, string(part.get("tool")), state, moment(times.get("end")))
            elif not part:
                self.cursor.bad_lines += 1
            elif kind not in _BOOKKEEPING:
                self.cursor.unknown += 1
            first = first or self.recorder.step(name)
        tokens, error = mapping(message.get("tokens")), mapping(message.get("error"))
        fresh, said, thought = (integer(tokens.get(name)) for name in ("input", "output", "reasoning"))
        cached, written = (integer(mapping(tokens.get("cache")).get(name)) for name in ("read", "write"))
        if fresh or said:
            counts = (fresh + written, cached, said + thought)
            self.recorder.usage(key, started, string(message.get("modelID")), counts, first)
        if error.get("name") == "MessageAbortedError":
            self.interrupt(f"{key}:end")
        elif error:
            self.notice(f"{key}:end", "error", string(mapping(error.get("data")).get("message")))
        if done and first and (last := self.recorder.last(first.thread)):
            self.recorder.absorb(f"{key}:done", last)

    def _call(self, key: str, tool: str, state: Fields, ended: float) -> None:
        given, metadata = mapping(state.get("input")), mapping(state.get("metadata"))
        output = string(state.get("error")) or string(state.get("output"))
        if self.own_command:
            self.notice(key, "shell", string(given.get("command")), output=output)
            return
        self.call(key, call_steps(tool, given))
        if child := string(metadata.get("sessionId")):
            self.recorder.thread(f"agent:{child}", "subagent", call=key)
        if state.get("status") not in ("completed", "error") or not (call := self.waiting_call(key)):
            return
        code = metadata.get("exit") if type(metadata.get("exit")) is int else None
        result = (
            failure(output, _REFUSALS)
            if state["status"] == "error"
            else Result("error" if code else "ok", output, code)
        )
        if output == "Tool execution aborted" or (code is None and "User aborted the command" in output[-200:]):
            result.status = "interrupted"
        elif code is None and "terminated command after exceeding timeout" in output[-500:]:
            result.status = "error"
        elif result.refused_by == "person" and self.sender != "person" and _FEEDBACK not in output:
            result.refused_by = "nobody"
        self.finish(key, result, ended)
        if result.refused_by == "person" and (reason := output.partition(_FEEDBACK)[2]):
            self.add(f"{key}:said", Step("person", reason, tag="refusal"))
        elif call.action == "skill" and result.status == "ok":
            self.notice(f"{key}:body", "skill", output, name=call.name, path=string(metadata.get("dir")))
        elif call.action == "ask":
            answers = [answer for picked in sequence(metadata.get("answers")) for answer in sequence(picked)]
            if typed := typed_answers(answers, option_labels(given)):
                self.add(f"{key}:said", Step("person", "\n".join(typed), tag="answer"))
