"""What a sandbox denied, and the narrowest setting that allows it. Whether to open it is the user's decision."""

from __future__ import annotations

import re
from collections.abc import Callable

from agent_retro.agents.model import Session
from agent_retro.findings.hits import code, listing, shareable
from agent_retro.findings.tools.group import Group, Wording
from agent_retro.signals.failures import Failure

_FILES, _PORTS, _NETWORK = "files outside the project", "local ports", "the network"
_SOCKETS = "sockets"
_DOING = {
    _SOCKETS: "using the network or a local port",
    _NETWORK: "using the network",
    _PORTS: "opening local ports",
    _FILES: "writing outside the project",
    ".git": "writing to .git",
    "SSH files": "reading `~/.ssh`",
}
# A tool's own folder in the home: never the home itself, nor a folder that all tools share.
_OWN_FOLDER = re.compile(
    r"~/(?:(?:Library/(?:Caches|Logs|Preferences)|\.cache|\.local/(?:share|state))/[\w.-]+|go/pkg"
    r"|\.(?!cache|local|ssh|aws|config)[\w-]+)(?=/)"
)
_HOST = re.compile(r"(?:ENOTFOUND|EAI_AGAIN|lookup|connecting to|resolve host(?:name)?:?) ([a-z][\w-]*(?:\.[\w-]+)+)")


def denial(session: Session, failure: Failure) -> str:
    """What was denied, where that is known. In Codex, one setting opens both ports and the network."""
    denied = _NETWORK if failure.cause == "network" else failure.subject if failure.cause == "sandbox" else ""
    return _SOCKETS if session.agent == "codex" and denied in (_PORTS, _NETWORK) else denied * (denied in _DOING)


def word_sandbox(group: Group) -> Wording:
    agent, _, denied = group.subject.partition("\0")
    # The advice comes first, as it cuts the group down to the failures that it would have prevented.
    advice = {"claude": _for_claude, "codex": _for_codex}.get(agent, lambda *_: "")(group, denied)
    commands = group.commonest(lambda failure: "" if failure.guessed else failure.command, 3)
    named = listing([*map(code, commands)]) if 0 < len(commands) < 3 else f"commands such as {code(group.command)}"
    # The same words come from the system itself, so only a run outside the sandbox proves it.
    proven = group.sessions_where(lambda failure: failure.recovery and failure.recovery.kind == "unsandboxed")
    title = f"The sandbox {'' if proven else 'or the system '}stops {named}"
    title += f" from {_DOING[denied]}" if denied in _DOING else ""
    return Wording(title, 0.9, remedy="setting", advice=advice)


def _for_claude(group: Group, denied: str) -> str:
    if denied == _PORTS:
        change = "set `sandbox.network.allowLocalBinding` to true"
    elif denied == _FILES and (folders := _allowed(group, _own_folder)):
        change = f"add {folders} to `sandbox.filesystem.allowWrite`"
    elif denied == _NETWORK and (hosts := _allowed(group, lambda failure: "".join(_HOST.findall(failure.line)[:1]))):
        change = f"add {hosts} to `sandbox.network.allowedDomains`"
    else:
        commands = _allowed(group, lambda failure: f"{failure.command} *")
        return (
            f"To allow it, add {commands} to `sandbox.excludedCommands` in Claude Code's settings. "
            "That lifts the whole sandbox for such a call, and for any script or hook that it starts."
        )
    return f"In Claude Code's settings, {change}. Every sandboxed command gets that access."


def _for_codex(group: Group, denied: str) -> str:
    """With `default_permissions` set, Codex ignores `[sandbox_workspace_write]`, so both places are named."""
    if denied == _SOCKETS:
        plain = "set `network_access = true`, which opens the whole network to every command"
        profiled = "set `enabled = true` under `[permissions.NAME.network]`"
    elif denied == _FILES and (folders := _allowed(group, _own_folder)):
        plain = f"add {folders} to `writable_roots`"
        profiled = 'set each folder to `"write"` under `[permissions.NAME.filesystem]`'
    else:
        commands = _allowed(group, lambda failure: failure.command)
        return f"Add a Codex `prefix_rule` for {commands}. It lifts the sandbox whatever the arguments."
    return (
        f"In Codex's config.toml, under `[sandbox_workspace_write]`, {plain}. "
        f"If it sets `default_permissions`, instead {profiled}."
    )


def _allowed(group: Group, value: Callable[[Failure], str]) -> str:
    if named := group.commonest(value, 4):
        group.keep(lambda failure: value(failure) in named)
    return listing([*map(code, named)])


def _own_folder(failure: Failure) -> str:
    lines = (diagnostic.line for diagnostic in failure.diagnostics if diagnostic.subject == _FILES)
    paths = (path for line in lines for path in re.findall(r"(?<![\w/])[/~][\w./@-]+", line)[-1:])
    return next((own[0] for path in paths if (own := _OWN_FOLDER.match(shareable(path)))), "")
