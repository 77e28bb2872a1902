"""How a rollout is recognised, and what Codex notes of it elsewhere."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Callable, Sequence
from pathlib import PureWindowsPath
from typing import Any

from agent_retro.agents.codex import AGENT
from agent_retro.agents.markup import between
from agent_retro.agents.model import Head, ThreadKind
from agent_retro.agents.source import loose_json, mapping, moment, sequence, string, text_beside, text_of


def sniff(path: str, records: Sequence[dict[str, Any]]) -> Head | None:
    meta = next((mapping(record.get("payload")) for record in records if record.get("type") == "session_meta"), None)
    if meta is None:
        bare = any(record.get("type") == "message" and "role" in record for record in records)
        if bare and "id" in records[0] and "type" not in records[0]:
            meta = records[0]
        elif any(record.get("type") in ("response_item", "event_msg") and "payload" in record for record in records):
            meta = {"timestamp": records[0].get("timestamp")}  # its first line is damaged
        else:
            return None
    spawn = mapping(mapping(mapping(meta.get("source")).get("subagent")).get("thread_spawn"))
    name = string(meta.get("id")) or os.path.basename(path).partition(".")[0][-36:]
    parent = string(meta.get("parent_thread_id") or spawn.get("parent_thread_id") or meta.get("forked_from_id"))
    return Head(
        agent=AGENT.name,
        id=name,
        cwd=string(meta.get("cwd")) or next(filter(None, map(_cwd, records)), ""),
        started=moment((records[0] if meta.get("history_base") else meta).get("timestamp")),
        kind=thread_role(meta)[0],
        parent=parent or _lost_original(path, name),
        remote=string(mapping(meta.get("git")).get("repository_url")),
        branch=string(mapping(meta.get("git")).get("branch")),
        commit=string(mapping(meta.get("git")).get("commit_hash")),
    )


def thread_name(path: str, thread: str) -> str:
    """The last name that the person gave it."""
    return _noted(path, "session_index.jsonl", _names).get(thread, "")


def _lost_original(path: str, thread: str) -> str:
    """The id of the session that this one was imported from, if its file is gone."""
    original = _noted(path, "external_agent_session_imports.json", _imports).get(thread, "")
    return "" if os.path.exists(original) else PureWindowsPath(original).stem


def _noted(rollout: str, name: str, parse: Callable[[str], dict[str, str]]) -> dict[str, str]:
    """From a file in the home that holds this rollout."""
    home, found, _ = rollout.replace("archived_sessions", "sessions").rpartition(f"{os.sep}sessions{os.sep}")
    path = os.path.join(home, name)
    return _parsed(path, os.stat(path).st_mtime_ns, parse) if found and os.path.isfile(path) else {}


@functools.lru_cache(maxsize=4)
def _parsed(path: str, changed: int, parse: Callable[[str], dict[str, str]]) -> dict[str, str]:
    return parse(text_beside(path))


def _names(text: str) -> dict[str, str]:
    lines = map(mapping, map(loose_json, text.split("\n")))
    return {string(line.get("id")): string(line.get("thread_name")) for line in lines}


def _imports(text: str) -> dict[str, str]:
    records = map(mapping, sequence(mapping(loose_json(text)).get("records")))
    return {string(record.get("imported_thread_id")): string(record.get("source_path")) for record in records}


def thread_role(meta: dict[str, Any]) -> tuple[ThreadKind, str]:
    """The kind of thread that a rollout holds, and the type of its agent."""
    role = mapping(meta.get("source")).get("subagent")
    if role is None:
        return "main", ""
    name = string(role) or string(mapping(role).get("other")) or string(meta.get("agent_role")) or "default"
    return "guardian" if name == "guardian" else "subagent", name


def _cwd(record: dict[str, Any]) -> str:
    payload = mapping(record.get("payload")) or record
    text = text_of(payload.get("content"))
    oldest = re.search(r"^Current working directory: (.+)", text, re.MULTILINE)
    return string(payload.get("cwd")) or between(text, "cwd") or (oldest[1] if oldest else "")
