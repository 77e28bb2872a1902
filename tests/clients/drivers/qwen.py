from typing import ClassVar

from tests.clients.agents import Client


class Qwen(Client):
    TOOLS: ClassVar = {"Bash": "run_shell_command", "Write": "write_file", "Edit": "edit", "Read": "read_file"}

    def __init__(self, isolation):
        super().__init__(isolation)
        settings = {
            "security": {"auth": {"selectedType": "anthropic"}},
            "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "model": {"name": "scripted"},
            "memory": {"enableManagedAutoMemory": False},  # it would take replies from the script
        }
        self.config = self._configure(".qwen/settings.json", settings)
        isolation.environment["QWEN_CODE_NO_RELAUNCH"] = "true"
        # It stops reading when the shell exits, and on a busy machine loses what is still in the pipe.
        linger = self.config.with_name("linger.sh")
        linger.write_text("trap 'sleep 0.2' EXIT\n")
        isolation.environment["BASH_ENV"] = str(linger)

    def run(self, prompt, script=(), *flags, **options):
        """`qwen -p` with everything allowed. `options` are those of `Isolation.run`."""
        command = ["qwen", "-p", prompt, "--output-format", "stream-json", "--yolo", *flags]
        return self._converse(command, script, options)

    def install_plugin(self):
        self.isolation.run("qwen", "extensions", "install", f"{self._marketplace()}:retro", "--consent")
