"""The fields of Claude Code's records that retro needs. The decoder passes over the rest unread."""

from __future__ import annotations

from typing import Any

import msgspec
from msgspec import Raw, Struct

NOTHING = Raw(b"null")


class Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Raw = NOTHING
    is_error: bool | None = False


class Tokens(Struct, gc=False):
    input_tokens: int = 0
    cache_creation_input_tokens: int | None = 0
    cache_read_input_tokens: int | None = 0
    output_tokens: int = 0


class Message(Struct, gc=False):
    id: str = ""
    model: str = ""
    content: str | list[Block] = ""
    usage: Tokens | None = None


class Progress(Struct, rename="camel", gc=False):
    type: str = ""
    agent_id: str = ""
    message: Raw = NOTHING


class Record(Struct, rename="camel", gc=False):
    # In the client's usual order, in which the decoder finds a field soonest
    parent_uuid: str | None = None
    is_sidechain: bool = False
    cwd: str = ""
    session_id: str = ""
    version: str = ""
    git_branch: str | None = ""
    type: str = ""
    data: Progress | None = None
    message: Message | None = None
    uuid: str = ""
    timestamp: str | float = ""
    tool_use_result: Raw = NOTHING
    subtype: str = ""
    entrypoint: str = ""
    agent_id: str = ""
    # Who wrote a user record
    is_meta: bool = False
    is_compact_summary: bool = False
    origin: Any = None
    prompt_source: str = ""
    row_source: str = ""
    turn_origin: str = ""
    plan_content: Raw = NOTHING
    source_tool_use_id: str = msgspec.field(default="", name="sourceToolUseID")
    # How a call ended
    tool_denial_kind: str = ""
    tool_call_ended: str = ""
    permission_decision: Any = None
    user_feedback: str = ""
    # Replies
    attribution_skill: str = ""
    is_api_error_message: bool = False
    # Other types of record
    parent_tool_use_id: str = msgspec.field(default="", name="parentToolUseID")
    attachment: Any = None
    operation: str = ""
    content: Any = None
    hook_errors: Any = None
    custom_title: str = ""
    ai_title: str = ""


DECODER = msgspec.json.Decoder(Record)

BOOKKEEPING = frozenset(
    {
        "agent-color", "agent-name", "agent-setting", "api-request", "api-request-blob", "api-request-route",
        "api-request-shape", "atis-latch", "attribution-snapshot", "bridge-session", "call-started",
        "content-replacement", "cost-state", "declined-call", "file-history-delta", "file-history-snapshot",
        "frame-link", "last-prompt", "mode", "permission-mode", "pr-link", "summary", "tag", "tools-used",
        "worktree-state",
    }
)  # fmt: skip
