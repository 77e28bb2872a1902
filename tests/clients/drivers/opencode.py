from typing import ClassVar

from tests.clients.agents import Client
from tests.clients.isolation import KEY


class OpenCode(Client):
    TOOLS: ClassVar = {"Bash": "bash", "Write": "write", "Edit": "edit", "Read": "read"}
    FIELDS: ClassVar = {"file_path": "filePath", "old_string": "oldString", "new_string": "newString"}
    REQUIRED: ClassVar = {"bash": ["description"]}
    SESSION_KEY = "sessionID"

    def __init__(self, isolation):
        super().__init__(isolation)
        provider = {"npm": "@ai-sdk/anthropic", "options": {"baseURL": f"{self.model.url}/v1", "apiKey": KEY}}
        settings = {
            "provider": {"scripted": {**provider, "models": {"scripted": {}}}},
            "model": "scripted/scripted",
            "share": "disabled",
            "snapshot": False,
        }
        self.config = self._configure(".config/opencode/opencode.json", settings)
        switches = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        isolation.environment |= {f"OPENCODE_DISABLE_{switch}": "1" for switch in switches}
        isolation.environment["npm_config_offline"] = "true"
        # With a plugin, it would wait over a minute for this package, which the plugin does not need.
        (self.config.parent / "node_modules").mkdir()
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        self._configure(".config/opencode/package-lock.json", lock)

    def run(self, prompt, script=(), *flags, **options):
        """`opencode run` with everything allowed. `options` are those of `Isolation.run`."""
        # It puts quotes round an argument that holds a space.
        command = ["opencode", "run", "--format", "json", "--auto", *flags, "--", *prompt.split(" ")]
        return self._converse(command, script, options)

    def install_plugin(self):
        self.isolation.run("opencode", "plugin", "--global", self._marketplace() / "plugins/opencode")
