from typing import ClassVar

from tests.clients.agents import Client
from tests.clients.isolation import KEY


class Copilot(Client):
    TOOLS: ClassVar = {"Bash": "bash", "Write": "create", "Edit": "edit", "Read": "view"}
    FIELDS: ClassVar = {"file_path": "path", "content": "file_text", "old_string": "old_str", "new_string": "new_str"}
    REQUIRED: ClassVar = {"bash": ["description"]}
    SESSION_KEY = "sessionId"

    def __init__(self, isolation):
        super().__init__(isolation)
        isolation.environment |= {
            "COPILOT_OFFLINE": "true",  # no sign-in, telemetry or update
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": self.model.url,
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": "claude-sonnet-4.5",
        }

    def run(self, prompt, script=(), *flags, **options):
        """`copilot -p` with everything allowed. `options` are those of `Isolation.run`."""
        command = ["copilot", "-p", prompt, "--output-format", "json", "--allow-all", *flags]
        return self._converse(command, script, options)

    def install_plugin(self):
        self.isolation.run("copilot", "plugin", "marketplace", "add", self._marketplace())
        self.isolation.run("copilot", "plugin", "install", "retro@retro")
