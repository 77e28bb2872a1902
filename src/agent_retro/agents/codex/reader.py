"""Codex's records, in order, as steps.

Most things are written twice, as an item for the model and as an event for the screen, and which of the two a rollout
keeps depends on its age. A fork copies its parent under new timestamps, so steps are known by turn, call id and words.
"""

from __future__ import annotations

from typing import Any

import msgspec

from agent_retro.agents.codex.calls import command_text
from agent_retro.agents.codex.files import sniff, thread_name, thread_role
from agent_retro.agents.codex.prompts import IMPORTED_TURN, client_step, is_clients, sender_of, user_step
from agent_retro.agents.codex.running import CallReading
from agent_retro.agents.model import Step
from agent_retro.agents.recorder import text_key
from agent_retro.agents.source import integer, mapping, moment, sequence, string, text_of

__all__ = ["Reader", "sniff"]

_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output", "local_shell_call_output")
_REWIND_REACH = 2000
_BOOKKEEPING = ("world_state", "token_usage_record", "inter_agent_communication_metadata", "reasoning", "")


class Reader(CallReading):
    ordinal: object = None

    def close(self) -> None:
        if self.source.at_end:
            self.confirm()
        if self.head.id == self.recorder.session.id:
            self.recorder.describe(title=thread_name(self.source.path, self.head.id))

    def take(self, record: dict[str, Any]) -> None:
        kind, payload = record.get("type", ""), mapping(record.get("payload"))
        if payload.get("type") == "reasoning":
            return
        self.time = moment(record.get("timestamp")) or self.time
        self.ordinal, self.cwd = record.get("ordinal"), self.state.cwd or self.cwd
        self.thread = 0 if self.state.copying else self.own
        if kind == "response_item":
            self._item(payload)
        elif kind == "event_msg":
            self._event(payload)
        elif kind == "session_meta":
            self._meta(payload)
        elif kind == "turn_context":
            self.state.cwd = string(payload.get("cwd")) or self.cwd
            self.state.model = string(payload.get("model")) or self.state.model
        elif kind == "compacted":
            self._say(Step("notice", string(payload.get("message")), tag="compaction"))
        elif kind == "message" or kind in _CALLS or kind in _OUTPUTS:
            self._item(record)
        elif kind not in _BOOKKEEPING:
            self.cursor.unknown += 1

    def confirm(self) -> None:
        step, self.state.unconfirmed = self.state.unconfirmed, None
        if step and not self.state.has_events:
            self.state.stood_in = text_key("", step.text)
            self._say(step)

    def _meta(self, meta: dict[str, Any]) -> None:
        state = self.state
        if meta.get("id") != self.head.id:
            state.copying = self.head.kind != "main" and self.head.id[14:15] == "7"
            return
        state.sender = sender_of(meta)
        state.paginated = meta.get("history_mode") == "paginated"
        if self.head.kind == "main":
            branch = string(mapping(meta.get("git")).get("branch"))
            self.recorder.describe(branch=branch, version=string(meta.get("cli_version")))
            if base := mapping(meta.get("history_base")):
                self._rewind(integer(base.get("end_ordinal_exclusive")))
        else:
            task = string(meta.get("agent_path"))
            self.recorder.thread(f"agent:{self.head.id}", self.head.kind, agent_type=thread_role(meta)[1], task=task)

    def _rewind(self, ordinal: int) -> None:
        """A rewind opens a new file, which goes on from this record of the old one."""
        prefix, numbers = f"ordinal:{self.own}:", self.recorder.ledger.numbers
        later = {numbers[key] for key in numbers if key.startswith(prefix) and int(key[len(prefix) :]) >= ordinal}
        self._undo(f"rewind:{self.head.started}:{ordinal}", [step for step in self._prompts() if step.number in later])

    def _prompts(self) -> list[Step]:
        """Those that still stand, the newest first."""
        steps = self.recorder.latest(self.own, _REWIND_REACH)
        return [step for step in steps if (step.kind == "person" or step.doubt) and not step.abandoned]

    def _undo(self, key: str, prompts: list[Step]) -> None:
        if prompts and not self.recorder.step(key):
            self.recorder.abandon(prompts[-1].number)
            self.recorder.absorb(key, prompts[-1])

    def _item(self, item: dict[str, Any]) -> None:
        kind = item.get("type")
        if kind in _OUTPUTS:
            output = item.get("output")
            if typed := self.output(string(item.get("call_id")), text_of(mapping(output).get("content", output))):
                self._say(Step("person", typed, tag="answer"))
        elif kind in _CALLS:
            self.confirm()
            arguments = item.get("arguments") or item.get("input") or item.get("action") or ""
            arguments = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
            call = string(item.get("call_id")) or text_key(self.state.last_call, arguments)
            self.start(call, string(item.get("name")) or "local_shell", arguments)
        elif kind == "message" and item.get("role") == "assistant":
            self._reply(text_of(item.get("content")))
        elif kind == "message" and item.get("role") == "user":
            self._user_item(item)
        elif kind == "web_search_call":
            action = mapping(item.get("action"))
            query = string(action.get("query") or action.get("url"))
            self._say(Step("call", query, tool="web_search", action="fetch", status="ok"))

    def _user_item(self, item: dict[str, Any]) -> None:
        content = item.get("content")
        blocks = [text_of([block]).strip() for block in sequence(content) or [content]]
        for step in filter(None, map(client_step, blocks)):
            if step.tag != "shell" or not self.state.paginated:  # where its item has said the same
                self._say(step)
        kinds = sequence(mapping(item.get("internal_chat_message_metadata_passthrough")).get("content_item_kinds"))
        text = "\n".join(block for block in blocks if block and not is_clients(block))
        if text and not self.state.has_events and (not kinds or "user.text" in kinds):
            self.confirm()
            if prompt := self._prompt_step(text):
                prompt.line, prompt.time, self.state.unconfirmed = self.cursor.line, self.time, prompt

    def _prompt_step(self, text: str) -> Step | None:
        state = self.state
        sender = state.sender if self.head.kind == "main" or state.copying else "program"
        step = user_step(self.recorder.redact(text), sender)
        only_copy = self.head.parent and self.recorder.session.id == self.head.id
        if step and state.turn.startswith(IMPORTED_TURN) and not only_copy:
            return Step("notice", step.text, tag="copy")
        return step

    def _prompt(self, text: str) -> None:
        state = self.state
        state.has_events, state.unconfirmed, state.last_reply = True, None, ""
        step = self._prompt_step(text)
        stood_in, state.stood_in = state.stood_in, ""
        if step and stood_in != text_key("", step.text) and self._say(step):
            if integer(self.ordinal):
                self.recorder.ledger.numbers[f"ordinal:{self.thread}:{self.ordinal}"] = step.number
            if self.head.kind == "subagent" and not state.copying:
                self.recorder.thread(f"agent:{self.head.id}", "subagent", task=step.text)

    def _reply(self, text: str) -> None:
        self.confirm()
        mark = text_key("", text.strip()[:60])
        if text.strip() and mark != self.state.last_reply:
            self.state.last_reply, self.state.stood_in = mark, ""
            self._say(Step("agent", text))

    def _event(self, event: dict[str, Any]) -> None:
        kind, state = event.get("type"), self.state
        if kind == "token_count":
            self._tokens(mapping(event.get("info")))
        elif kind == "user_message":
            self._prompt(string(event.get("message")))
        elif kind == "agent_message":
            self._reply(string(event.get("message")))
        elif kind == "item_completed":
            self._completed(mapping(event.get("item")))
        elif kind == "task_started" and (turn := string(event.get("turn_id"))):
            state.turn, state.said = turn, {}
            state.copying &= turn < self.head.id  # these ids sort by time
        elif kind == "exec_command_end":
            if event.get("source") != "user_shell":
                self.ended(string(event.get("call_id")), event)
        elif kind == "mcp_tool_call_end":
            self.mcp_ended(event)
        elif kind == "turn_aborted" and event.get("reason", "interrupted") == "interrupted":
            self.interrupt(self._key(Step("interrupt", "Turn interrupted")))
        elif kind == "thread_rolled_back":
            self._undo(self._key(Step("notice", kind)), self._prompts()[: integer(event.get("num_turns"))])
        elif kind == "thread_name_updated" and self.head.kind == "main":
            self.recorder.describe(title=string(event.get("thread_name")))
        elif kind == "error":
            self._say(Step("notice", string(event.get("message")), tag="error"))

    def _completed(self, item: dict[str, Any]) -> None:
        kind = item.get("type")
        if kind == "UserMessage":
            self._prompt(text_of(item.get("content")))
        elif kind == "AgentMessage":
            self._reply(text_of(item.get("content")))
        elif item.get("source") == "user_shell":
            command, output = command_text(item.get("command")), string(item.get("aggregated_output"))
            self.notice(string(item.get("id")), "shell", command, output=output)
        elif kind in ("CommandExecution", "FileChange", "McpToolCall"):
            self.completed(item)

    def _tokens(self, info: dict[str, Any]) -> None:
        state, totals = self.state, _counts(info.get("total_token_usage"))
        if not info or (totals == state.totals and any(totals)):
            return
        grown = (max(0, now - before) for now, before in zip(totals, state.totals, strict=True))
        given, cached, output = _counts(info["last_token_usage"]) if info.get("last_token_usage") else grown
        state.totals = totals
        if not state.copying:
            reply = f"{state.turn or state.last_call}:{totals[0] or self.cursor.line}:{totals[2]}"
            tokens = (max(0, given - cached), cached, output)
            self.recorder.usage(reply, self.time, state.model, tokens, self.recorder.last(self.own))

    def _say(self, step: Step) -> bool:
        """Add a step that has no id."""
        return self.add(self._key(step), step)

    def _key(self, step: Step) -> str:
        state = self.state
        words = text_key(step.kind, step.text)
        state.said[words] = state.said.get(words, 0) + 1
        return f"{state.turn or state.last_call}:{words}:{state.said[words]}"


def _counts(usage: object) -> tuple[int, int, int]:
    field = mapping(usage).get
    return integer(field("input_tokens")), integer(field("cached_input_tokens")), integer(field("output_tokens"))
