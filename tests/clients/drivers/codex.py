from tests.clients.agents import Client
from tests.clients.model import Call


class Codex(Client):
    SESSION_KEY = "thread_id"

    def __init__(self, isolation):
        super().__init__(isolation)
        self.config = isolation.home / ".codex" / "config.toml"
        self.config.parent.mkdir(exist_ok=True)
        self.config.write_text(
            'model = "scripted"\nmodel_provider = "scripted"\ncheck_for_update_on_startup = false\n'
            "analytics.enabled = false\n"
            f'[model_providers.scripted]\nname = "scripted"\nbase_url = "{self.model.url}/v1"\n'
            'env_key = "SCRIPTED_API_KEY"\nwire_api = "responses"\n'
        )

    def translate(self, call):
        if call.tool == "Write":
            added = "".join(f"+{line}\n" for line in call.input["content"].splitlines())
            patch = f"*** Begin Patch\n*** Add File: {call.input['file_path']}\n{added}*** End Patch"
            call = Call("Bash", {"command": f"apply_patch <<'EOF'\n{patch}\nEOF"})
        if call.tool == "Bash":
            return Call("exec_command", {"cmd": call.input["command"], "login": False, "yield_time_ms": 30_000})
        return call

    def run(self, prompt, script=(), *flags, sandbox="danger-full-access", **options):
        """`codex exec`, trusting the installed hooks. `options` are those of `Isolation.run`."""
        command = ["codex", "exec", "--json", "--sandbox", sandbox, "--dangerously-bypass-hook-trust", *flags, prompt]
        return self._converse(command, script, options)

    def install_plugin(self):
        self.isolation.run("codex", "plugin", "marketplace", "add", self._marketplace())
        self.isolation.run("codex", "plugin", "add", "retro@retro")
