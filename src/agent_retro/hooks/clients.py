"""The clients that run the hooks, and where they differ."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Client:
    """`asks`: it puts a hook's question to the user. `warns`: it gives the model a hook's words before a call."""

    def __init__(self, name: str, *, asks: bool, warns: bool, interview: str = '"do a retro"') -> None:
        self.name, self.asks, self.warns, self.interview = name, asks, warns, interview


CLAUDE = Client("claude", asks=True, warns=True, interview="/retro:retro")
CODEX = Client("codex", asks=False, warns=True, interview="$retro:retro")  # a question is a failed hook: the call runs
COPILOT = Client("copilot", asks=True, warns=True)
GEMINI = Client("gemini", asks=False, warns=False)  # a question is undocumented, and ends a run with no terminal
QWEN = Client("qwen", asks=True, warns=False)

GEMINI_EVENTS = {
    "BeforeAgent": "UserPromptSubmit",
    "BeforeTool": "PreToolUse",
    "AfterTool": "PostToolUse",
    "PreCompress": "PreCompact",
    "AfterAgent": "Stop",
}


def client_of(payload: dict[str, Any], event_name: str, transcript: str) -> Client:
    """By what only a hook is given: an agent's shell hands its other variables on to any client that it starts."""
    if payload.get("client") in ("opencode", "pi"):  # from plugins/bridge.js
        return Client(payload["client"], asks=False, warns=False)
    if "turn_id" in payload or os.path.basename(transcript).startswith("rollout-"):
        return CODEX
    if "QWEN_PROJECT_DIR" in os.environ:
        return QWEN
    if event_name in GEMINI_EVENTS or "GEMINI_CWD" in os.environ:
        return GEMINI
    return COPILOT if "COPILOT_PLUGIN_ROOT" in os.environ else CLAUDE


def is_attended(client: Client, payload: dict[str, Any], transcript: str) -> bool:
    """Whether a person is there, as opposed to `claude -p`, `codex exec` or a program."""
    if client is CLAUDE:
        told = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED")
        return told != "0" if told else not os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
    if client is CODEX:  # its rollout opens with what started it
        if not os.path.isfile(transcript):
            return False
        with open(transcript, "rb") as file:
            opening = file.read(8192).partition(b"\n")[0].replace(b" ", b"")
        return b'"source":"exec"' not in opening and b'"source":{' not in opening
    if "attended" in payload:
        return payload["attended"] is True
    # The others tell a hook nothing of this. Their command line does, two processes up: beyond the hook's shell.
    try:
        words = _process(_process(os.getppid())[0])[1]
    except (OSError, ValueError, IndexError):
        return True
    return not any(word.partition("=")[0] in ("-p", "--prompt") for word in words)


def _process(number: int) -> tuple[int, list[str]]:
    """Its parent's number, and its command line."""
    if os.path.isdir("/proc/self"):
        with open(f"/proc/{number}/stat", "rb") as status, open(f"/proc/{number}/cmdline", "rb") as line:
            return int(status.read().rpartition(b")")[2].split()[1]), os.fsdecode(line.read()).split("\0")
    import subprocess

    listed = subprocess.run(["ps", "-ww", "-o", "ppid=,args=", "-p", str(number)], capture_output=True).stdout
    parent, *words = os.fsdecode(listed).split()
    return int(parent), words
