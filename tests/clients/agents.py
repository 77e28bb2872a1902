"""Claude Code and Codex, run without a terminal against the scripted model."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from tests.clients.model import Request

ROOT = Path(__file__).parents[2]
PLUGIN_PARTS = (".claude-plugin", "bin", "hooks", "skills", "src", "pyproject.toml", "README.md", "LICENSE")


def copy_plugin(folder):
    """The plugin as a user's clone has it, without the clients and environments that lie in a developer's."""
    folder.mkdir(parents=True)
    for part in PLUGIN_PARTS:
        if (ROOT / part).is_dir():
            shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns("__pycache__"))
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


class _Client:
    def __init__(self, isolation):
        self.isolation, self.model = isolation, isolation.model
        self.plugin = isolation.home.parent / "plugin"

    def _converse(self, command, script, options):
        self.model.script.clear()
        self.model.script.extend(script)
        before = len(self.model.requests)
        done = self.isolation.run(*command, **options)
        events = [json.loads(line) for line in done.stdout.split("\n") if line.startswith("{")]
        session = next(filter(None, (event.get("session_id") or event.get("thread_id") for event in events)), "")
        return Run(session, self.model.requests[before:], events)

    def _marketplace(self):
        return self.plugin if self.plugin.exists() else copy_plugin(self.plugin)


class Claude(_Client):
    def __init__(self, isolation):
        super().__init__(isolation)
        (isolation.home / ".claude").mkdir(exist_ok=True)

    def run(self, prompt, script=(), *flags, allowed="Bash,Read,Edit,Write,Skill", **options):
        """`claude -p` with the shell and the file tools allowed. `options` are those of `Isolation.run`."""
        command = ["claude", "-p", prompt, "--output-format", "stream-json", "--verbose", *flags]
        return self._converse([*command, "--allowedTools", allowed], script, options)

    def install_plugin(self):
        self.isolation.run("claude", "plugin", "marketplace", "add", self._marketplace())
        self.isolation.run("claude", "plugin", "install", "retro@retro")


class Codex(_Client):
    def __init__(self, isolation):
        super().__init__(isolation)
        self.config = isolation.home / ".codex" / "config.toml"
        self.config.parent.mkdir(exist_ok=True)
        self.config.write_text(
            'model = "scripted"\nmodel_provider = "scripted"\ncheck_for_update_on_startup = false\n'
            f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{self.model.url}/v1"\n'
            'env_key = "SCRIPTED_API_KEY"\nwire_api = "responses"\n'
        )

    def run(self, prompt, script=(), *flags, sandbox="danger-full-access", **options):
        """`codex exec`, trusting the installed hooks. `options` are those of `Isolation.run`."""
        command = ["codex", "exec", "--json", "--sandbox", sandbox, "--dangerously-bypass-hook-trust", *flags, prompt]
        return self._converse(command, script, options)

    def install_plugin(self):
        self.isolation.run("codex", "plugin", "marketplace", "add", self._marketplace())
        self.isolation.run("codex", "plugin", "add", "retro@retro")
