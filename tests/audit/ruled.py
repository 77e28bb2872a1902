"""A project whose rules were committed before its first session."""

import os
import subprocess

from tests.builders import FIRST_DAY
from tests.effect.story import Story

CHECK = "Run `make test` before you commit."


class Ruled(Story):
    def commit(self, day=-1):
        moment = f"{int(FIRST_DAY.timestamp()) + day * 86400} +0000"
        self.git("add", "-A")
        dated = {**os.environ, "GIT_COMMITTER_DATE": moment, "GIT_AUTHOR_DATE": moment}
        subprocess.run(["git", "commit", "-qm", "Change"], cwd=self.project, check=True, env=dated)

    def rules(self, *rules, file="CLAUDE.md", files=(), day=-1):
        for name in files:
            self.write(name, f"{name}\n")
        self.write(file, "# Shop\n\n" + "".join(f"- {rule}\n" for rule in rules))
        self.commit(day)

    def commits(self, sessions, *before, **options):
        saved = []
        for _ in range(sessions):
            session = self.session(**options).edit("cart.py")
            for command in before:
                session.shell(command)
            saved.append(session.shell("git commit -am fix").save())
        return saved

    def audit(self, *flags):
        return self.retro("rules", "--json", *flags).json["rules"]

    def verdicts(self):
        return [rule["verdict"] for rule in self.audit()]

    def fix(self, place="CLAUDE.md:3"):
        (drafted,) = self.retro("rules", "fix", place, "--json").json["fixes"]
        return drafted
