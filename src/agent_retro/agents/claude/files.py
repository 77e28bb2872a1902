"""How a transcript of Claude Code's is recognised."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from agent_retro.agents.claude import AGENT
from agent_retro.agents.model import Head
from agent_retro.agents.recorder import text_key
from agent_retro.agents.source import mapping, moment, string, text_of


def sniff(path: str, records: Sequence[dict[str, Any]]) -> Head | None:
    talk = [record for record in records if _is_conversation(record)]
    first = next((record for record in talk if not record.get("isMeta")), None)
    if first is None:
        return None
    # A session that starts from a cleared plan opens with the last records of the one before it.
    ids = [string(record.get("sessionId")) for record in talk if record.get("sessionId")]
    name = os.path.basename(path).partition(".")[0]
    sidechain = all(record.get("isSidechain") is True for record in talk)
    midway = first.get("subtype") == "compact_boundary"
    words = text_of(mapping(first.get("message")).get("content"))
    return Head(
        agent=AGENT.name,
        id=name if name in ids or not ids else ids[0],
        cwd=next((string(record["cwd"]) for record in records if record.get("cwd")), ""),
        started=next((moment(record["timestamp"]) for record in records if record.get("timestamp")), 0.0),
        kind="subagent" if sidechain else "main",
        anchor="" if sidechain else anchor(string(first.get("uuid")), string(first.get("timestamp")), words),
        midway=midway,
        branch=string(first.get("gitBranch")),
    )


def anchor(uuid: str, timestamp: str, words: str = "") -> str:
    return text_key(uuid, timestamp + words) if uuid else ""


def _is_conversation(record: dict[str, Any]) -> bool:
    if record.get("type") == "system":
        return record.get("subtype") == "compact_boundary"
    return record.get("type") in ("user", "assistant") and "content" in mapping(record.get("message"))
