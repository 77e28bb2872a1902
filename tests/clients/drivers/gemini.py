from typing import ClassVar

from tests.clients.agents import Client
from tests.clients.isolation import KEY


class Gemini(Client):
    TOOLS: ClassVar = {"Bash": "run_shell_command", "Write": "write_file", "Edit": "replace", "Read": "read_file"}
    REQUIRED: ClassVar = {"replace": ["instruction"]}

    def __init__(self, isolation):
        super().__init__(isolation)
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "model": {"name": "gemini-2.5-pro"},
        }
        self.config = self._configure(".gemini/settings.json", settings)
        isolation.environment |= {
            "GEMINI_API_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": self.model.url,
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def run(self, prompt, script=(), *flags, **options):
        """`gemini -p` with everything allowed. `options` are those of `Isolation.run`."""
        command = ["gemini", "-p", prompt, "--output-format", "stream-json", "--yolo", *flags]
        return self._converse(command, script, options)

    def install_plugin(self):
        self.isolation.run("gemini", "extensions", "link", self._marketplace() / "plugins/gemini", "--consent")
