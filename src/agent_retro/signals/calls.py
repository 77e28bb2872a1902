"""A call in few words: as it may be quoted, and as a form that is the same whatever it was run on."""

from __future__ import annotations

import posixpath
import re

from agent_retro.agents.model import Session, Step
from agent_retro.base.paths import portable
from agent_retro.shell import Command, parse

MAX_QUOTE = 110
_MAX_LEAD = 160
_LONG_FOLDERS = re.compile(r"(?<![\w:/])(?:[A-Z]:)?[/\\][\w.@/\\-]{40,}(?=[/\\][\w.-])")
# Wrappers that change nothing about how a program is found or what it sees.
TRANSPARENT = frozenset({"env", "time", "nice", "nohup", "xargs", "bash", "sh", "zsh", "find"})


def call_quote(step: Step, command: Command | None = None) -> str:
    """Word for word: the line of the call that runs this command, or else the call's path or text."""
    text = step.path or (step.name if step.action == "skill" else step.text)
    if command and (len(text) > MAX_QUOTE or "\n" in text):
        lead = (*command.variables, *command.wrappers, command.path)[0].split()[:1]
        own = r"\W+".join(map(re.escape, (command.path, *command.words[:1])))
        found = re.search(own, text) or re.search(re.escape(command.path), text)
        if found:
            start = text.rfind("".join(lead), max(0, found.start() - _MAX_LEAD), found.start() + len(command.path))
            text = text[found.start() if start < 0 else start :]
    first = text.strip().partition("\n")[0]
    runs_on = re.search(r"""(?:\\| ["']|<<-? ?\S+)$""", first)
    line = " ".join((text if runs_on else first)[: MAX_QUOTE * 4].split())
    if len(line) > MAX_QUOTE and text != step.path:
        line = _LONG_FOLDERS.sub("…", line)
    if len(line) <= MAX_QUOTE:
        return line
    return "…" + line[-MAX_QUOTE:] if text == step.path else line[:MAX_QUOTE].rstrip() + "…"


def call_form(command: Command) -> str:
    """How the program was started, without what it worked on: `PYTHONPATH=. uv run pytest`."""
    variables = [
        variable
        if re.fullmatch(r"\w+=(?:[\w.][\w./-]{0,20}|\$PWD|\$\(pwd\))", variable)
        else variable.partition("=")[0] + "=…"
        for variable in command.variables
    ]
    wrappers = [wrapper for wrapper in command.wrappers if wrapper.partition(" ")[0] not in TRANSPARENT]
    local = not re.match(r"[/~$]|\w:", command.path)
    return " ".join((*variables, *wrappers, command.path if local else command.program, *command.subcommand))


def working_folder(session: Session, step: Step, command: Command | None = None) -> str:
    """Where the call started or, given one of its commands, where that ran after any `cd` before it."""
    folder = portable(step.cwd or session.cwd)
    for earlier in parse(step.text) if command else ():
        if earlier == command:
            break
        if earlier.purpose == "navigate" and earlier.arguments:
            target = native_path(session, earlier.arguments[0])
            folder = target if re.match(r"[/~$]|\w:/", target) else posixpath.normpath(posixpath.join(folder, target))
    return folder


def native_path(session: Session, path: str) -> str:
    """As the session's own folder is spelt: Git Bash writes `D:/x` as `/d/x`, and any shell a home folder as `~`."""
    path, own = portable(path), portable(session.root or session.cwd)
    if own[1:3] == ":/" and re.match(r"/[a-z]/", path):
        return f"{path[1].upper()}:{path[2:]}"
    home = re.match(r"(?:\w:)?/(?:Users|home)/[^/]+", own) if path.startswith("~/") else None
    return home[0] + path[1:] if home else path
