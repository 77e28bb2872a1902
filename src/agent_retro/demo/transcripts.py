"""A scene as Claude Code or Codex would have recorded it."""

from __future__ import annotations

import json
import os
import re
import uuid
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from agent_retro.demo.story import Beat, Scene

Record = dict[str, Any]

_CONTEXT_TOKENS = 14_000
_CALL = timedelta(seconds=20)
_REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."
_REASON = " To tell you how to proceed, the user said:\n"


def write_transcript(scene: Scene, home: Path, project: Path) -> None:
    """Into the agent's own folder under `home`."""
    if scene.agent == "claude":
        path = home / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", project.name) / f"{scene.id}.jsonl"
        records = _claude(scene, project)
    else:
        start = scene.beats[0].time
        path = home / f".codex/sessions/{start:%Y/%m/%d}/rollout-{start:%Y-%m-%dT%H-%M-%S}-{scene.id}.jsonl"
        records = _codex(scene, project)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(json.dumps(record) + "\n" for record in records).encode())


def _stamp(moment: datetime) -> str:
    return f"{moment:%Y-%m-%dT%H:%M:%S}.000Z"


def _claude(scene: Scene, project: Path) -> Iterator[Record]:
    shared = {"sessionId": scene.id, "cwd": os.fspath(project), "gitBranch": "main", "version": "2.1.358"}
    parent = None
    for number, beat in enumerate(scene.beats):
        for part, record in enumerate(_claude_records(beat, f"{scene.id[:8]}_{number}", project)):
            name = str(uuid.uuid5(uuid.UUID(scene.id), f"{number}.{part}"))
            stamp = _stamp(beat.time + part * _CALL)
            yield {**record, **shared, "entrypoint": "cli", "uuid": name, "parentUuid": parent, "timestamp": stamp}
            parent = name


def _claude_records(beat: Beat, key: str, project: Path) -> list[Record]:
    def user(content: object) -> Record:
        return {"type": "user", "message": {"role": "user", "content": content}}

    def reply(block: Record) -> Record:
        usage = {"input_tokens": 400, "cache_read_input_tokens": _CONTEXT_TOKENS, "output_tokens": beat.tokens}
        message = {"role": "assistant", "id": f"msg_{key}", "model": "claude", "content": [block], "usage": usage}
        return {"type": "assistant", "message": message}

    if beat.verb == "person":
        return [user(beat.text)]
    if beat.verb == "agent":
        return [reply({"type": "text", "text": beat.text})]
    if beat.verb == "skill":
        name, _, words = beat.text.partition(" ")
        folder = project / ".claude" / "skills" / name
        body = (folder / "SKILL.md").read_text(encoding="utf-8").rpartition("---\n")[2]
        loaded = user([{"type": "text", "text": f"Base directory for this skill: {folder}\n{body}"}])
        return [
            user(f"<command-name>/{name}</command-name>\n<command-args>{words}</command-args>"),
            {**loaded, "isMeta": True},
        ]
    tool, given, output = {
        "read": ("Read", {"file_path": beat.text}, "1\t…"),
        "miss": ("Read", {"file_path": beat.text}, "File does not exist."),
        "edit": ("Edit", {"file_path": beat.text, "old_string": "", "new_string": "…"}, "The file has been updated."),
        "run": ("Bash", {"command": beat.text}, beat.result),
        "fail": ("Bash", {"command": beat.text}, f"Exit code 1\n{beat.result}"),
        "refuse": ("Bash", {"command": beat.text}, _REFUSAL + (beat.result and _REASON + beat.result)),
    }[beat.verb]
    failed = beat.verb in ("miss", "fail", "refuse")
    return [
        reply({"type": "tool_use", "id": f"toolu_{key}", "name": tool, "input": given}),
        user([{"type": "tool_result", "tool_use_id": f"toolu_{key}", "content": output, "is_error": failed}]),
    ]


def _codex(scene: Scene, project: Path) -> Iterator[Record]:
    start, cwd = _stamp(scene.beats[0].time), os.fspath(project)
    meta = {"id": scene.id, "timestamp": start, "cwd": cwd, "cli_version": "0.130.0", "source": "cli"}
    yield {"timestamp": start, "type": "session_meta", "payload": meta}
    yield {"timestamp": start, "type": "turn_context", "payload": {"cwd": cwd, "model": "codex"}}
    total = {"input_tokens": 0, "cached_input_tokens": 0, "output_tokens": 0}
    for number, beat in enumerate(scene.beats):
        payloads = _codex_payloads(beat, f"call_{scene.id[:8]}_{number}")
        if beat.verb != "person":
            last = dict(zip(total, (_CONTEXT_TOKENS + 400, _CONTEXT_TOKENS, beat.tokens), strict=True))
            total = {name: total[name] + last[name] for name in total}
            info = {"total_token_usage": total, "last_token_usage": last}
            payloads.append(("event_msg", {"type": "token_count", "info": info}))
        for part, (kind, payload) in enumerate(payloads):
            yield {"timestamp": _stamp(beat.time + part * _CALL), "type": kind, "payload": payload}


def _codex_payloads(beat: Beat, call: str) -> list[tuple[str, Record]]:
    """Codex's scenes need only these verbs: person, agent, edit, run and fail."""
    if beat.verb in ("person", "agent"):
        role, block, event = {
            "person": ("user", "input_text", "user_message"),
            "agent": ("assistant", "output_text", "agent_message"),
        }[beat.verb]
        return [
            ("response_item", {"type": "message", "role": role, "content": [{"type": block, "text": beat.text}]}),
            ("event_msg", {"type": event, "message": beat.text}),
        ]
    patch = f"*** Begin Patch\n*** Update File: {beat.text}\n@@\n+…\n*** End Patch"
    tool, given, output = {
        "edit": ("apply_patch", {"input": patch}, "Success."),
        "run": ("exec_command", {"cmd": beat.text}, f"Process exited with code 0\nOutput:\n{beat.result}"),
        "fail": ("exec_command", {"cmd": beat.text}, f"Process exited with code 1\nOutput:\n{beat.result}"),
    }[beat.verb]
    return [
        ("response_item", {"type": "function_call", "name": tool, "arguments": json.dumps(given), "call_id": call}),
        ("response_item", {"type": "function_call_output", "call_id": call, "output": output}),
    ]
