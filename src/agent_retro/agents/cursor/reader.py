"""Cursor: roles and blocks, with no ids, results or tokens. Later versions put the minute into each prompt.

A step is known by all that came before it, so a copied chat adds only what is new, and an edited prompt is a rewind.
"""

from __future__ import annotations

import contextlib
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from agent_retro.agents.cursor import AGENT
from agent_retro.agents.folders import fitting_folder
from agent_retro.agents.markup import between
from agent_retro.agents.model import Head, Step
from agent_retro.agents.reading import Reading
from agent_retro.agents.recorder import text_key
from agent_retro.agents.source import loose_json, mapping, moment, sequence, string, text_beside, text_of
from agent_retro.agents.tools import call_steps
from agent_retro.agents.wrappers import own_words
from agent_retro.base.paths import portable

_TIME = re.compile(r"<timestamp>\w+, (\w{3} \d+, \d{4}, \d+:\d\d\s[AP]M) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)")
_SKILL = re.compile(r"^Skill Name: (.+)\nPath: (.+)\n.*\n", re.MULTILINE)
_PLAN = "Implement the plan as specified, it is attached for your reference."
_DISTINCTIVE_LENGTH = 400
"""No model gives a reply of this length twice, so chats that open with the same one are copies."""


class State(msgspec.Struct):
    checksum: int = 0
    time: float = 0.0


def sniff(path: str, records: Sequence[dict[str, Any]]) -> Head | None:
    talk = [record for record in records if _is_message(record)]
    if not talk:
        return None
    file = Path(path)
    nested = file.parent.name == "subagents"
    opening = msgspec.json.encode([record["message"] for record in talk[:2]]).decode()
    distinctive = len(talk) > 1 and len(msgspec.json.encode(talk[1])) >= _DISTINCTIVE_LENGTH and not nested
    return Head(
        agent=AGENT.name,
        id=file.name.partition(".")[0],
        cwd=_workspace(file),
        started=_sent_at(text_of(talk[0]["message"]["content"])) or moment(file.stat().st_mtime),
        kind="subagent" if nested else "main",
        parent=file.parent.parent.name if nested else "",
        anchor=text_key(f"cursor:{len(opening)}", opening) if distinctive else "",
    )


def _is_message(record: dict[str, Any]) -> bool:
    spoken = record.get("role") in ("user", "assistant") and "content" in mapping(record.get("message"))
    return spoken and "type" not in record


def _workspace(file: Path) -> str:
    """The name of the project's folder is lossy, so it is only held against paths that are known."""
    folder = next((parent.parent for parent in file.parents if parent.name == "agent-transcripts"), None)
    if folder is None:
        return ""
    if noted := string(mapping(loose_json(text_beside(folder / ".workspace-trusted"))).get("workspacePath")):
        return noted
    name = _slug(folder.name)
    drive = f"{name[0].upper()}:\\" if os.name == "nt" else "/"
    return fitting_folder(str(file), _existing(drive, name), lambda path: _slug(path) == name)


def _existing(folder: str, name: str) -> Iterator[str]:
    """The folders below this one that Cursor would give this name."""
    with contextlib.suppress(OSError):
        for entry in os.listdir(folder):
            path = os.path.join(folder, entry)
            if _slug(path) == name:
                yield path
            elif _slug(entry) and name.startswith(f"{_slug(path)}-"):
                yield from _existing(path, name)


def _slug(path: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", path.lower()).strip("-")


def _sent_at(prompt: str) -> float:
    if found := _TIME.search(prompt):
        local, sign, hours, minutes = found.groups()
        ahead = (int(hours or 0) * 60 + int(minutes or 0)) * (-60 if sign == "-" else 60)
        with contextlib.suppress(ValueError):
            return moment(datetime.strptime(local, "%b %d, %Y, %I:%M %p").replace(tzinfo=UTC).timestamp() - ahead)
    return 0.0


class Reader(Reading[State]):
    STATE = State
    CUTS_REWOUND_TURNS = True

    def close(self) -> None:
        if not self.state.time:  # the file's own time is all there is
            session, changed = self.recorder.session, moment(os.stat(self.source.path).st_mtime)
            session.started, session.ended = session.started or changed, max(session.ended, changed)

    def take(self, record: dict[str, Any]) -> None:
        self.time = self.state.time
        if _is_message(record):
            content = record["message"]["content"]
            if record["role"] == "user":
                self._prompt(text_of(content))
            else:
                self._reply(content)
        elif record.get("type") != "turn_ended":
            self.cursor.unknown += 1
        elif record.get("status") == "aborted" or "abort" in string(record.get("error")).lower():
            self.interrupt(f"{self._key('')}:end")
        elif record.get("status") == "error":
            self.notice(f"{self._key('')}:end", "error", string(record.get("error")))

    def _prompt(self, text: str) -> None:
        self.time = self.state.time = _sent_at(text) or self.time
        words = own_words(text)
        key = self._key(words or text)
        _, *skills = _SKILL.split(between(text, "manually_attached_skills"))
        if "<system_notification>" in text:  # whose query is the client's too
            self.notice(key, "task", between(text, "system_notification"))
        elif _PLAN in words:
            self.notice(key, "plan", words)
        elif skills and words.startswith(f"/{skills[0]}"):
            self.prompt(key, words, "person", "command", name=skills[0])
        elif self.prompt(key, words, "person") and self.head.kind == "subagent":
            calls = (step for step in self.recorder.conversation() if step.action == "agent")
            task = self.recorder.redact(words)[:200]
            self._tie(next((call for call in calls if task in call.text), None))
        for name, path, body in zip(skills[::3], skills[1::3], skills[2::3], strict=True):
            self.notice(f"{key}:{name}", "skill", body.strip(), name=name, path=portable(path).rpartition("/")[0])

    def _tie(self, call: Step | None) -> None:
        """Only its task leads from a sub-agent to the call that started it."""
        thread = self.recorder.session.threads[self.own]
        if call and not thread.parent_step:
            thread.parent_step, thread.agent_type, thread.task = call.number, call.name, call.text[:200]

    def _reply(self, content: object) -> None:
        text = text_of(content).replace("[REDACTED]", "")  # in place of the model's thoughts
        self.reply(self._key(text), text)
        for block in map(mapping, sequence(content)):
            if block.get("type") == "tool_use":
                steps = call_steps(string(block.get("name")), block.get("input"))
                self.call(self._key(f"{steps[0].tool} {steps[0].path} {steps[0].text}"), steps)

    def _key(self, text: str) -> str:
        self.state.checksum = zlib.crc32(f"{text}\n".encode(), self.state.checksum) if text else self.state.checksum
        return f"{'' if self.head.kind == 'main' else self.head.id}:{self.state.checksum:x}"
