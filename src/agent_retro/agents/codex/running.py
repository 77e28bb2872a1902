"""Following a call of Codex's to its result, which may come as an output, an item, or through later waits."""

from __future__ import annotations

import re
from typing import Any

import msgspec

from agent_retro.agents.authors import Sender
from agent_retro.agents.codex import calls
from agent_retro.agents.model import Step
from agent_retro.agents.reading import Reading
from agent_retro.agents.recorder import Result, text_key
from agent_retro.agents.source import loose_json, mapping, sequence, string
from agent_retro.agents.tools import option_labels

_WAITED_FOR = re.compile(r"""\b(session|cell)_id["']?\s?:\s?"?(\d+)""")


class State(msgspec.Struct):
    sender: Sender = "person"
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
    itemised: list[str] = []
    """The marks of those that have."""
    awaited: dict[str, str] = {}
    """By their marks, the commands that outlived their cell. Their items come when they end."""
    options: list[str] = []
    totals: tuple[int, int, int] = (0, 0, 0)


class CallReading(Reading[State]):
    STATE = State

    def start(self, call: str, tool: str, arguments: str) -> None:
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
                state.options = list(map(self.recorder.redact, option_labels(mapping(loose_json(arguments)))))
            self._add(call, calls.call_steps(tool, arguments))

    def completed(self, item: dict[str, Any]) -> None:
        """An item stands for one command, patch or MCP call. Within a cell, its id is unrelated to the cell's."""
        state, kind = self.state, item.get("type")
        if kind == "FileChange":
            steps = calls.change_steps(mapping(item.get("changes")))
        elif kind == "McpToolCall":
            given = msgspec.json.encode(item.get("arguments") or {}).decode()
            steps = [Step("call", given, tool=f"mcp__{item.get('server')}__{item.get('tool')}", action="other")]
        else:
            command, cwd = calls.command_text(item.get("command")), calls.folder(string(item.get("cwd")))
            steps = [Step("call", command, tool="exec_command", action="shell", cwd=cwd)]
        mark = self._mark(steps[0])
        for script in state.scripts.values():
            state.itemised.append(mark)
            if "require_escalated" in script and steps[0].action == "shell":
                tags = {self._mark(step): step.tag for step, *_ in calls.cell_calls(script)}
                steps[0].tag = tags.get(mark, "unsandboxed")
        call = state.awaited.pop(mark, "") or string(item.get("id")) or f"{state.turn}@{self.cursor.line}"
        self._add(call, steps)
        if kind == "McpToolCall":
            self.finish(call, calls.mcp_result(item))
        else:
            self.ended(call, item)

    def ended(self, call: str, ending: dict[str, Any]) -> None:
        code = ending.get("exit_code")
        streams = f"{string(ending.get('stdout'))}\n{string(ending.get('stderr'))}".strip()
        result = Result("ok", string(ending.get("aggregated_output")) or streams, code if type(code) is int else None)
        if ending.get("status") == "declined":
            nobody = self.state.sender == "program"
            result = Result("refused", result.output, refused_by="nobody" if nobody else "person")
        elif result.exit_code or ending.get("status") == "failed":
            result.status = "error"
        self.finish(call, result)
        self.state.running = {handle: other for handle, other in self.state.running.items() if other != call}

    def mcp_ended(self, event: dict[str, Any]) -> None:
        call, result = string(event.get("call_id")), calls.mcp_result(event)
        cell = self.waiting_call(self.state.last_call) if call.startswith("exec") else None
        if result.status != "ok":
            self.finish(self.state.last_call if cell and cell.action == "other" else call, result)

    def output(self, call: str, output: str) -> str:
        """Returns what the person typed, if the call asked them."""
        state = self.state
        if call in state.scripts:
            self._cell_ended(call, state.scripts.pop(call), calls.result_of(output))
            return ""
        waited = call in state.waits
        call = state.waits.pop(call, call)
        step = self.recorder.step(call)
        if step is None or (step.status != "pending" and (not waited or state.copying or step.exit_code is not None)):
            return ""
        result = calls.result_of(output)
        if result.running:
            state.running[result.running] = call
        if waited:
            result.output = step.output + result.output
        self.finish(call, result)
        if step.action == "agent" and (child := string(mapping(loose_json(output)).get("agent_id"))):
            self.recorder.thread(f"agent:{child}", "subagent", call=call)
        answers = mapping(mapping(loose_json(output)).get("answers")).values() if step.action == "ask" else ()
        given = [string(text) for answer in answers for text in sequence(mapping(answer).get("answers"))]
        return "\n".join(text for text in given if text not in state.options)

    def _cell_ended(self, cell: str, script: str, result: Result) -> None:
        """Add the calls of which no item came: other tools, and a command that was blocked or is still running."""
        state = self.state
        seen, state.itemised = state.itemised, []
        missing = [steps for steps in calls.cell_calls(script) if self._mark(steps[0]) not in seen]
        if seen:  # a command that is put together in the cell cannot be held against its item
            missing = [steps for steps in missing if steps[0].tool not in calls.SHELLS or self._is_lost(steps, result)]
        for position, steps in enumerate(missing or ([] if seen else [calls.call_steps("exec", script)])):
            call = f"{cell}/{position}" if position else cell
            if steps[0].action == "shell" and result.status == "ok" and result.exit_code is None:
                state.awaited = {**dict(list(state.awaited.items())[-20:]), self._mark(steps[0]): call}
            self._add(call, steps)
            # A cell stops at the call that fails, and a blocked command is the likeliest.
            last = position >= len(missing) - 1 or (result.status == "refused" and steps[0].action == "shell")
            if self.waiting_call(call):
                self.finish(call, result if last else Result("ok"))
            if last:
                if result.running:
                    state.running[result.running] = call
                break

    @staticmethod
    def _is_lost(steps: list[Step], result: Result) -> bool:
        return steps[0].action == "shell" and result.status == "refused"

    def _mark(self, step: Step) -> str:
        """What a call in a cell's text and its item have in common."""
        if step.action == "shell":
            return text_key("shell", self.recorder.redact(step.text))
        return re.sub(r"\W", "_", step.tool)

    def _add(self, call: str, steps: list[Step]) -> None:
        self.state.last_call = call
        if steps[0].action == "shell":
            self.state.last_shell = call
        if not self.state.turn:
            self.state.said = {}
        self.call(call, steps)
