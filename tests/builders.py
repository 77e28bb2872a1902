"""Transcripts as the clients write them, a step at a time.

    Claude(project, day=2).person("Run the tests").shell("make test", "FAIL: test_cart", code=1).save()

`save` writes into the agent's own folder in the throwaway home, and can be called again after more steps.
"""

import hashlib
import json
import re
import uuid
from datetime import UTC, datetime, timedelta
from pathlib import Path

FIRST_DAY = datetime(2026, 3, 2, 9, tzinfo=UTC)
REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."


class Transcript:
    """What the builders of all agents share. A session starts `day` days after FIRST_DAY, or at `start`."""

    def __init__(self, cwd, *, id=None, day=0, start=None, headless=False):
        self.cwd = str(cwd)
        self.id = id or str(uuid.uuid4())
        self.now = start or FIRST_DAY + timedelta(days=day)
        self.headless = headless
        self.records = []
        self.path = None

    def wait(self, **duration):
        self.now += timedelta(**duration)
        return self

    def raw(self, record):
        """A record as it is; bytes stand for a whole line."""
        self.records.append(record)
        return self

    def save(self, path=None):
        self.path = Path(path or self.path or self.default_path())
        self.path.parent.mkdir(parents=True, exist_ok=True)
        lines = (record if isinstance(record, bytes) else json.dumps(record).encode() for record in self.records)
        self.path.write_bytes(b"".join(line + b"\n" for line in lines))
        return self

    def tick(self):
        self.now += timedelta(seconds=5)
        return self.now.strftime("%Y-%m-%dT%H:%M:%S.000Z")

    def absolute(self, path):
        return path if re.match(r"/|\w:", path) else f"{self.cwd}/{path}"


class Claude(Transcript):
    """Keyword arguments that a method does not name go into the record. `fields` go into every record."""

    def __init__(self, cwd, *, fields=None, **options):
        super().__init__(cwd, **options)
        self.fields = fields or {}
        self.parent = None
        self.children = []

    def default_path(self):
        return Path.home() / ".claude/projects" / re.sub(r"\W", "-", self.cwd) / f"{self.id}.jsonl"

    def save(self, path=None):
        super().save(path)
        for child in self.children:
            child.save(self.path.with_suffix("") / "subagents" / f"agent-{child.fields['agentId']}.jsonl")
        return self

    def record(self, kind, **fields):
        record = {
            "type": kind,
            "uuid": str(uuid.uuid4()),
            "parentUuid": self.parent,
            "sessionId": self.id,
            "timestamp": self.tick(),
            "cwd": self.cwd,
            "gitBranch": "main",
            "version": "2.1.358",
            "entrypoint": "sdk-cli" if self.headless else "cli",
            "isSidechain": False,
            **self.fields,
            **fields,
        }
        self.parent = record["uuid"]
        return self.raw(record)

    def user(self, content, **fields):
        return self.record("user", message={"role": "user", "content": content}, **fields)

    def reply(self, block, *, tokens=10, reply=None, **fields):
        usage = {"input_tokens": 100, "output_tokens": tokens}
        message = {"id": reply or f"msg_{uuid.uuid4().hex}", "model": "model-a", "content": [block], "usage": usage}
        return self.record("assistant", message={"role": "assistant", **message}, **fields)

    def person(self, text, **fields):
        return self.user(text, **fields)

    def agent(self, text, **fields):
        return self.reply({"type": "text", "text": text}, **fields)

    def call(self, tool, given, output="", *, error=False, **fields):
        """With `output` None the call has no result yet; `result` gives it one."""
        self.last_call = f"toolu_{uuid.uuid4().hex}"
        self.reply({"type": "tool_use", "id": self.last_call, "name": tool, "input": given})
        return self if output is None else self.result(output, error=error, **fields)

    def result(self, output, *, error=False, **fields):
        block = {"type": "tool_result", "tool_use_id": self.last_call, "content": output, "is_error": error}
        return self.user([block], **fields)

    def shell(self, command, output="", *, code=0):
        output = f"Exit code {code}\n{output}" if code else output
        return self.call("Bash", {"command": command}, output, error=bool(code))

    def read(self, path, *, missing=False):
        output = "File does not exist." if missing else "1\ttext"
        return self.call("Read", {"file_path": self.absolute(path)}, output, error=missing)

    def edit(self, path, old="old", new="new"):
        return self.call("Edit", {"file_path": self.absolute(path), "old_string": old, "new_string": new}, "Updated.")

    def write(self, path, content="text"):
        return self.call("Write", {"file_path": self.absolute(path), "content": content}, "Created.")

    def refused(self, command, reason=""):
        """The person refuses a command."""
        said = f" To tell you how to proceed, the user said:\n{reason}" if reason else ""
        self.call("Bash", {"command": command}, REFUSAL + said, error=True)
        return self if reason else self.interrupt(" for tool use")

    def blocked(self, command, reason):
        """A hook refuses a command."""
        return self.call("Bash", {"command": command}, f"PreToolUse:Bash hook error: [check.sh]: {reason}", error=True)

    def interrupt(self, detail=""):
        return self.user([{"type": "text", "text": f"[Request interrupted by user{detail}]"}])

    def attachment(self, kind, **fields):
        return self.record("attachment", attachment={"type": kind, **fields})

    def loaded(self, path, content):
        """The client's record of an instruction file that it loaded."""
        return self.attachment("instructions", files=[{"path": self.absolute(path), "content": content}])

    def skill(self, name, arguments="", *, body="Do the work."):
        """The agent loads a skill."""
        self.call("Skill", {"skill": name, "args": arguments}, f"Launching skill: {name}")
        return self._skill_body(name, body, sourceToolUseID=self.last_call)

    def slash(self, name, arguments="", *, body="Do the work."):
        """The person types a slash command."""
        self.user(f"<command-name>/{name}</command-name>\n<command-args>{arguments}</command-args>")
        return self._skill_body(name, body)

    def _skill_body(self, name, body, **fields):
        text = f"Base directory for this skill: {self.cwd}/.claude/skills/{name}\n\n{body}"
        return self.user([{"type": "text", "text": text}], isMeta=True, **fields)

    def subagent(self, task, *, kind="Explore", outcome="Done."):
        """Start a sub-agent, and return its builder. It is saved with this one."""
        name = uuid.uuid4().hex[:16]
        child = Claude(self.cwd, id=self.id, start=self.now, fields={"isSidechain": True, "agentId": name})
        given = {"description": task, "prompt": task, "subagent_type": kind}
        self.call("Agent", given, outcome, toolUseResult={"agentId": name})
        self.children.append(child.user(task))
        return child

    def fork(self):
        """A new session that opens with a copy of this one."""
        fork = Claude(self.cwd, start=self.now)
        fork.records, fork.parent = [{**record, "sessionId": fork.id} for record in self.records], self.parent
        return fork


class Codex(Transcript):
    """`meta` goes into the rollout's first record."""

    def __init__(self, cwd, *, meta=None, **options):
        super().__init__(cwd, **options)
        source = "exec" if self.headless else "cli"
        first = {"id": self.id, "timestamp": self.tick(), "cwd": self.cwd, "cli_version": "0.130.0", "source": source}
        self.record("session_meta", {**first, **(meta or {})})
        self.record("turn_context", {"cwd": self.cwd, "model": "model-b"})
        self.spent = 0

    def default_path(self):
        return Path.home() / ".codex/sessions/2026/03/02" / f"rollout-2026-03-02T09-00-00-{self.id}.jsonl"

    def record(self, kind, payload):
        return self.raw({"timestamp": self.tick(), "type": kind, "payload": payload})

    def event(self, kind, **fields):
        return self.record("event_msg", {"type": kind, **fields})

    def item(self, kind, **fields):
        return self.record("response_item", {"type": kind, **fields})

    def user(self, text):
        return self.item("message", role="user", content=[{"type": "input_text", "text": text}])

    def person(self, text):
        return self.event("task_started", turn_id=str(uuid.uuid4())).user(text).event("user_message", message=text)

    def agent(self, text, *, tokens=10):
        self.event("agent_message", message=text)
        self.item("message", role="assistant", content=[{"type": "output_text", "text": text}])
        self.spent += tokens
        total, last = ({"input_tokens": 10 * spent, "output_tokens": spent} for spent in (self.spent, tokens))
        return self.event("token_count", info={"total_token_usage": total, "last_token_usage": last})

    def call(self, tool, given, output=""):
        self.last_call = f"call_{uuid.uuid4().hex}"
        self.item("function_call", name=tool, arguments=json.dumps(given), call_id=self.last_call)
        return self if output is None else self.result(output)

    def result(self, output):
        return self.item("function_call_output", call_id=self.last_call, output=output)

    def shell(self, command, output="", *, code=0):
        header = f"Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code {code}\nOutput:\n"
        return self.call("exec_command", {"cmd": command}, header + output)

    def edit(self, path, old="old", new="new"):
        return self._patch(f"*** Update File: {path}\n@@\n-{old}\n+{new}")

    def write(self, path, content="text"):
        return self._patch(f"*** Add File: {path}\n" + "\n".join(f"+{line}" for line in content.split("\n")))

    def _patch(self, body):
        return self.call("apply_patch", {"input": f"*** Begin Patch\n{body}\n*** End Patch"}, "Success.")

    def refused(self, command, reason=""):
        self.call("exec_command", {"cmd": command}, "exec command rejected by user").interrupt()
        return self.person(reason) if reason else self

    def blocked(self, command, reason):
        return self.call("exec_command", {"cmd": command}, f"Command blocked by PreToolUse hook: {reason}")

    def interrupt(self):
        return self.event("turn_aborted", reason="interrupted")

    def fork(self):
        """A new rollout that repeats this one under new timestamps."""
        fork = Codex(self.cwd, start=self.now, meta={"forked_from_id": self.id})
        fork.records += [{**record, "timestamp": fork.tick()} for record in self.records]
        fork.spent = self.spent
        return fork


class Copilot(Transcript):
    """A sub-agent's builder writes into its session's file."""

    def __init__(self, cwd, **options):
        super().__init__(cwd, **options)
        self.fields = {}
        self.instructed = False
        context = {"cwd": self.cwd, "branch": "main"}
        self.event("session.start", sessionId=self.id, copilotVersion="1.0.102", startTime=self.tick(), context=context)

    def default_path(self):
        return Path.home() / ".copilot/session-state" / self.id / "events.jsonl"

    def event(self, kind, **data):
        return self.raw({"type": kind, "data": data, "id": str(uuid.uuid4()), "timestamp": self.tick(), **self.fields})

    def user(self, text, **data):
        return self.event("user.message", content=text, **data)

    def person(self, text, **data):
        self.user(text, **data)
        if not self.instructed:
            self.instructed = True
            mode = "You are running in non-interactive mode." if self.headless else "You are an interactive tool."
            self.event("system.message", role="system", content=mode)
        return self

    def agent(self, text, *, tokens=10):
        return self.event("assistant.message", content=text, model="model-c", outputTokens=tokens)

    def call(self, tool, given, output="", **ending):
        self.last_call = f"call_{uuid.uuid4().hex}"
        self.event("tool.execution_start", toolCallId=self.last_call, toolName=tool, arguments=given)
        return self if output is None else self.result(output, **ending)

    def result(self, output, *, error=False, code="failure"):
        ending = {"error": {"message": output, "code": code}} if error else {"result": {"content": output}}
        return self.event("tool.execution_complete", toolCallId=self.last_call, success=not error, **ending)

    def shell(self, command, output="", *, code=0):
        return self.call("bash", {"command": command}, f"{output}\n<shellId: 0 completed with exit code {code}>")

    def read(self, path, *, missing=False):
        output = "Path does not exist" if missing else "1. text"
        return self.call("view", {"path": self.absolute(path)}, output, error=missing)

    def edit(self, path, old="old", new="new"):
        return self.call("edit", {"path": self.absolute(path), "old_str": old, "new_str": new}, "Updated.")

    def write(self, path, content="text"):
        return self.call("create", {"path": self.absolute(path), "file_text": content}, "Created.")

    def refused(self, command, reason=""):
        self.call("bash", {"command": command}, None)
        self.event("permission.requested", permissionRequest={"kind": "shell", "toolCallId": self.last_call})
        if not reason:
            self.interrupt()
            return self.event("permission.completed", toolCallId=self.last_call, result={"kind": "cancelled"})
        decision = {"kind": "denied-interactively-by-user", "feedback": reason}
        self.event("permission.completed", toolCallId=self.last_call, result=decision)
        return self.result(f"The user rejected this tool call. User feedback: {reason}", error=True, code="denied")

    def blocked(self, command, reason):
        return self.call(
            "bash", {"command": command}, f"Denied by preToolUse hook: {reason}", error=True, code="denied"
        )

    def interrupt(self):
        return self.event("abort", reason="user_initiated")

    def skill(self, name, arguments="", *, body="Do the work."):
        self.call("skill", {"skill": name}, "Loaded.")
        self._invoked(name, body, "agent-invoked")
        return self.user(f'<skill-context name="{name}">\n{body}\n</skill-context>', source=f"skill-{name}")

    def slash(self, name, arguments="", *, body="Do the work."):
        return self._invoked(name, body, "user-invoked").person(f"/{name} {arguments}")

    def _invoked(self, name, body, trigger):
        path = f"{self.cwd}/.github/skills/{name}/SKILL.md"
        return self.event("skill.invoked", name=name, path=path, content=body, trigger=trigger)

    def subagent(self, task, *, kind="Explore", outcome="Done."):
        self.call("task", {"description": task, "prompt": task, "agent_type": kind}, outcome)
        child = Copilot(self.cwd, start=self.now)
        child.records, child.fields = self.records, {"agentId": child.id}
        child.event("subagent.started", toolCallId=self.last_call, agentName=kind)
        return child.user(task, source=f"agent-{self.id}")

    def fork(self):
        fork = Copilot(self.cwd, start=self.now)
        fork.records = [{**self.records[0], "data": fork.records[0]["data"]}, *self.records[1:]]
        return fork


class Gemini(Transcript):
    """Saved as JSON lines; `save_document` gives the older form."""

    def __init__(self, cwd, *, kind="main", **options):
        super().__init__(cwd, **options)
        self.digest = hashlib.sha256(self.cwd.encode()).hexdigest()
        self.children = []
        self.raw({"sessionId": self.id, "projectHash": self.digest, "startTime": self.tick(), "kind": kind})

    def default_path(self):
        return Path.home() / ".gemini/tmp" / self.digest[:8] / "chats" / f"session-{self.id}.jsonl"

    def save(self, path=None):
        super().save(path)
        if self.path == self.default_path():
            log = self.path.parent.with_name("logs.json")
            typed = json.loads(log.read_text()) if log.exists() else []
            log.write_text(json.dumps(typed if self.headless else [*typed, {"sessionId": self.id}]))
            log.with_name(".project_root").write_text(self.cwd, encoding="utf-8")
        for child in self.children:
            child.save(self.path.with_name(self.id) / f"{child.id}.jsonl")
        return self

    def save_document(self):
        messages = {record["id"]: record for record in self.records if "id" in record}
        self.path = self.default_path().with_suffix(".json")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text(json.dumps({**self.records[0], "messages": list(messages.values())}, indent=2))
        return self

    def message(self, kind, content, **fields):
        return self.raw({"id": str(uuid.uuid4()), "timestamp": self.tick(), "type": kind, "content": content, **fields})

    def user(self, text, **fields):
        return self.message("user", [{"text": text}], **fields)

    def person(self, text, **fields):
        return self.user(text, **fields)

    def agent(self, text, *, tokens=10):
        return self.message("gemini", text, model="model-d", tokens={"input": 100, "output": tokens})

    def call(self, tool, given, output="", **ending):
        call = {"id": f"{tool}_{uuid.uuid4().hex}", "name": tool, "args": given, "status": "scheduled"}
        self.last_call = self.message("gemini", "", toolCalls=[call]).records[-1]
        return self if output is None else self.result(output, **ending)

    def result(self, output, *, error=False, **fields):
        result = [{"functionResponse": {"response": {"error" if error else "output": output}}}]
        ending = {"status": "error" if error else "success", "result": result, "timestamp": self.tick(), **fields}
        self.raw({**self.last_call, "toolCalls": [{**self.last_call["toolCalls"][0], **ending}]})
        return self.message("user", result)

    def shell(self, command, output="", *, code=0):
        fields = f"Output: {output or '(empty)'}\n" + f"Exit Code: {code}\n" * bool(code) + "Process Group PGID: 7"
        return self.call(
            "run_shell_command", {"command": command}, f"<untrusted_context>\n{fields}\n</untrusted_context>"
        )

    def read(self, path, *, missing=False):
        return self.call("read_file", {"file_path": path}, "File not found." if missing else "text", error=missing)

    def edit(self, path, old="old", new="new"):
        return self.call("replace", {"file_path": path, "old_string": old, "new_string": new}, "Modified.")

    def write(self, path, content="text"):
        return self.call("write_file", {"file_path": path, "content": content}, "Created.")

    def refused(self, command, reason=""):
        output = "[Operation Cancelled] Reason: User denied execution."
        self.call("run_shell_command", {"command": command}, output, error=True, status="cancelled")
        self.interrupt().raw({"$rewindTo": self.last_call["id"]})
        return self.person(reason) if reason else self

    def blocked(self, command, reason):
        return self.call("run_shell_command", {"command": command}, f"Tool execution blocked: {reason}", error=True)

    def interrupt(self):
        return self.message("info", "Request cancelled.")

    def skill(self, name, arguments="", *, body="Do the work."):
        output = f'<activated_skill name="{name}">\n<instructions>\n{body}\n</instructions>\n</activated_skill>'
        return self.call("activate_skill", {"name": name}, output)

    def subagent(self, task, *, kind="Explore", outcome="Done."):
        child = Gemini(self.cwd, start=self.now, kind="subagent")
        self.call("invoke_agent", {"agent_name": kind, "prompt": task}, outcome, agentId=child.id)
        self.children.append(child.user(task))
        return child
