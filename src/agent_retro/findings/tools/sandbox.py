"""What a sandbox denied, the narrowest setting that allows it, and what that setting opens."""

from __future__ import annotations

import re
from collections.abc import Sequence

from agent_retro.findings.tools.group import Group, Wording
from agent_retro.findings.tools.hits import code, commonest, listing, shareable
from agent_retro.signals.failures import Failure

_FILES, _PORTS, _NETWORK = "files outside the project", "local ports", "the network"
_DOING = {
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


def word_sandbox(group: Group) -> Wording:
    denied = group.commonest(_denied, 2, least=2) or group.commonest(_denied, 2)
    commands = _spans(_commands(group, denied)) or "commands"
    # The same words come from the system itself, so only a run outside the sandbox proves it.
    proven = group.share(lambda one: one.recovery and one.recovery.kind == "unsandboxed")
    who = "The sandbox" if proven else "The sandbox or the system"
    if denied:
        title = f"{who} stops {commands} from {listing([_DOING[one] for one in denied])}"
    else:
        crash = group.commonest(lambda one: one.subject if one.cause == "crash" else "", 1)
        title = f"{commands} {f'dies with {crash[0]}' if crash else 'fails'} in the sandbox"
        title += ", and runs outside it" * bool(proven)
    agent = commonest((session.id, session.agent) for session, _ in group.members)[0]
    advice = {"claude": _for_claude, "codex": _for_codex}.get(agent, lambda *_: "")(group, denied)
    # Codex's settings for the network are all or nothing, so they are only offered beside the lesson.
    narrow = agent == "claude" or (agent == "codex" and _FILES in denied and _is_settable(group, denied))
    return Wording(
        title,
        1.0 if proven else 0.7,
        f"Ask to run {commands} outside the sandbox from the first try.",
        ["sandbox", group.command],
        "setting" if narrow else "machine",
        advice,
    )


def needs_network(failure: Failure) -> bool:
    """A client that cannot reach its server may also take its token for invalid."""
    return failure.cause == "login" or _denied(failure) == _NETWORK


def _denied(failure: Failure) -> str:
    if failure.cause == "sandbox":
        return failure.subject if failure.subject in _DOING else ""
    return _NETWORK if failure.cause == "network" else ""


def _commands(group: Group, denied: Sequence[str]) -> list[str]:
    """The usual ones, and one more for any denial that none of those met."""
    commands = group.usual_commands()
    for denial in denied:
        met = [(session.id, one.command) for session, one in group.members if _denied(one) == denial]
        if not any(command in commands for _, command in met):
            commands += commonest(met, 1)
    return commands


def _for_claude(group: Group, denied: Sequence[str]) -> str:
    folders, hosts = _folders(group), group.commonest(lambda one: "".join(_HOST.findall(one.line)[:1]))
    settings = {
        _FILES: folders and f"add {_spans(folders)} to `sandbox.filesystem.allowWrite`",
        _PORTS: "set `sandbox.network.allowLocalBinding` to true",
        _NETWORK: hosts and f"add {_spans(hosts)} to `sandbox.network.allowedDomains`",
    }
    changes = [str(settings.get(one) or "") for one in denied]
    if changes and all(changes):
        return f"In Claude Code's settings, {listing(changes)}. Every sandboxed command gets that access."
    patterns = [f"{command} *" for command in _commands(group, denied)]
    return (
        f"In Claude Code's settings, add {_spans(patterns)} to `sandbox.excludedCommands`. "
        "That lifts the whole sandbox for such a call, and for any script or hook that it starts."
    )


def _for_codex(group: Group, denied: Sequence[str]) -> str:
    if not _is_settable(group, denied):
        return "Or allow it with a Codex `prefix_rule`, which lifts the sandbox for it whatever its arguments."
    table = "`[sandbox_workspace_write]` in Codex's config.toml"
    network = "`network_access = true`, which opens the whole network to every command"
    if _FILES not in denied:
        return f"Or, under {table}, set {network}."
    roots = f"Under {table}, add {_spans(_folders(group))} to `writable_roots`"
    return f"{roots} and set {network}." if denied[1:] else f"{roots}. Every command may then write there."


def _is_settable(group: Group, denied: Sequence[str]) -> bool:
    """Whether Codex has a setting for all that was denied."""
    known = {_PORTS, _NETWORK, _FILES} if _folders(group) else {_PORTS, _NETWORK}
    return bool(denied) and known.issuperset(denied)


def _folders(group: Group) -> list[str]:
    paths = (
        (session.id, shareable(path))
        for session, failure in group.members
        for one in failure.diagnostics
        if one.subject == _FILES
        for path in re.findall(r"(?<![\w/])[/~][\w./@-]+", one.line)[-1:]
    )
    return commonest((session, own[0]) for session, path in paths if (own := _OWN_FOLDER.match(path)))


def _spans(names: Sequence[str]) -> str:
    return listing([code(name) for name in names])
