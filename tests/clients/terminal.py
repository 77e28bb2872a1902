"""A client's own terminal interface, in tmux."""

import contextlib
import json
import shlex
import shutil
import time

import pytest

from tests.clients.isolation import KEY, missing


class Terminal:
    def __init__(self, isolation):
        self.isolation = isolation

    def tmux(self, *arguments, check=True):
        return self.isolation.run("tmux", "-u", "-f", "/dev/null", *arguments, check=check).stdout

    def screen(self):
        """What has been shown, with white space evened out so that wrapping makes no difference."""
        return " ".join(self.tmux("capture-pane", "-p", "-J", "-S", "-200").split())

    def wait_for(self, text, seconds=60):
        deadline = time.monotonic() + seconds
        while text not in (screen := self.screen()):
            if time.monotonic() > deadline:
                pytest.fail(f"{text!r} never showed:\n{self.tmux('capture-pane', '-p')}")
            time.sleep(0.15)
        return screen

    def press(self, key):
        self.tmux("send-keys", key)

    def enter(self):
        """Press Enter until the model is asked. The client drops a key that follows a paste or a new prompt at once."""
        model = self.isolation.model
        asked = len(model.requests) + len(model.asides)
        for _ in range(8):
            time.sleep(0.5)
            self.press("Enter")
            deadline = time.monotonic() + 8
            while time.monotonic() < deadline:
                if len(model.requests) + len(model.asides) > asked:
                    return
                time.sleep(0.1)

    def say(self, text, script=()):
        """Type a message, to which the model answers with the script."""
        self.isolation.model.script.extend(script)
        self.tmux("send-keys", "-l", text)
        self.wait_for(text)
        if script:
            self.enter()
        else:
            time.sleep(1)
            self.press("Enter")


@contextlib.contextmanager
def _opened(isolation, command, ready):
    if not shutil.which("tmux"):
        missing("tmux is not installed.")
    terminal = Terminal(isolation)
    terminal.tmux("new-session", "-d", "-x", "120", "-y", "70", "-c", isolation.project, shlex.join(command))
    try:
        terminal.wait_for(ready)
        yield terminal
    finally:
        terminal.tmux("kill-server", check=False)  # the server of this test's own TMUX_TMPDIR


def claude_terminal(claude, *flags):
    isolation = claude.isolation
    path = isolation.home / ".claude" / ".claude.json"
    state = json.loads(path.read_text()) if path.exists() else {}
    state["hasCompletedOnboarding"] = True
    state["customApiKeyResponses"] = {"approved": [KEY[-20:]]}
    state["projects"] = {str(isolation.project): {"hasTrustDialogAccepted": True}}
    path.write_text(json.dumps(state))
    return _opened(isolation, ["claude", "--permission-mode", "acceptEdits", *flags], "accept edits on")


def copilot_terminal(copilot, *flags):
    trust = {"COPILOT_ALLOW_ALL": "true"}  # the folder, and every tool
    copilot.isolation.environment |= trust
    return _opened(copilot.isolation, ["copilot", *flags], "commands")
