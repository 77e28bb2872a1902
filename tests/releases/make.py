"""Adds this release's data folder and project, made from the demo: python -m tests.releases.make"""

import contextlib
import io
import json
import shutil
from pathlib import Path

from agent_retro import __version__
from agent_retro.cli.main import run
from agent_retro.demo.stage import build_demo
from agent_retro.demo.story import story_text
from tests.hooks.client import Hooks

# Its path is stored in the fixture, so it says nothing about the machine.
STAGE = Path("/tmp/retro-release")
REMADE = ("*.lock", "lock", "python", "snapshots", "hooks", ".git")


def retro(*arguments):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert run([*map(str, arguments), "--json"]) == 0, arguments
    return json.loads(out.getvalue())


def decide(demo, target):
    """One of everything that a user can store."""
    answer = demo.folder / "answer.json"
    answer.write_text(json.dumps(json.loads(story_text("answer.json")) | {"page": retro("digest", "--unread")["page"]}))
    retro("judge", "--file", answer)
    path, database, wish, *_, covered = retro("findings", "--all")["findings"]
    retro("apply", retro("propose", path["id"])["id"])
    retro("propose", database["id"])
    retro("dismiss", covered["id"], "--reason", "We only use pnpm now.")
    said = wish["evidence"][0]
    retro("label", f"{said['session']}:{said['step']}", "--pushback")
    retro(
        "inspect", said["session"], "--note", json.dumps({"kind": "went well", "steps": [2], "text": "It read first."})
    )
    retro("guard", "propose", "--command", "git stash", "--reason", "Commit to a branch.")
    retro("guard", "approve", "git-stash")
    retro("export", "--out", target / "bundle.jsonl")
    retro("finish")
    Hooks(demo.project, "logged-session").work().stop()
    retro("batch")
    (demo.data / "settings.toml").write_text('[plugin]\noffer = "session"\n')


def main():
    target = Path(__file__).parent.resolve() / __version__
    target.mkdir()
    STAGE.mkdir()
    try:
        demo = build_demo(STAGE)
        with demo.entered():
            decide(demo, target)
            listed = {"sessions": retro("sessions")["sessions"], "messages": retro("messages")["messages"]}
        (target / "expected.json").write_text(json.dumps(listed, separators=(",", ":")) + "\n")
        for folder in (demo.data, demo.project):
            shutil.copytree(folder, target / folder.name, ignore=shutil.ignore_patterns(*REMADE))
    finally:
        shutil.rmtree(STAGE)


if __name__ == "__main__":
    main()
