"""Claude Code's records, in order, as steps."""

from __future__ import annotations

import os

import msgspec

from agent_retro.base.errors import RetroError
from agent_retro.base.text import read_text
from agent_retro.transcripts.claude import calls
from agent_retro.transcripts.claude.attachments import attachment_steps
from agent_retro.transcripts.claude.files import anchor
from agent_retro.transcripts.claude.prompts import is_headless, prompt_steps
from agent_retro.transcripts.claude.queue import Queue
from agent_retro.transcripts.claude.records import BOOKKEEPING, DECODER, Block, Message, Record
from agent_retro.transcripts.model import Head, Step
from agent_retro.transcripts.recorder import Recorder, text_key
from agent_retro.transcripts.source import (
    Source,
    decode_record,
    integer,
    loose_json,
    mapping,
    moment,
    sequence,
    string,
    text_of,
)

_REWIND_REACH = 200
_TOOL_LOADED = "Tool loaded."
"""The client's. Other text beside a result is what the person typed when approving the call."""


class State(msgspec.Struct):
    queue: Queue = msgspec.field(default_factory=Queue)
    prompts: dict[str, int] = {}
    """Recent prompts by their parent record. A second prompt under the same parent is a rewind."""
    sidechains: dict[str, str] = {}
    """Version 1 writes sub-agents into the main file with no id; this leads from their records to their thread."""
    headless: bool = False
    settled: bool = False
    """The records that were carried over from the session before have passed."""


def read(source: Source, head: Head, recorder: Recorder) -> None:
    state = msgspec.msgpack.decode(source.cursor.state, type=State) if source.cursor.state else State()
    reading = _Reading(source, head, recorder, state)
    for record in source.records(DECODER):
        reading.take(record)
    if source.at_end:
        reading.flush_queue(at_end=True)
    source.cursor.state = msgspec.msgpack.encode(state)


class _Reading:
    def __init__(self, source: Source, head: Head, recorder: Recorder, state: State) -> None:
        self.source, self.head, self.recorder, self.state = source, head, recorder, state
        self.cursor = source.cursor
        self.branch: str | None = None
        self.main = 0 if head.kind != "main" else recorder.main_thread(head.id)
        self.meta = _meta(source.path) if head.kind == "subagent" else {}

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
            for step in prompt_steps(Record(prompt_source="queued"), item.text, headless=self.state.headless):
                if step.kind == "person":
                    step.line, step.time = item.line, item.time
                    self.recorder.add(self.main, text_key(f"queued:{item.time}", item.text), step)

    def _thread(self, record: Record) -> int:
        if not record.is_sidechain:
            return self.main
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
        if record.git_branch != self.branch and not record.is_sidechain:
            self.branch = record.git_branch
            self.recorder.describe(branch=record.git_branch or "", version=record.version)
        if record.entrypoint or record.prompt_source:
            self.state.headless = is_headless(record)
        if record.type == "assistant":
            if self.state.queue.waiting and thread == self.main:
                self.flush_queue(at_end=False)
            self._reply(record, message, thread)
            return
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
        elif any(block.type == "image" for block in message.content) and not record.is_meta:
            self._prompt(record, "[image]", thread)

    def _reply(self, record: Record, message: Message, thread: int) -> None:
        first = None
        blocks = [Block("text", message.content)] if isinstance(message.content, str) else message.content
        for block in blocks:
            if block.type == "tool_use":
                step = calls.call_step(block.name, mapping(block.input))
                key = block.id or text_key(f"{record.uuid or record.timestamp}:{block.name}", step.text + step.path)
            elif block.text.strip() and (message.model != "<synthetic>" or record.is_api_error_message):
                step = (
                    Step("notice", block.text, tag="error")
                    if record.is_api_error_message
                    else Step("agent", block.text)
                )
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
        said: list[str] = []
        tag = "answer"
        if block.is_error:
            status, refuser, exit_code, output = calls.failed_result(record, output, headless=self.state.headless)
            if call.status == "pending":
                recorder.finish(call, status, output, at=at, exit_code=exit_code, refused_by=refuser)
            if refuser == "person":
                said, tag = [calls.typed_reason(record, output)], "refusal"
        else:
            if call.status == "pending":
                recorder.finish(call, "ok", output, at=at)
            if call.action == "ask":
                said = calls.typed_answers(mapping(loose_json(record.tool_use_result)))
            elif call.action == "agent" and (
                name := string(mapping(loose_json(record.tool_use_result)).get("agentId"))
            ):
                recorder.thread(f"agent:{name}", "subagent", call=block.tool_use_id)
        if said and (text := "\n".join(said).strip()):
            self._add(record, self.main, f"said:{block.tool_use_id}", Step("person", text, tag=tag))

    def _prompt(self, record: Record, text: str, thread: int) -> None:
        state, recorder = self.state, self.recorder
        if state.queue.waiting and thread == self.main and state.queue.deliver(recorder.redact(text)):
            return
        for step in prompt_steps(record, text, headless=state.headless):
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
            if step.kind == "person" and key not in recorder.ledger.numbers:
                self._rewind(record, step, last, thread)
            if self._add(record, thread, key, step) and step.kind == "person" and record.type == "user":
                state.prompts[record.parent_uuid or text_key("first", text)] = step.number
                if len(state.prompts) > _REWIND_REACH:
                    del state.prompts[next(iter(state.prompts))]

    def _rewind(self, record: Record, step: Step, last: Step | None, thread: int) -> None:
        # A first prompt has no parent, so only its words can tell that it was sent again.
        earlier = self.state.prompts.get(record.parent_uuid or text_key("first", step.text))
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
                self._add(record, self.main, self._key(record, step.path + step.tag), step)

    def _system(self, record: Record) -> None:
        if record.subtype == "compact_boundary" and record.uuid and not record.is_sidechain:
            self.recorder.ledger.anchors.append(anchor(record.uuid, string(record.timestamp)))
        elif record.subtype == "local_command" and string(record.content).startswith("<command-name>"):
            for step in prompt_steps(record, record.content, headless=False):
                self._add(
                    record,
                    self.main,
                    self._key(record, step.text),
                    Step("notice", step.text, tag="command", name=step.name),
                )
        elif record.subtype == "stop_hook_summary":
            spoken = any(step.tag == "hook" for step in self.recorder.latest(self.main, 1))
            for error in [] if spoken else map(string, sequence(record.hook_errors)):
                step = Step("notice", error, tag="hook", name="Stop", status="error")
                self._add(record, self.main, self._key(record, error), step)

    def _key(self, record: Record, text: str) -> str:
        return text_key(record.uuid or f"{record.timestamp}@{self.cursor.line}", text)

    def _add(self, record: Record, thread: int, key: str, step: Step) -> bool:
        step.line, step.time, step.cwd = self.cursor.line, moment(record.timestamp), record.cwd
        return self.recorder.add(thread, key, step)


def _meta(path: str) -> dict[str, object]:
    beside = path.removesuffix(".jsonl") + ".meta.json"
    try:
        return mapping(loose_json(read_text(beside))) if os.path.isfile(beside) else {}
    except RetroError:
        return {}
