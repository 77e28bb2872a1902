"""Qwen Code: records in a tree as Claude Code's, holding parts as Gemini's. A fork copies them with their ids."""

from __future__ import annotations

import functools
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agent_retro.agents.authors import Sender
from agent_retro.agents.gemini.results import result_of
from agent_retro.agents.model import Head, Step
from agent_retro.agents.qwen import AGENT
from agent_retro.agents.reading import NoState, Reading, call_key
from agent_retro.agents.recorder import text_key
from agent_retro.agents.source import integer, loose_json, mapping, moment, sequence, string, text_beside, text_of
from agent_retro.agents.tools import call_steps, option_labels, typed_answers

_SKILL_FOLDER = "Base directory for this skill: "
_ANSWER = re.compile(r"^\*\*[^\n]{0,200}?\*\*: (.*)", re.MULTILINE)
_TOKENS = ("promptTokenCount", "cachedContentTokenCount", "candidatesTokenCount", "thoughtsTokenCount")


def sniff(path: str, records: Sequence[dict[str, Any]]) -> Head | None:
    talk = (record for record in records if record.get("type") in ("user", "assistant") and "sessionId" in record)
    first = next((record for record in talk if "parts" in mapping(record.get("message"))), None)
    if first is None:
        return None
    session, agent = string(first["sessionId"]) or Path(path).stem, string(first.get("agentId"))
    return Head(
        agent=AGENT.name,
        id=f"{session}:{agent}" if agent else session,
        cwd=string(first.get("cwd")),
        started=moment(first.get("timestamp")),
        kind="subagent" if agent else "main",
        parent=session if agent else string(mapping(first.get("forkedFrom")).get("sessionId")),
        anchor="" if agent else text_key(string(first.get("uuid")) or session, string(first.get("timestamp"))),
    )


class Reader(Reading[NoState]):
    def close(self) -> None:
        if self.head.kind == "subagent":
            meta = mapping(loose_json(text_beside(Path(self.source.path).with_suffix(".meta.json"))))
            kind, call = string(meta.get("agentType")), call_key(meta.get("toolUseId"))
            self.recorder.thread(f"agent:{self.head.id}", "subagent", agent_type=kind, call=call)

    def take(self, record: dict[str, Any]) -> None:
        kind, payload = record.get("type"), mapping(record.get("systemPayload"))
        self.time, self.cwd = moment(record.get("timestamp")) or self.time, string(record.get("cwd")) or self.cwd
        key = text_key(string(record.get("uuid")) or f"line:{self.cursor.line}", str(kind))
        parts = list(map(mapping, sequence(mapping(record.get("message")).get("parts"))))
        text = text_of([part for part in parts if not part.get("thought")])
        if kind == "user":
            self._prompt(key, string(payload.get("displayText")) or text, record)
        elif kind == "assistant":
            self._reply(key, text, parts, record)
        elif kind == "tool_result":
            for part in parts:
                self._result(mapping(part.get("functionResponse")), mapping(record.get("toolCallResult")))
        elif kind == "system":
            self._system(key, record, payload)
        else:
            self.cursor.unknown += 1

    def _prompt(self, key: str, text: str, record: dict[str, Any]) -> None:
        subtype = record.get("subtype")
        self.recorder.describe(branch=string(record.get("gitBranch")), version=string(record.get("version")))
        typed = record.get("provenance", "real_user") == "real_user" and subtype not in ("cron", "notification")
        self.parent = string(record.get("parentUuid")) or ("" if self.cursor.line == 1 else None)
        words = text.partition("--- Content from referenced files ---")[0]
        tag = "queued" if subtype == "mid_turn_user_message" else "typed"
        self.prompt(key, words, self._sender if typed else "program", tag)

    @functools.cached_property
    def _sender(self) -> Sender:
        """`-p` says `real_user` too, but only what is typed at the terminal is logged. A copy has no log to ask."""
        home = Path(self.source.path).parent.parent.parent.parent
        if not ((home / "settings.json").is_file() or (home / "tmp").is_dir()):
            return "person"
        folders = (self.head.cwd, self.head.cwd.lower())  # the second for Windows
        logs = (home / "tmp" / hashlib.sha256(folder.encode()).hexdigest() / "logs.json" for folder in folders)
        return "person" if any(self.head.id in text_beside(log) for log in logs) else "unmarked"

    def _reply(self, key: str, text: str, parts: list[dict[str, Any]], record: dict[str, Any]) -> None:
        self.reply(key, text)
        first = self.recorder.step(key)
        for call in filter(None, (mapping(part.get("functionCall")) for part in parts)):
            steps = call_steps(string(call.get("name")), call.get("args"))
            if steps[0].action == "ask":
                steps[0].output = "\n".join(option_labels(mapping(call.get("args"))))  # until the answer comes
            started = self.start_call(key, call.get("id"), steps)
            first = first or started
        if usage := mapping(record.get("usageMetadata")):
            given, cached, said, thought = (integer(usage.get(name)) for name in _TOKENS)
            # Some providers count the thoughts within the reply, and some beside it.
            output = said + thought if integer(usage.get("totalTokenCount")) >= given + said + thought else said
            model = string(record.get("model"))
            self.recorder.usage(key, self.time, model, (max(0, given - cached), cached, output), first)

    def _result(self, answer: dict[str, Any], ending: dict[str, Any]) -> None:
        key = call_key(string(answer.get("id")) or string(ending.get("callId")))
        if not answer or not (call := self.waiting_call(key)):
            return
        result, labels = result_of(call, mapping(answer.get("response")), ending.get("status")), call.output.split("\n")
        self.finish(key, result)
        key = f"{key}:{self.time}"
        if result.status == "interrupted":
            self.interrupt(f"{key}:end")
        elif call.action == "skill" and result.output.startswith(_SKILL_FOLDER):
            folder, _, body = result.output.removeprefix(_SKILL_FOLDER).partition("\n")
            self.notice(f"{key}:body", "skill", body.partition("\n\n")[2] or body, name=call.name, path=folder)
        elif call.action == "ask" and (typed := typed_answers(_ANSWER.findall(result.output), labels)):
            self.add(f"{key}:answer", Step("person", "\n".join(typed), tag="answer"))

    def _system(self, key: str, record: dict[str, Any], payload: dict[str, Any]) -> None:
        subtype = record.get("subtype")
        if subtype == "rewind":
            self.branch(key, string(record.get("parentUuid")))
            self.notice(key, "command", "/rewind", name="rewind")
        elif subtype == "custom_title":
            self.recorder.describe(title=string(payload.get("customTitle")))
        elif subtype == "chat_compression":
            self.notice(key, "compaction", "")
        elif subtype == "slash_command" and (typed := string(payload.get("rawCommand"))):
            if payload.get("phase") == "invocation":
                self.notice(key, "command", typed, name=typed[1:].partition(" ")[0])
        elif subtype == "turn_result" and payload.get("state") == "cancelled":
            last = self.recorder.last(self.own)
            if last and last.kind != "interrupt":  # as it is after a cancelled call
                self.interrupt(key)
