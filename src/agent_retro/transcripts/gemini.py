"""Gemini CLI: a session as one JSON document, or in later versions as JSON lines.

Both hold the same messages. In lines, a message is written again whenever one of its calls gets further.
"""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.text import read_text
from agent_retro.transcripts.markup import between, is_wrapped, without
from agent_retro.transcripts.model import Action, Head, Refuser, Status, Step
from agent_retro.transcripts.recorder import Recorder
from agent_retro.transcripts.source import (
    ANY_RECORD,
    Source,
    first_string,
    integer,
    loose_json,
    mapping,
    moment,
    sequence,
    string,
    text_of,
)

AGENT = "gemini"

_OPENING_KEYS = "sessionId|projectHash|startTime|lastUpdated|messages|kind|summary|directories"
_DOCUMENT = re.compile(rf'\s*(?:(?:```|//).*\n\s*)?\{{[ \t]*\n\s*"(?:{_OPENING_KEYS})"\s*:')
_FIELD = re.compile(r'"(sessionId|projectHash|startTime)"\s*:\s*"([^"]{0,200})"')
_MESSAGES = re.compile(r'"messages"\s*:\s*\[\s*')
_NEXT_MESSAGE = re.compile(r'\{\s*"id"\s*:\s*"[^"]{0,99}",\s*"timestamp"')
_COMMA = re.compile(r"[\s,]*")
_MAX_REPAIRS = 20
_SEARCHED_BYTES = 1 << 20
_ABSOLUTE_PATH = re.compile(r"""(?<![\w./])(?:[A-Za-z]:\\|/)[^\s"'`:*<>|]{1,300}""")
_ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("read_file", "read_many_files"), "read"),
    **dict.fromkeys(("glob", "grep_search", "search_file_content", "list_directory"), "search"),
    **dict.fromkeys(("web_fetch", "google_web_search"), "fetch"),
    **dict.fromkeys(("invoke_agent", "delegate_to_agent", "codebase_investigator", "generalist"), "agent"),
    "run_shell_command": "shell",
    "replace": "edit",
    "write_file": "write",
    "activate_skill": "skill",
    "ask_user": "ask",
    "exit_plan_mode": "plan",
}
_REFUSALS: list[tuple[re.Pattern[str], Refuser]] = [
    (re.compile(r"\[Operation Cancelled\] Reason: User (?:denied|did not allow)"), "person"),
    (re.compile(r"Tool execution blocked: |Agent execution stopped by hook"), "hook"),
    (re.compile(r"Tool execution (?:for \S+ )?denied by policy"), "rule"),
    (re.compile(r"Tool execution for .{1,99} requires user confirmation"), "nobody"),
]
_SHELL_FIELD = re.compile(r"(Error|Exit Code|Signal|Background PIDs|Process Group PGID): (.*)")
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


def roots() -> list[Path]:
    return [Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()).expanduser() / ".gemini" / "tmp"]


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
        agent=AGENT,
        id=string(meta.get("sessionId")) or Path(path).stem,
        cwd=_project(path, folder.parent if nested else folder, string(meta.get("projectHash"))),
        started=moment(meta.get("startTime")),
        kind="subagent" if nested else "main",
        parent=folder.name if nested else "",
    )


def _project(path: str, chats: Path, digest: str) -> str:
    """A session holds only a hash of its folder. Without the client's note, each likely folder is held against it."""
    if noted := _text_or_nothing(chats.parent / ".project_root").strip():
        return noted
    known = mapping(mapping(loose_json(_text_or_nothing(chats.parent.parent.parent / "projects.json"))).get("projects"))
    mentioned = _ABSOLUTE_PATH.findall(Source(path).opening(_SEARCHED_BYTES).replace("\\\\", "\\"))
    for candidate in dict.fromkeys([*known, os.getcwd(), *mentioned]):
        for end in re.finditer(r"[/\\]|\Z", candidate):
            if hashlib.sha256(candidate[: end.start()].encode(errors="replace")).hexdigest() == digest:
                return candidate[: end.start()]
    return ""


def _text_or_nothing(path: Path) -> str:
    with contextlib.suppress(RetroError):
        return read_text(path)
    return ""


def read(source: Source, head: Head, recorder: Recorder) -> None:
    reading = _Reading(source, head, recorder)
    if _DOCUMENT.match(source.opening()):
        count = 0
        for count, message in enumerate(_document_messages(source), 1):  # noqa: B007
            reading.take(message)
        source.cursor.line = count  # what the share of unknown records is taken of
    else:
        for record in source.records(ANY_RECORD):
            reading.take(record)


def _document_messages(source: Source) -> Iterator[dict[str, Any]]:
    """One at a time, so that each has its line, and a damaged or half-written document gives what it can."""
    text, cursor = source.text(), source.cursor
    start = _MESSAGES.search(text)
    cursor.bad_lines += start is None
    cursor.line, counted = 1, 0
    while start and not text.startswith("]", position := start.end()) and cursor.bad_lines < _MAX_REPAIRS:
        try:
            end = json.JSONDecoder(strict=False).raw_decode(text, position)[1]
        except (ValueError, RecursionError):
            cursor.bad_lines += 1
            following = _NEXT_MESSAGE.search(text, position + 1)
            start = following and _COMMA.match(text, following.start())
            continue
        cursor.line, counted = cursor.line + text.count("\n", counted, position), position
        yield mapping(loose_json(text[position:end]))
        start = _COMMA.match(text, end)


class _Reading:
    def __init__(self, source: Source, head: Head, recorder: Recorder) -> None:
        self.source, self.cursor, self.head, self.recorder = source, source.cursor, head, recorder
        main = head.kind == "main"
        self.thread = recorder.main_thread(head.id) if main else recorder.thread(f"agent:{head.id}", "subagent")
        self.time = head.started

    def take(self, record: dict[str, Any]) -> None:
        if "$rewindTo" in record:
            # The client also rewinds its own reply after a refusal, which abandons nothing that the person asked.
            step = self.recorder.step(string(record["$rewindTo"]))
            if step and step.kind == "person" and not self.recorder.step(key := f"rewind:{step.number}"):
                self.recorder.absorb(key, step)
                self.recorder.abandon(step.number)
        elif "$set" in record or "sessionId" in record:
            fields = mapping(record.get("$set")) or record
            if self.head.kind == "main":
                self.recorder.describe(title=string(fields.get("summary")))
            for message in sequence(fields.get("messages")):
                self._message(mapping(message))
        elif "$patch" not in record:  # which shortens old results for the model
            self._message(record)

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
            self._add(key, Step("notice", text, tag="error"))
        elif text == "Request cancelled.":
            last = self.recorder.last(self.thread)
            if last and last.refused_by == "person":
                self.recorder.absorb(key, last)
            self._add(key, Step("interrupt", "Turn interrupted"))

    def _prompt(self, key: str, text: str) -> None:
        text = without(text.partition("--- Content from referenced files ---")[0], ("hook_context",))
        if text.startswith(_OWN_COMMAND):
            command, _, output = text.removeprefix(_OWN_COMMAND).partition("\n```")
            self._add(key, Step("notice", command, tag="shell", output=output.partition("```")[2].strip("`\n")))
        elif text.startswith(_HINTS):
            self._add(key, Step("person", between(text, "user_input"), tag="queued"))
        elif not text or is_wrapped(text) or text.startswith(_CLIENT_TEXT):
            return
        elif self.head.kind != "main" or self._is_headless(text):
            self._add(key, Step("program", text))
        else:
            self._add(key, Step("person", text, tag="typed"))

    def _is_headless(self, prompt: str) -> bool:
        """The client logs what is typed at its terminal, beside the sessions. A headless run has one prompt."""
        folder = Path(self.source.path).parent.parent
        if self.recorder.last(self.thread) or not (folder / ".project_root").is_file():
            return False
        log = folder / "logs.json"
        typed = _text_or_nothing(log)
        if not typed and log.exists():
            return False
        return self.head.id not in typed and json.dumps(prompt, ensure_ascii=False) not in typed

    def _reply(self, key: str, text: str, message: dict[str, Any]) -> None:
        if text:
            self._add(key, Step("agent", text))
        first = self.recorder.step(key)
        for position, call in enumerate(map(mapping, sequence(message.get("toolCalls")))):
            name = f"{key}:{string(call.get('id')) or position}"
            self._add(name, _call_step(string(call.get("name")), mapping(call.get("args"))))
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
        response = next((mapping(one.get("response")) for one in responses if one), {})
        output = string(response.get("error")) or string(response.get("output"))
        output = output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
        refuser: Refuser = next(
            (who for pattern, who in _REFUSALS if pattern.match(output) and "error" in response), ""
        )
        code = None
        if step.action == "shell":
            output, code = _shell_result(output)
        status: Status = "error" if code or call["status"] == "error" else "ok"
        if refuser or call["status"] == "cancelled":
            status = "refused" if refuser else "interrupted"
        self.recorder.finish(step, status, output, at=moment(call.get("timestamp")), exit_code=code, refused_by=refuser)
        if child := string(call.get("agentId")):
            self.recorder.thread(f"agent:{child}", "subagent", call=key)
        elif step.action == "skill" and (body := between(output, "instructions")):
            self._add(f"{key}:body", Step("notice", body, tag="skill", name=step.name))
        elif step.action == "ask" and (typed := _typed_answers(mapping(call.get("args")), output)):
            self._add(f"{key}:answer", Step("person", typed, tag="answer"))

    def _add(self, key: str, step: Step) -> None:
        step.line, step.time, step.cwd = self.cursor.line, self.time, step.cwd or self.head.cwd
        self.recorder.add(self.thread, key, step)


def _is_content(content: object) -> bool:
    """Text, or parts of a known kind."""
    parts = [content] if isinstance(content, dict) else sequence(content)
    known = (isinstance(part, str) or any(mapping(part).get(kind) is not None for kind in _PARTS) for part in parts)
    return isinstance(content, str) or content == [] or any(known)


def _call_step(tool: str, given: dict[str, Any]) -> Step:
    field = partial(first_string, given)
    step = Step("call", tool=tool, action=_ACTIONS.get(tool, "other"))
    if step.action == "shell":
        step.text, step.cwd = field("command"), field("dir_path", "directory")
    elif step.action == "agent":
        step.text, step.name = field("prompt", "objective", "request"), field("agent_name") or tool
    elif step.action == "skill":
        step.name = field("name")
    elif step.action == "ask":
        step.text = "\n".join(string(mapping(asked).get("question")) for asked in sequence(given.get("questions")))
    elif step.action != "other":
        step.text, step.path = (
            field("pattern", "query", "prompt"),
            field("file_path", "absolute_path", "dir_path", "path"),
        )
        step.added, step.removed = field("new_string", "content"), field("old_string")
    elif given:
        step.text = msgspec.json.encode(given).decode()
    return step


def _shell_result(output: str) -> tuple[str, int | None]:
    """The output without the client's fields around it, and the exit code, which is left out when it is 0."""
    if not output.startswith(("Output: ", "Command: ")):
        return output, None
    lines = output.partition("Output: ")[2].split("\n")
    closing = list(itertools.takewhile(bool, map(_SHELL_FIELD.fullmatch, reversed(lines[1:][-5:]))))
    fields = {match[1]: match[2] for match in closing if match}
    error = [f"Error: {fields['Error']}"] if fields.get("Error", "(none)") != "(none)" else []
    code = fields.get("Exit Code", "0")
    text = "\n".join(lines[: len(lines) - len(closing)] + error)
    return "" if text == "(empty)" else text, int(code) if re.fullmatch(r"-?[0-9]{1,10}", code) else None


def _typed_answers(given: dict[str, Any], output: str) -> str:
    """Those that were not picked from the options."""
    options = (sequence(mapping(asked).get("options")) for asked in sequence(given.get("questions")))
    labels = {"Yes", "No", *(string(mapping(option).get("label")) for option in itertools.chain(*options))}
    answers = map(string, mapping(mapping(loose_json(output)).get("answers")).values())
    return "\n".join(
        answer for answer in answers if not labels.issuperset([answer] if answer in labels else answer.split(", "))
    )
