"""A project's life around one lesson, a session a day."""

import subprocess
from datetime import timedelta

import tomli_w

from tests.builders import FIRST_DAY, Claude

RULE = "Install packages with uv add, never with pip."
PIP = {"command": "pip install", "chance": {"command": "uv add"}}
CORRECTION = "No, don't use pip install here. I told you to use uv."


class Story:
    def __init__(self, project, retro):
        self.project, self.retro, self.day = project, retro, 0

    def session(self, agent=Claude, **options):
        self.day += 1
        return agent(self.project, day=self.day, **options).person("Add the dependency")

    def mistakes(self, sessions, **options):
        return [self.session(**options).shell("pip install x").person(CORRECTION).save() for _ in range(sessions)]

    def kept(self, sessions, **options):
        return [self.session(**options).shell("uv add x").save() for _ in range(sessions)]

    def lesson(self, trigger=PIP, *, file="CLAUDE.md", content=f"# Shop\n\n- {RULE}\n"):
        """A teammate's lesson, which takes effect tonight."""
        self.write(file, content)
        since = (FIRST_DAY + timedelta(days=self.day, hours=10)).timestamp()
        record = {"version": 1, "text": RULE, "file": file, "line": RULE, "since": since}
        self.write(".retro/lessons/p-aaaaaa.toml", tomli_w.dumps(record | ({"trigger": trigger} if trigger else {})))

    def write(self, name, content):
        (self.project / name).parent.mkdir(parents=True, exist_ok=True)
        (self.project / name).write_text(content)

    def read(self, name):
        return (self.project / name).read_text()

    def git(self, *arguments):
        subprocess.run(["git", *arguments], cwd=self.project, check=True, capture_output=True)

    def commit(self):
        self.git("add", ".")
        self.git("commit", "-m", "Change")

    def effect(self, *options):
        (effect,) = self.retro("lessons", "--json", *options).json["lessons"]
        return effect

    def climb(self):
        (rung,) = self.retro("lessons", "next", "--json").json["next"]
        return rung
