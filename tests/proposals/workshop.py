"""A project with one session in which a person states a rule, and the commands that turn that into a lesson."""

import json
import os
import subprocess
from pathlib import Path

from agent_retro.base.memory_index import default_memory_folder
from tests.builders import Claude

SAID = "no, we install everything with pnpm in this repo"
LESSON = "Install packages with pnpm."


class Workshop:
    def __init__(self, project, retro):
        self.project, self.retro = project, retro
        self.session = Claude(project).person(SAID).agent("Understood.").save()
        self.memory = Path(default_memory_folder(str(project)))

    def cite(self, session=None, step=1, quote="install everything with pnpm"):
        return {"session": (session or self.session).id, "step": step, "quote": quote}

    def request(self, **fields):
        path = self.project.parent / "proposal.json"
        usual = {"lesson": LESSON, "why": "The lock file is pnpm's.", "evidence": [self.cite()]}
        path.write_text(json.dumps({**usual, **fields}))
        return path

    def propose(self, *flags, **fields):
        return self.retro("propose", "--file", self.request(**fields), "--json", *flags).json

    def refusal(self, **fields):
        """The reason for which the request is refused."""
        return self.retro("propose", "--file", self.request(**fields), expect=1).err

    def apply(self, **fields):
        """Propose and approve. Returns the proposal as applied."""
        return self.retro("apply", self.propose(**fields)["id"], "--json").json["proposals"][0]

    def write(self, name, content):
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, name):
        return (self.project / name).read_bytes().decode()

    def commit(self, when="2026-01-01T12:00:00Z"):
        dates = {"GIT_AUTHOR_DATE": when, "GIT_COMMITTER_DATE": when}
        subprocess.run(["git", "add", "-A"], check=True)
        subprocess.run(["git", "commit", "-qm", "Change"], check=True, env={**os.environ, **dates})

    def files(self):
        """Everything of the user's that retro could write: each file's bytes, and None for a folder."""
        paths = [path for top in (self.project, self.memory) for path in top.rglob("*") if ".git" not in path.parts]
        return {path: path.read_bytes() if path.is_file() else None for path in paths}

    def remember(self, name, summary, *, kind="feedback", body="", indexed=True, cue=None):
        """An entry of native memory, as the client writes it."""
        front = f"---\nname: {name}\ndescription: {summary}\nmetadata:\n  type: {kind}\n---\n"
        path = self.write(self.memory / f"{name}.md", f"{front}\n{body or summary}\n")
        if indexed:
            with (self.memory / "MEMORY.md").open("a", encoding="utf-8", newline="") as index:
                index.write(f"- [{name}]({name}.md) — {cue or summary}\n")
        return path

    @property
    def index(self):
        return self.read(self.memory / "MEMORY.md").splitlines()
