"""Where Codex's rollouts are, and how one is recognised."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agent_retro.transcripts.markup import between
from agent_retro.transcripts.model import Head, ThreadKind
from agent_retro.transcripts.source import mapping, moment, string, text_of

AGENT = "codex"


def codex_home() -> Path:
    return Path(os.path.expanduser(os.environ.get("CODEX_HOME") or "~/.codex"))


def roots() -> list[Path]:
    return [codex_home() / "sessions", codex_home() / "archived_sessions"]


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
    return Head(
        agent=AGENT,
        id=string(meta.get("id")) or os.path.basename(path).partition(".")[0][-36:],
        cwd=string(meta.get("cwd")) or next(filter(None, map(_cwd, records)), ""),
        started=moment(meta.get("timestamp")),
        kind=thread_role(meta)[0],
        parent=string(meta.get("parent_thread_id") or spawn.get("parent_thread_id") or meta.get("forked_from_id")),
        remote=string(mapping(meta.get("git")).get("repository_url")),
    )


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
