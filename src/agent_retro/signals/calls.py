"""A call in few words: as it may be quoted, and as a form that is the same whatever it was run on."""

from __future__ import annotations

import re

from agent_retro.shell import Command
from agent_retro.transcripts.model import Step

MAX_QUOTE = 110


def call_quote(step: Step, command: Command | None = None) -> str:
    """Word for word: the line of the call that runs this command, or else the call's path or text."""
    text = step.path if step.path and step.action != "search" else step.text or step.name or step.path
    if command and (len(text) > MAX_QUOTE or "\n" in text):
        lead = (*command.variables, *command.wrappers, command.path)[0].split()[:1]
        own = r"\W+".join(map(re.escape, (command.path, *command.words[:1])))
        found = re.search(own, text) or re.search(re.escape(command.path), text)
        if found:
            start = text.rfind("".join(lead), max(0, found.start() - 60), found.end())
            text = text[found.start() if start < 0 else start :]
    line = " ".join(text.strip().partition("\n")[0][: MAX_QUOTE * 4].split())
    if len(line) <= MAX_QUOTE:
        return line
    return "…" + line[-MAX_QUOTE:] if text == step.path else line[:MAX_QUOTE].rstrip() + "…"


def call_form(command: Command) -> str:
    """How the program was started, without what it worked on: `PYTHONPATH=. uv run pytest`."""
    variables = [one if len(one) <= 32 else one.partition("=")[0] + "=…" for one in command.variables]
    wrappers = [one for one in command.wrappers if one.partition(" ")[0] not in _TRANSPARENT]
    local = not re.match(r"[/~$]|\w:", command.path)
    return " ".join((*variables, *wrappers, command.path if local else command.program, *command.subcommand))


# Wrappers that change nothing about how a program is found or what it sees.
_TRANSPARENT = frozenset({"env", "time", "nice", "nohup", "xargs", "bash", "sh", "zsh", "find"})
