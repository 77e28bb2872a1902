from typing import ClassVar

from tests.clients.agents import Client
from tests.clients.isolation import KEY


class Pi(Client):
    TOOLS: ClassVar = {"Bash": "bash", "Write": "write", "Edit": "edit", "Read": "read"}
    FIELDS: ClassVar = {"file_path": "path", "old_string": "oldText", "new_string": "newText"}
    SESSION_KEY = "id"

    def __init__(self, isolation):
        super().__init__(isolation)
        provider = {"baseUrl": self.model.url, "api": "anthropic-messages", "apiKey": KEY}
        self._configure(
            ".pi/agent/models.json", {"providers": {"scripted": {**provider, "models": [{"id": "scripted"}]}}}
        )
        isolation.environment |= {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}

    def run(self, prompt, script=(), *flags, **options):
        """`pi -p`, which asks for no permission. `options` are those of `Isolation.run`."""
        return self._converse(
            ["pi", "--model", "scripted/scripted", "--mode", "json", *flags, "-p", prompt], script, options
        )

    def install_plugin(self):
        self.isolation.run("pi", "install", self._marketplace() / "plugins/pi")
