"""Claude Code's records, in order, as steps."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

import msgspec

from agent_retro.agents.authors import Sender
from agent_retro.agents.claude import calls
from agent_retro.agents.claude.attachments import attachment_steps
from agent_retro.agents.claude.files import anchor, sniff
from agent_retro.agents.claude.prompts import prompt_steps, sender_of
from agent_retro.agents.claude.queue import Queue
from agent_retro.agents.claude.records import BOOKKEEPING, DECODER, Block, Message, Record
from agent_retro.agents.model import Step
from agent_retro.agents.reading import Reading
from agent_retro.agents.recorder import Result, text_key
from agent_retro.agents.source import (
    decode_record,
    integer,
    loose_json,
    mapping,
    moment,
    sequence,
    string,
    text_beside,
    text_of,
)
from agent_retro.agents.tools import call_step

__all__ = ["Reader", "sniff"]

_REWIND_REACH = 200
_TOOL_LOADED = "Tool loaded."
"""The client's. Other text beside a result is what the person typed when approving the call."""


class State(msgspec.Struct):
    queue: Queue = msgspec.field(default_factory=Queue)
    prompt_keys: dict[str, str] = {}
    """Recent prompts by their parent record. A second prompt under the same parent is a rewind."""
    sidechains: dict[str, str] = {}
    """Version 1 writes sub-agents into the main file with no id; this leads from their records to their thread."""
    sender: Sender = "person"
    settled: bool = False
    """The records that were carried over from the session before have passed."""


class Reader(Reading[State]):
    STATE = State
    git_branch: str | None = None

    def records(self) -> Iterator[Record]:
        return self.source.records(DECODER)

    def own_thread(self) -> int:
        """A sub-agent's records carry the session's id, and name their own thread."""
        return super().own_thread() if self.head.kind == "main" else 0

    def close(self) -> None:
        if self.source.at_end:
            self.flush_queue(at_end=True)

    @functools.cached_property
    def meta(self) -> dict[str, Any]:
        beside = self.source.path.removesuffix(".jsonl") + ".meta.json"
        return mapping(loose_json(text_beside(beside))) if self.head.kind == "subagent" else {}

    def take(self, record: Record) -> None:
        kind = record.type
        if kind == "assistant" or kind == "user":
            self._conversation(record, self._thread(record))
        elif kind == "progress":
            data = record.data
            if data and data.type == "agent_progress" and (inner := decode_record(data.message, DECODER)):
                key = f"agent:{data.agent_id or record.parent_tool_use_id}"
                inner.is_sidechain, inner.cwd = True, inner.cwd or record.cwd
                inner.timestamp = inner.timestamp or record.timestamp
                self._conversation(inner, self.recorder.thread(key, "subagent", call=record.parent_tool_use_id))
        elif kind == "attachment":
            self._attachment(record)
        elif kind == "queue-operation":
            text = self.recorder.redact(text_of(record.content)).strip()
            self.state.queue.operate(record.operation, text, self.cursor.line, moment(record.timestamp))
        elif kind == "system":
            self._system(record)
        elif kind in ("custom-title", "ai-title"):
            self.recorder.describe(title=record.custom_title or record.ai_title)
        elif kind not in BOOKKEEPING:
            self.cursor.unknown += 1

    def flush_queue(self, *, at_end: bool) -> None:
        for item in self.state.queue.undelivered(at_end=at_end):
            for step in prompt_steps(Record(prompt_source="queued"), item.text, self.state.sender):
                if step.kind == "person" or step.doubt:
                    step.line, step.time = item.line, item.time
                    self.recorder.add(self.own, text_key(f"queued:{item.time}", item.text), step)

    def _thread(self, record: Record) -> int:
        if not record.is_sidechain:
            return self.own
        name = record.agent_id
        if not name:
            chains = self.state.sidechains
            name = chains[record.uuid] = chains.get(record.parent_uuid or "", record.uuid)
            if len(chains) > _REWIND_REACH:
                del chains[next(iter(chains))]
        meta = self.meta
        return self.recorder.thread(
            f"agent:{name}",
            "subagent",
            agent_type=string(meta.get("agentType")),
            task=string(meta.get("description")),
            call=string(meta.get("toolUseId")),
        )

    def _conversation(self, record: Record, thread: int) -> None:
        message = record.message
        if message is None:
            return
        if record.git_branch != self.git_branch and not record.is_sidechain:
            self.git_branch = record.git_branch
            self.recorder.describe(branch=record.git_branch or "", version=record.version)
        if record.type == "assistant":
            if self.state.queue.waiting and thread == self.own:
                self.flush_queue(at_end=False)
            self._reply(record, message, thread)
            return
        if record.entrypoint or record.prompt_source:
            self.state.sender = sender_of(record)
        if isinstance(message.content, str):
            self._prompt(record, message.content, thread)
            return
        words = []
        for block in message.content:
            if block.type == "tool_result":
                self._result(record, block)
            elif block.text and not (block.text == _TOOL_LOADED and len(message.content) > 1):
                words.append(block.text)
        if words:
            if len(words) > 1 and words[0].startswith("[Request interrupted"):
                self._prompt(record, words.pop(0), thread)
            self._prompt(record, "\n".join(words), thread)
        elif "image" in [block.type for block in message.content] and not record.is_meta:
            self._prompt(record, "[image]", thread)

    def _reply(self, record: Record, message: Message, thread: int) -> None:
        first = None
        blocks = [Block("text", message.content)] if isinstance(message.content, str) else message.content
        for block in blocks:
            if block.type == "tool_use":
                step = call_step(block.name, mapping(block.input))
                if step.action == "agent":
                    step.name = step.name or "general-purpose"
                key = block.id or text_key(f"{record.uuid or record.timestamp}:{block.name}", step.text + step.path)
            elif block.text.strip() and (message.model != "<synthetic>" or record.is_api_error_message):
                failed = record.is_api_error_message
                step = Step("notice", block.text, tag="error") if failed else Step("agent", block.text)
                key = self._key(record, block.text)
            else:
                continue
            step.skill = record.attribution_skill
            if self._add(record, thread, key, step):
                first = first or step
        usage = message.usage
        if usage and message.model != "<synthetic>" and not self.recorder.has_counted(message.id, usage.output_tokens):
            fresh = integer(usage.input_tokens) + integer(usage.cache_creation_input_tokens)
            tokens = (fresh, integer(usage.cache_read_input_tokens), integer(usage.output_tokens))
            at = first.time if first else moment(record.timestamp)
            self.recorder.usage(message.id or self._key(record, ""), at, message.model, tokens, first)

    def _result(self, record: Record, block: Block) -> None:
        recorder = self.recorder
        call = recorder.step(block.tool_use_id)
        if call is None:
            return
        at = moment(record.timestamp)
        wanted = block.is_error or recorder.keeps_output(call)
        output = text_of(loose_json(block.content)) if wanted else ""
        result, said = Result("ok", output), Step("person", tag="refusal" if block.is_error else "answer")
        if block.is_error:
            result = calls.failed_result(record, output, headless=self.state.sender != "person")
            said.text = calls.typed_reason(record, result.output) if result.refused_by == "person" else ""
        elif call.action == "ask":
            said.text = "\n".join(calls.answers(mapping(loose_json(record.tool_use_result)))).strip()
        elif call.action == "agent" and (name := string(mapping(loose_json(record.tool_use_result)).get("agentId"))):
            recorder.thread(f"agent:{name}", "subagent", call=block.tool_use_id)
        if call.status == "pending":
            recorder.finish(call, result, at)
        if said.text:
            self._add(record, self.own, f"said:{block.tool_use_id}", said)

    def _prompt(self, record: Record, text: str, thread: int) -> None:
        state, recorder = self.state, self.recorder
        if state.queue.waiting and thread == self.own and state.queue.deliver(recorder.redact(text)):
            return
        for step in prompt_steps(record, text, state.sender):
            last = recorder.last(thread)
            key = self._key(record, step.text + step.output)
            if step.kind == "interrupt":
                carried_over = not state.settled and record.session_id not in ("", self.head.id)
                if carried_over or record.is_sidechain:
                    continue
                if refusal := self._refusal_before(thread):
                    recorder.absorb(key, refusal)
            elif step.tag in ("skill", "meta") and not self._name_skill(record, step, last):
                continue
            elif record.is_sidechain and step.kind == "program":
                owner = recorder.session.threads[thread]
                key = text_key(owner.key, step.text)  # the same task in a file and in progress records
                recorder.thread(owner.key, owner.kind, task=step.text)
            state.settled = True
            spoken = step.kind == "person" or step.doubt
            if spoken and key not in recorder.ledger.numbers:
                self._rewind(record, step, last)
            if self._add(record, thread, key, step) and spoken and record.type == "user":
                state.prompt_keys[record.parent_uuid or text_key("first", text)] = key
                if len(state.prompt_keys) > _REWIND_REACH:
                    del state.prompt_keys[next(iter(state.prompt_keys))]

    def _rewind(self, record: Record, step: Step, last: Step | None) -> None:
        # A first prompt has no parent, so only its words can tell that it was sent again.
        key = self.state.prompt_keys.get(record.parent_uuid or text_key("first", step.text), "")
        earlier = self.recorder.ledger.numbers.get(key)
        if earlier and last and last.line != self.cursor.line and record.uuid and record.type == "user":
            self.recorder.abandon(earlier)

    def _name_skill(self, record: Record, step: Step, last: Step | None) -> bool:
        """Tie a skill's body to the call or the command that loaded it. False for other text of the client's."""
        origin = self.recorder.step(record.source_tool_use_id) or last
        if origin and (origin.action == "skill" or (origin.tag == "command" and origin.kind != "notice")):
            step.tag, step.name = "skill", origin.name
        elif step.tag == "skill":
            step.name = step.path.replace("\\", "/").rpartition("/")[2]
        elif record.prompt_source or record.origin:
            step.kind, step.tag = "program", ""  # a scheduled wake-up, or a message from another agent
        return step.tag != "meta"

    def _refusal_before(self, thread: int) -> Step | None:
        """The marker after a refused call is the same event as the refusal."""
        for step in self.recorder.latest(thread, 12):
            if step.refused_by == "person":
                return step
            if step.kind != "call" and step.tag != "refusal":
                break
        return None

    def _attachment(self, record: Record) -> None:
        attachment = mapping(record.attachment)
        if attachment.get("type") == "queued_command":
            record.origin = attachment.get("origin")
            if attachment.get("commandMode") not in (None, "prompt"):
                record.origin = {"kind": "task-notification"}
            record.is_meta, record.prompt_source = attachment.get("isMeta") is True, "queued"
            self._prompt(record, text_of(attachment.get("prompt")), self._thread(record))
        elif not record.is_sidechain:
            for step in attachment_steps(attachment):
                self._add(record, self.own, self._key(record, step.path + step.tag), step)

    def _system(self, record: Record) -> None:
        if record.subtype == "compact_boundary" and record.uuid and not record.is_sidechain:
            self.recorder.ledger.anchors.append(anchor(record.uuid, string(record.timestamp)))
        elif record.subtype == "local_command" and string(record.content).startswith("<command-name>"):
            for step in prompt_steps(record, record.content, "person"):
                step.kind = "notice"
                self._add(record, self.own, self._key(record, step.text), step)
        elif record.subtype == "stop_hook_summary":
            spoken = any(step.tag == "hook" for step in self.recorder.latest(self.own, 1))
            for error in [] if spoken else map(string, sequence(record.hook_errors)):
                step = Step("notice", error, tag="hook", name="Stop", status="error")
                self._add(record, self.own, self._key(record, error), step)

    def _key(self, record: Record, text: str) -> str:
        return text_key(record.uuid or f"{record.timestamp}@{self.cursor.line}", text)

    def _add(self, record: Record, thread: int, key: str, step: Step) -> bool:
        step.line, step.time, step.cwd = self.cursor.line, moment(record.timestamp), record.cwd
        return self.recorder.add(thread, key, step)
