from tests.clients.agents import Client


class Claude(Client):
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
