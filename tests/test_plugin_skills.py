"""The plugin's skills name only commands and flags that exist, and allow none that approves."""

import json
import re
import shlex

import click
import pytest

from agent_retro import __version__
from agent_retro.cli.main import retro as command_table
from tests.hooks.client import ROOT, Hooks

SKILLS = sorted(ROOT.glob("skills/*/SKILL.md"))
each_skill = pytest.mark.parametrize("skill", SKILLS, ids=lambda path: path.parent.name)


@each_skill
def test_its_commands_and_flags_exist(skill):
    text = skill.read_text(encoding="utf-8").split("---\n", 2)[2]
    lines = re.findall(r"`(retro [^`]+)`", text) + re.findall(r"^\s*(retro [a-z-]+ .+?)\\?$", text, re.M)
    assert lines

    for line in lines:
        command, context = command_table, click.Context(command_table)
        for word in shlex.split(line)[1:]:
            if word.startswith("--"):
                assert word in ["--help", *(flag for option in command.params for flag in option.opts)], line
            elif command is command_table or word in getattr(command, "commands", ()):
                command = command.get_command(context, word)
                assert command, line


@each_skill
def test_it_lets_no_approval_through_unasked(skill, project):
    """Where hooks are off, `allowed-tools` alone would decide."""
    for allowed in re.findall(r"Bash\((.*?)\)", skill.read_text(encoding="utf-8").split("---\n")[1]):
        for ending in ("apply p-1", "approve stash", "update --yes"):
            assert Hooks(project).before(allowed.replace("*", ending)) == {}, allowed


@pytest.mark.parametrize("manifest", [".claude-plugin/plugin.json", "plugins/gemini/gemini-extension.json"])
def test_the_manifest_has_the_package_s_version(manifest):
    assert json.loads((ROOT / manifest).read_text())["version"] == __version__
