"""What the real clients share, run without a terminal against the scripted model. Each has a file in `drivers`."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from tests.clients.model import Call, Request

ROOT = Path(__file__).parents[2]
PLUGIN_PARTS = (".claude-plugin", "bin", "hooks", "plugins", "skills", "src", "pyproject.toml", "README.md", "LICENSE")


def copy_plugin(folder):
    """The plugin as a user's clone has it, without the clients and environments that lie in a developer's."""
    folder.mkdir(parents=True)
    for part in PLUGIN_PARTS:
        if (ROOT / part).is_dir():
            shutil.copytree(ROOT / part, folder / part, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / part, folder / part)
    return folder


@dataclass
class Run:
    """One run of a client: what the model was sent, and the JSON events that the client printed."""

    session: str
    requests: list[Request]
    events: list[dict]

    @property
    def sent(self):
        """The text of the last request, which holds the whole conversation."""
        return self.requests[-1].text

    @property
    def results(self):
        return self.requests[-1].results


class Client:
    """A script's calls are written as Claude Code's. `TOOLS` and `FIELDS` say what this client calls them."""

    TOOLS: ClassVar = {}
    FIELDS: ClassVar = {}
    REQUIRED: ClassVar = {}
    """By the client's tool, the fields without which it refuses a call."""
    SESSION_KEY = "session_id"

    def __init__(self, isolation):
        self.isolation, self.model = isolation, isolation.model
        self.model.translate = self.translate
        self.plugin = isolation.home.parent / "plugin"

    def translate(self, call):
        if call.tool not in self.TOOLS:
            return call
        tool, given = self.TOOLS[call.tool], {self.FIELDS.get(key, key): value for key, value in call.input.items()}
        return Call(tool, {**dict.fromkeys(self.REQUIRED.get(tool, ()), "As scripted"), **given})

    def _converse(self, command, script, options):
        self.model.script.clear()
        self.model.script.extend(script)
        self.model.translate = self.translate
        before = len(self.model.requests)
        done = self.isolation.run(*command, **options)
        events = [json.loads(line) for line in done.stdout.split("\n") if line.startswith("{")]
        session = next(filter(None, (event.get(self.SESSION_KEY) for event in events)), "")
        return Run(session, self.model.requests[before:], events)

    def _configure(self, name, settings):
        """Write a JSON file below the home, and return its path."""
        path = self.isolation.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(settings))
        return path

    def _marketplace(self):
        return self.plugin if self.plugin.exists() else copy_plugin(self.plugin)
