"""A place for a real client to run: an empty environment, a throwaway home, and a network that ends at the model."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.clients.model import Model

CLIENTS = Path(__file__).parent / "node_modules" / ".bin"
NAMES = ("claude", "codex", "copilot", "gemini", "opencode", "pi", "qwen")
KEY = "made-up-key-for-the-scripted-model"

# Runs in a new network namespace: raises its loopback, hands a listening socket out, and keeps the namespace alive.
_KEEPER = """
import fcntl, socket, struct, sys
with socket.socket() as control:
    fcntl.ioctl(control, 0x8914, struct.pack("16sH22x", b"lo", 0x41))  # SIOCSIFFLAGS: up and running
listener = socket.create_server(("127.0.0.1", 0))
parent = socket.socket(fileno=0)
socket.send_fds(parent, [b"."], [listener.fileno()])
parent.recv(1)
"""


def missing(reason):
    """Skip the test on a developer's machine. In CI a skip would hide that it never ran."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


class Isolation:
    """Where the system grants no network namespace, the model is also the proxy, and refuses every other address."""

    def __init__(self, home, project, scratch, stack):
        self.home, self.project = home, project
        self.prefix, listener = _private_network(stack) or ([], socket.create_server(("127.0.0.1", 0)))
        self.model = Model(listener)
        stack.callback(self.model.server_close)
        stack.callback(self.model.shutdown)
        tools = [os.path.dirname(found) for found in map(shutil.which, ("node", "git", "tmux")) if found]
        self.environment = {
            "PATH": os.pathsep.join(dict.fromkeys([str(CLIENTS), *tools, "/usr/bin", "/bin"])),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": "/bin/bash",
            "HOME": str(home),
            "RETRO_HOME": str(home / "retro"),
            "RETRO_PYTHON": sys.executable,
            "CLAUDE_CONFIG_DIR": str(home / ".claude"),
            "CODEX_HOME": str(home / ".codex"),
            **dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR", "XDG_RUNTIME_DIR", "TMUX_TMPDIR"), str(scratch)),
            **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), self.model.url),
            **dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1"),
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": self.model.url,
            "SCRIPTED_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def run(self, *command, cwd=None, environment=None, check=True, timeout=120):
        """Run a program in here, by default in the project, and return its `CompletedProcess` with text."""
        done = subprocess.run(
            [*self.prefix, *map(str, command)],
            cwd=cwd or self.project,
            env={**self.environment, **(environment or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
        if self.model.faults:
            raise self.model.faults.pop()
        assert not check or done.returncode == 0, done
        return done


def _private_network(stack):
    """The command that enters a loopback-only network, and a socket that listens in it; None where there is none."""
    unshare, nsenter = shutil.which("unshare"), shutil.which("nsenter")
    if not (unshare and nsenter):
        return None
    ours, theirs = socket.socketpair()
    with theirs:
        keeper = subprocess.Popen(
            [unshare, "--net", sys.executable, "-I", "-S", "-c", _KEEPER], stdin=theirs, stderr=subprocess.DEVNULL
        )
    stack.callback(keeper.wait)
    stack.enter_context(contextlib.closing(ours))
    _, descriptors, _, _ = socket.recv_fds(ours, 1, 1)
    if not descriptors:
        return None
    return [nsenter, f"--net=/proc/{keeper.pid}/ns/net"], socket.socket(fileno=descriptors[0])
