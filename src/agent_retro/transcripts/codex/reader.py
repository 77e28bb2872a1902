"""Codex's records, in order, as steps.

Most things are written twice, as an item for the model and as an event for the screen, and which of the two a rollout
keeps depends on its age. A fork copies its parent under new timestamps, so steps are known by turn, call id and words.
"""

from __future__ import annotations

import re
from typing import Any

import msgspec

from agent_retro.transcripts.codex import calls
from agent_retro.transcripts.codex.files import thread_role
from agent_retro.transcripts.codex.prompts import client_step, is_clients, prompt_step
from agent_retro.transcripts.model import Head, Step
from agent_retro.transcripts.recorder import Recorder, part_key, text_key
from agent_retro.transcripts.source import (
    ANY_RECORD,
    Source,
    integer,
    loose_json,
    mapping,
    moment,
    sequence,
    string,
    text_of,
)

_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output", "local_shell_call_output")
_BOOKKEEPING = ("world_state", "token_usage_record", "inter_agent_communication_metadata", "reasoning", "")
_WAITED_FOR = re.compile(r"""\b(session|cell)_id["']?\s?:\s?"?(\d+)""")


class State(msgspec.Struct):
    headless: bool = False
    paginated: bool = False
    copying: bool = False
    """Inside the history that a sub-agent inherited, which belongs to the main conversation."""
    cwd: str = ""
    model: str = ""
    turn: str = ""
    last_call: str = ""
    last_shell: str = ""
    said: dict[str, int] = {}
    """How often each text has come in this turn."""
    last_reply: str = ""
    has_events: bool = False
    unconfirmed: Step | None = None
    """A user item that counts only if this rollout has no events to tell typed text from the client's."""
    stood_in: str = ""
    running: dict[str, str] = {}
    """The call behind each process or cell that is still running."""
    waits: dict[str, str] = {}
    """The call whose output each pending wait continues."""
    scripts: dict[str, str] = {}
    """Cells whose calls may yet come as items."""
    options: list[str] = []
    totals: tuple[int, int, int] = (0, 0, 0)


def read(source: Source, head: Head, recorder: Recorder) -> None:
    state = msgspec.msgpack.decode(source.cursor.state, type=State) if source.cursor.state else State(cwd=head.cwd)
    reading = _Reading(source, head, recorder, state)
    for record in source.records(ANY_RECORD):
        reading.take(record)
    if source.at_end:
        reading.confirm()
    source.cursor.state = msgspec.msgpack.encode(state)


class _Reading:
    def __init__(self, source: Source, head: Head, recorder: Recorder, state: State) -> None:
        self.cursor, self.head, self.recorder, self.state = source.cursor, head, recorder, state
        self.time = head.started
        self.own = (
            recorder.main_thread(head.id) if head.kind == "main" else recorder.thread(f"agent:{head.id}", head.kind)
        )

    def take(self, record: dict[str, Any]) -> None:
        kind, payload = string(record.get("type")), mapping(record.get("payload"))
        self.time = moment(record.get("timestamp")) or self.time
        if kind == "response_item":
            self._item(payload)
        elif kind == "event_msg":
            self._event(payload)
        elif kind == "session_meta":
            self._meta(payload)
        elif kind == "turn_context":
            self.state.cwd = string(payload.get("cwd")) or self.state.cwd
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
        state.headless = meta.get("source") in ("exec", "mcp") or string(meta.get("originator")).endswith(
            ("_exec", "_sdk_ts")
        )
        state.paginated = meta.get("history_mode") == "paginated"
        if self.head.kind == "main":
            branch = string(mapping(meta.get("git")).get("branch"))
            self.recorder.describe(branch=branch, version=string(meta.get("cli_version")))
        else:
            task = string(meta.get("agent_path"))
            self.recorder.thread(f"agent:{self.head.id}", self.head.kind, agent_type=thread_role(meta)[1], task=task)

    def _item(self, item: dict[str, Any]) -> None:
        kind = item.get("type")
        if kind in _OUTPUTS:
            output = item.get("output")
            self._output(string(item.get("call_id")), text_of(mapping(output).get("content", output)))
        elif kind in _CALLS:
            self.confirm()
            arguments = item.get("arguments") or item.get("input") or item.get("action") or ""
            arguments = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
            call = string(item.get("call_id")) or text_key(self.state.last_call, arguments)
            self._call(call, string(item.get("name")) or "local_shell", arguments)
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
            self._say(step)
        kinds = sequence(mapping(item.get("internal_chat_message_metadata_passthrough")).get("content_item_kinds"))
        text = "\n".join(block for block in blocks if block and not is_clients(block))
        if text and not self.state.has_events and (not kinds or "user.text" in kinds):
            self.confirm()
            step = self.state.unconfirmed = self._prompt_step(self.recorder.redact(text))
            step.line, step.time = self.cursor.line, self.time

    def _prompt_step(self, text: str) -> Step:
        state = self.state
        return prompt_step(text, attended=not state.headless and (self.head.kind == "main" or state.copying))

    def _prompt(self, text: str) -> None:
        state = self.state
        state.has_events, state.unconfirmed, state.last_reply = True, None, ""
        step = self._prompt_step(self.recorder.redact(text))
        stood_in, state.stood_in = state.stood_in, ""
        if step.text and stood_in != text_key("", step.text) and self._say(step) and self.head.kind == "subagent":
            self.recorder.thread(f"agent:{self.head.id}", "subagent", task="" if state.copying else step.text)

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
            self._ended(string(event.get("call_id")), event)
        elif kind == "turn_aborted" and event.get("reason", "interrupted") == "interrupted":
            if self.head.kind == "main":
                self._interrupt()
        elif kind == "thread_rolled_back" and not self.recorder.step(key := self._key(Step("notice", kind))):
            prompts = [
                step for step in self.recorder.latest(self.own, 2000) if step.kind == "person" and not step.abandoned
            ]
            if undone := prompts[: integer(event.get("num_turns"))]:
                self.recorder.abandon(undone[-1].number)
                self.recorder.absorb(key, undone[-1])
        elif kind == "thread_name_updated" and self.head.kind == "main":
            self.recorder.describe(title=string(event.get("thread_name")))
        elif kind == "error":
            self._say(Step("notice", string(event.get("message")), tag="error"))

    def _interrupt(self) -> None:
        """The end of a turn after a refused call is the same event as the refusal."""
        step, last = Step("interrupt", "Turn interrupted"), self.recorder.last(self.own)
        key = self._key(step)
        if last and last.refused_by == "person":
            self.recorder.absorb(key, last)
        self._add(key, step)

    def _completed(self, item: dict[str, Any]) -> None:
        kind, call = item.get("type"), string(item.get("id"))
        if kind == "UserMessage":
            self._prompt(text_of(item.get("content")))
        elif kind == "AgentMessage":
            self._reply(text_of(item.get("content")))
        elif kind in ("CommandExecution", "FileChange"):
            self.state.scripts.clear()
            if kind == "FileChange":
                steps = calls.change_steps(mapping(item.get("changes")))
            else:
                cwd = calls.folder(string(item.get("cwd")))
                steps = [
                    Step("call", calls.command_text(item.get("command")), tool="exec_command", action="shell", cwd=cwd)
                ]
            call = call or f"{self.state.turn}@{self.cursor.line}"
            self._add_call(call, steps)
            self._ended(call, item)

    def _ended(self, call: str, ending: dict[str, Any]) -> None:
        code = ending.get("exit_code")
        streams = f"{string(ending.get('stdout'))}\n{string(ending.get('stderr'))}".strip()
        result = calls.Result(
            "ok", string(ending.get("aggregated_output")) or streams, code if type(code) is int else None
        )
        if ending.get("status") == "declined":
            result = calls.Result("refused", result.output, refused_by="nobody" if self.state.headless else "person")
        elif result.exit_code or ending.get("status") == "failed":
            result.status = "error"
        self._finish(call, result)
        self.state.running = {handle: other for handle, other in self.state.running.items() if other != call}

    def _call(self, call: str, tool: str, arguments: str) -> None:
        state = self.state
        state.last_reply = ""
        waits = tool in ("write_stdin", "wait") or (tool == "exec" and "tools.write_stdin" in arguments)
        if waits and (waited := _WAITED_FOR.search(arguments)):
            handle = ("P" if waited[1] == "session" else "S") + waited[2]
            unnamed = state.last_shell if tool == "exec" and not state.paginated else ""
            state.waits[call] = state.running.get(handle, unnamed)
        elif tool == "exec" and state.paginated:
            state.scripts[call] = self.recorder.redact(arguments)
        else:
            if tool == "request_user_input":
                state.options = re.findall(r'"label":\s?"((?:[^"\\]|\\.)*+)"', self.recorder.redact(arguments))
            self._add_call(call, calls.call_steps(tool, arguments))

    def _add_call(self, call: str, steps: list[Step]) -> None:
        self.state.last_call = call
        if steps[0].action == "shell":
            self.state.last_shell = call
        if not self.state.turn:
            self.state.said = {}
        for position, step in enumerate(steps):
            self._add(part_key(call, position), step)

    def _output(self, call: str, output: str) -> None:
        state = self.state
        if call in state.scripts:  # no item came of it, as when a hook blocks the command
            self._add_call(call, calls.call_steps("exec", state.scripts.pop(call)))
        waited = call in state.waits
        call = state.waits.pop(call, call)
        step = self.recorder.step(call)
        if step is None or (step.status != "pending" and (not waited or state.copying or step.exit_code is not None)):
            return
        result = calls.result_of(output)
        if result.running:
            state.running[result.running] = call
        if waited:
            result.output = step.output + result.output
        self._finish(call, result)
        if step.action == "agent" and (child := string(mapping(loose_json(output)).get("agent_id"))):
            self.recorder.thread(f"agent:{child}", "subagent", call=call)
        elif step.action == "ask":
            answers = mapping(mapping(loose_json(output)).get("answers")).values()
            given = [string(one) for answer in answers for one in sequence(mapping(answer).get("answers"))]
            if typed := "\n".join(one for one in given if one not in state.options):
                self._say(Step("person", typed, tag="answer"))

    def _finish(self, call: str, result: calls.Result) -> None:
        position = 0
        while step := self.recorder.step(part_key(call, position)):
            if step.exit_code is None:
                output = "" if position else result.output
                self.recorder.finish(
                    step, result.status, output, at=self.time, exit_code=result.exit_code, refused_by=result.refused_by
                )
            position += 1

    def _tokens(self, info: dict[str, Any]) -> None:
        state, totals = self.state, _counts(info.get("total_token_usage"))
        if not info or (totals == state.totals and any(totals)):
            return
        grown = [max(0, now - before) for now, before in zip(totals, state.totals, strict=True)]
        given, cached, output = _counts(info["last_token_usage"]) if info.get("last_token_usage") else grown
        state.totals = totals
        if not state.copying:
            reply = f"{state.turn or state.last_call}:{totals[0] or self.cursor.line}:{totals[2]}"
            tokens = (max(0, given - cached), cached, output)
            self.recorder.usage(reply, self.time, state.model, tokens, self.recorder.last(self.own))

    def _say(self, step: Step) -> bool:
        """Add a step that has no id."""
        return self._add(self._key(step), step)

    def _key(self, step: Step) -> str:
        state = self.state
        words = text_key(step.kind, step.text)
        state.said[words] = state.said.get(words, 0) + 1
        return f"{state.turn or state.last_call}:{words}:{state.said[words]}"

    def _add(self, key: str, step: Step) -> bool:
        step.line, step.time = step.line or self.cursor.line, step.time or self.time
        step.cwd = step.cwd or self.state.cwd
        return self.recorder.add(0 if self.state.copying else self.own, key, step)


def _counts(usage: object) -> tuple[int, int, int]:
    fields = mapping(usage)
    return (
        integer(fields.get("input_tokens")),
        integer(fields.get("cached_input_tokens")),
        integer(fields.get("output_tokens")),
    )
