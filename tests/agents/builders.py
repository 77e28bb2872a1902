"""Transcripts of Pi, Qwen Code, Cursor and OpenCode, built as those of `tests.builders` are."""

import contextlib
import hashlib
import json
import re
import sqlite3
import uuid
from pathlib import Path

from tests.builders import Transcript


class Pi(Transcript):
    def __init__(self, cwd, **options):
        super().__init__(cwd, **options)
        self.parent = None
        self.raw({"type": "session", "version": 3, "id": self.id, "timestamp": self.tick(), "cwd": self.cwd})
        self.wait(seconds=-5 if self.headless else 0)

    def default_path(self):
        return Path.home() / ".pi/agent/sessions" / re.sub(r"\W", "-", self.cwd) / f"2026-03-02_{self.id}.jsonl"

    def entry(self, kind, **fields):
        entry = {"type": kind, "id": uuid.uuid4().hex[:8], "parentId": self.parent, "timestamp": self.tick(), **fields}
        self.parent = entry["id"]
        return self.raw(entry)

    def message(self, role, content, **fields):
        stamp = int(self.now.timestamp() * 1000)
        return self.entry("message", message={"role": role, "content": content, "timestamp": stamp, **fields})

    def user(self, text):
        return self.message("user", [{"type": "text", "text": text}])

    person = user

    def agent(self, text, *, tokens=10):
        usage = {"input": 100, "output": tokens, "cacheRead": 30, "cacheWrite": 5}
        return self.message("assistant", [{"type": "text", "text": text}], usage=usage, model="model-e")

    def call(self, tool, given, output="", *, error=False, **fields):
        self.message("assistant", [{"type": "toolCall", "id": "call_0", "name": tool, "arguments": given}])
        content = [{"type": "text", "text": output}]
        return self.message("toolResult", content, toolCallId="call_0", isError=error, **fields)

    def shell(self, command, output="", *, code=0):
        ending = f"\n\nCommand exited with code {code}" * bool(code)
        return self.call("bash", {"command": command}, output + ending, error=bool(code))

    def edit(self, path, old="old", new="new"):
        return self.call("edit", {"path": path, "edits": [{"oldText": old, "newText": new}]}, "Replaced.")

    def write(self, path, content="text"):
        return self.call("write", {"path": path, "content": content}, "Wrote.")

    def refused(self, command, reason=""):
        self.call("bash", {"command": command}, "Blocked by user", error=True).interrupt()
        return self.person(reason) if reason else self

    def blocked(self, command, reason):
        return self.call("bash", {"command": command}, f"Command blocked: {reason}", error=True)

    def interrupt(self):
        return self.message("assistant", [], stopReason="aborted")

    def fork(self):
        fork = Pi(self.cwd, start=self.now)
        fork.records, fork.parent = fork.records + self.records[1:], self.parent
        return fork


class Qwen(Transcript):
    def __init__(self, cwd, *, fields=None, **options):
        super().__init__(cwd, **options)
        self.fields, self.parent, self.children = fields or {}, None, []

    def default_path(self):
        return Path.home() / ".qwen/projects" / re.sub(r"\W", "-", self.cwd) / "chats" / f"{self.id}.jsonl"

    def save(self, path=None):
        super().save(path)
        if self.path == self.default_path():
            log = Path.home() / ".qwen/tmp" / hashlib.sha256(self.cwd.encode()).hexdigest() / "logs.json"
            log.parent.mkdir(parents=True, exist_ok=True)
            typed = json.loads(log.read_text()) if log.exists() else []
            log.write_text(json.dumps(typed if self.headless else [*typed, {"sessionId": self.id}]))
        for child, meta in self.children:
            child.save(self.path.parent.parent / "subagents" / self.id / f"agent-{child.fields['agentId']}.jsonl")
            child.path.with_suffix(".meta.json").write_text(json.dumps(meta))
        return self

    def record(self, kind, *parts, **fields):
        place = {"uuid": str(uuid.uuid4()), "parentUuid": self.parent, "sessionId": self.id, "cwd": self.cwd}
        self.parent = place["uuid"]
        message = {"message": {"parts": list(parts)}} if parts else {}
        return self.raw({**place, "timestamp": self.tick(), "type": kind, **message, **self.fields, **fields})

    def user(self, text, **fields):
        return self.record("user", {"text": text}, **{"provenance": "real_user", **fields})

    person = user

    def agent(self, text, *, tokens=10):
        usage = {"promptTokenCount": 100, "candidatesTokenCount": tokens, "totalTokenCount": 100 + tokens}
        return self.record("assistant", {"text": "Hm.", "thought": True}, {"text": text}, usageMetadata=usage)

    def call(self, tool, given, output="", *, status="success"):
        self.last_call = f"call_{uuid.uuid4().hex}"
        self.record("assistant", {"functionCall": {"id": self.last_call, "name": tool, "args": given}})
        answer = {"id": self.last_call, "response": {"output" if status == "success" else "error": output}}
        return self.record("tool_result", {"functionResponse": answer}, toolCallResult={"status": status})

    def shell(self, command, output="", *, code=0):
        text = (
            f"Command: {command}\nDirectory: (root)\nOutput: {output}\nError: (none)\nExit Code: {code}\nSignal: (none)"
        )
        return self.call("run_shell_command", {"command": command}, text, status="error" if code else "success")

    def edit(self, path, old="old", new="new"):
        return self.call("edit", {"file_path": self.absolute(path), "old_string": old, "new_string": new}, "Edited.")

    def write(self, path, content="text"):
        return self.call("write_file", {"file_path": self.absolute(path), "content": content}, "Created.")

    def refused(self, command, reason=""):
        output = "[Operation Cancelled] Reason: User did not allow tool call"
        self.call("run_shell_command", {"command": command}, output, status="cancelled")
        return self.person(reason) if reason else self

    def blocked(self, command, reason):
        output = f"Tool execution blocked by hook: {reason}"
        return self.call("run_shell_command", {"command": command}, output, status="error")

    def interrupt(self):
        return self.record("system", subtype="turn_result", systemPayload={"state": "cancelled"})

    def skill(self, name, arguments="", *, body="Do the work."):
        return self.call("skill", {"skill": name}, f"Base directory for this skill: /skills/{name}\nNote.\n\n{body}")

    def subagent(self, task, *, kind="Explore"):
        self.call("agent", {"description": task, "prompt": task, "subagent_type": kind}, "Done.")
        child = Qwen(self.cwd, id=self.id, start=self.now, fields={"agentId": self.last_call, "isSidechain": True})
        self.children.append((child, {"agentType": kind, "toolUseId": self.last_call}))
        return child.user(task)

    def fork(self):
        fork = Qwen(self.cwd, start=self.now)
        fork.records = [{**copy, "sessionId": fork.id, "forkedFrom": {"sessionId": self.id}} for copy in self.records]
        fork.parent = self.parent
        return fork


class Cursor(Transcript):
    def default_path(self):
        name = re.sub(r"[\W_]+", "-", self.cwd).strip("-")
        return Path.home() / ".cursor/projects" / name / "agent-transcripts" / self.id / f"{self.id}.jsonl"

    def message(self, role, *blocks):
        return self.raw({"role": role, "message": {"content": list(blocks)}})

    def person(self, text, before=""):
        return self.message("user", {"type": "text", "text": f"{before}<user_query>\n{text}\n</user_query>"})

    def agent(self, text):
        return self.message("assistant", {"type": "text", "text": text})

    def call(self, tool, given):
        return self.message("assistant", {"type": "tool_use", "name": tool, "input": given})

    def shell(self, command):
        return self.call("Shell", {"command": command})

    def interrupt(self):
        return self.raw({"type": "turn_ended", "status": "aborted"})


_TABLES = """
CREATE TABLE IF NOT EXISTS session (
    id PRIMARY KEY, parent_id, directory, title, permission, time_created, time_updated
);
CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, time_updated, data);
CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, time_updated, data);
"""


class OpenCode(Transcript):
    """Its records are the messages of an export. `save` puts them into the database."""

    def __init__(self, cwd, *, parent=None, **options):
        super().__init__(cwd, **{"id": f"ses_{uuid.uuid4().hex}", **options})
        rules = [{"permission": "question", "pattern": "*", "action": "deny"}] if self.headless else None
        self.info = {"id": self.id, "parentID": parent, "directory": self.cwd, "title": "Cart", "permission": rules}
        self.info["time"] = {"created": self.moment()}

    def moment(self):
        self.tick()
        return int(self.now.timestamp() * 1000)

    def default_path(self):
        return Path.home() / ".local/share/opencode/opencode.db"

    def save(self, path=None):
        self.path = Path(path or self.default_path())
        self.path.parent.mkdir(parents=True, exist_ok=True)
        info, now = self.info, self.moment()
        with contextlib.closing(sqlite3.connect(self.path)) as connection, connection:
            connection.executescript(_TABLES)
            row = (self.id, info["parentID"], self.cwd, "Cart", json.dumps(info["permission"]), info["time"]["created"])
            connection.execute("INSERT OR REPLACE INTO session VALUES (?, ?, ?, ?, ?, ?, 0)", row)
            for table in ("message", "part"):
                connection.execute(f"DELETE FROM {table} WHERE session_id = ?", (self.id,))
            for position, message in enumerate(self.records):
                name, created = f"msg_{position:04}{self.id}", message["info"]["time"]["created"]
                row = (name, self.id, created, now, json.dumps(message["info"]))
                connection.execute("INSERT INTO message VALUES (?, ?, ?, ?, ?)", row)
                rows = [(f"{name}{n}", name, self.id, now, json.dumps(part)) for n, part in enumerate(message["parts"])]
                connection.executemany("INSERT INTO part VALUES (?, ?, ?, ?, ?)", rows)
        return self

    def export(self):
        return json.dumps({"info": self.info, "messages": self.records}, indent=2, ensure_ascii=False)

    def person(self, text, *more):
        info = {"role": "user", "time": {"created": self.moment()}}
        return self.raw({"info": info, "parts": [{"type": "text", "text": text}, *more]})

    def reply(self, *parts, tokens=10, **fields):
        times = {"created": self.moment(), "completed": self.moment()}
        spent = {"input": 100, "output": tokens, "reasoning": 0, "cache": {"read": 30, "write": 5}}
        info = {"role": "assistant", "time": times, "tokens": spent, "modelID": "model-f", **fields}
        return self.raw({"info": info, "parts": [{"type": "step-start"}, *parts]})

    def agent(self, text, **options):
        return self.reply({"type": "text", "text": text}, **options)

    def call(self, tool, given, output="", *, error=False, **metadata):
        ending = {"status": "error", "error": output} if error else {"status": "completed", "output": output}
        return self.reply({"type": "tool", "tool": tool, "state": {"input": given, "metadata": metadata, **ending}})

    def shell(self, command, output="", *, code=0):
        return self.call("bash", {"command": command}, output, exit=code)

    def interrupt(self):
        return self.reply(error={"name": "MessageAbortedError"}, tokens=0)

    def fork(self):
        fork = OpenCode(self.cwd, start=self.now)
        fork.records = list(self.records)
        return fork
