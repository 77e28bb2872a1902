"""What a client sends to the hooks, without the client."""

import json
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

from agent_retro.hooks.main import respond

ROOT = Path(__file__).parents[2]


def hook_command(event_name="Stop"):
    return json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"][event_name][0]["hooks"][0]["command"]


def run_hook(given, *, root=ROOT, **environment):
    """Start the hook as a client does, through the shell. A variable given as None is unset."""
    environment = {**os.environ, "CLAUDE_PLUGIN_ROOT": str(root), "RETRO_PYTHON": sys.executable, **environment}
    return subprocess.run(
        ["/bin/sh", "-c", hook_command()],
        input=given if isinstance(given, bytes) else json.dumps(given).encode(),
        env={name: str(value) for name, value in environment.items() if value is not None},
        capture_output=True,
        timeout=60,
    )


class Hooks:
    """One session. The hooks run in this process. `fields` go into every event."""

    def __init__(self, cwd, session=None, **fields):
        self.cwd = Path(cwd)
        self.session = session or str(uuid.uuid4())
        self.fields = fields

    def payload(self, event_name, **fields):
        common = {"session_id": self.session, "cwd": str(self.cwd), "hook_event_name": event_name}
        return {**common, **self.fields, **fields}

    def fire(self, event_name, **fields):
        """The hook's reply; empty if it printed nothing."""
        return json.loads(respond(json.dumps(self.payload(event_name, **fields)).encode()) or "{}")

    def start(self, source="startup"):
        return self.fire("SessionStart", source=source).get("systemMessage", "")

    def stop(self):
        return self.fire("Stop").get("systemMessage", "")

    def before(self, command):
        """What the hook decides about a shell command."""
        return self.fire("PreToolUse", tool_name="Bash", tool_input={"command": command}).get("hookSpecificOutput", {})

    def prompt(self, text):
        self.fire("UserPromptSubmit", prompt=text)
        return self

    def shell(self, command, output="", *, failed=False):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        if failed:
            self.fire("PostToolUseFailure", **call, error=f"Exit code 1\n{output}")
        else:
            self.fire("PostToolUse", **call, tool_response={"stdout": output, "stderr": ""})
        return self

    def edit(self, *paths, tool="Edit"):
        for path in paths:
            self.fire("PostToolUse", tool_name=tool, tool_input={"file_path": str(self.cwd / path)})
        return self

    def work(self):
        """Just enough to be worthy."""
        return self.edit("cart.py", "cart.py", "tax.py")


class Clock:
    """Replaces `time.time`, starting on a Monday morning in local time. Each look at it takes 10 ms."""

    def __init__(self, monkeypatch):
        self.now = time.mktime((2026, 3, 2, 9, 0, 0, 0, 0, -1))
        monkeypatch.setattr(time, "time", self.read)

    def read(self):
        self.now += 0.01
        return self.now

    def wait(self, days=0, hours=0, minutes=0):
        self.now += ((days * 24 + hours) * 60 + minutes) * 60


def write_settings(text="", *, update_index=False):
    """The user's settings. `text` continues the table [plugin]."""
    path = Path(os.environ["RETRO_HOME"], "settings.toml")
    path.parent.mkdir(mode=0o700, exist_ok=True)
    path.write_text(f"[plugin]\nupdate_index = {str(update_index).lower()}\n{text}\n")
