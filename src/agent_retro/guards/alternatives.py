"""Where the project's own tools would guard better than a hook, which acts for one user and only inside an agent."""

from __future__ import annotations

from typing import Any

from agent_retro.triggers.derivation import listed
from agent_retro.triggers.parsing import parse_trigger

_GIT_HOOKS = {("git", "commit"): "pre-commit", ("git", "push"): "pre-push"}


def better_guard(written: dict[str, Any]) -> str:
    """One sentence, or nothing."""
    trigger = parse_trigger(written)
    mistake = trigger.mistake
    heads = {(commands[0].program, *commands[0].subcommand) for commands in mistake.command}
    heads |= {("git", purpose) for purpose in mistake.purpose}
    hook = next((_GIT_HOOKS[head] for head in sorted(heads) if head in _GIT_HOOKS), "")
    if trigger.needs and hook:
        return f"A git {hook} hook is the better guard: it runs the checks itself, for people and for every agent."
    if mistake.added or any(error.startswith(("lint", "format")) for error in mistake.error):
        return (
            "The project's linter is the better guard: it reads the code and not its text, for everyone. "
            "Give it the rule, and run it from a pre-commit hook."
        )
    keys = set(written) - {"chance"}
    if keys == {"command"} and all(
        len(line) == 1 and not (line[0].flags or line[0].variables) for line in mistake.command
    ):
        rules = [f"Bash({command}:*)" for command in listed(written["command"])]
    elif keys in ({"edit"}, {"read"}):
        (key,) = keys
        rules = [f"{key.capitalize()}({_as_permission(glob)})" for glob in listed(written[key])]
    else:
        return ""
    return (
        f"If it must never happen, a permission rule is the better guard: deny {', '.join(rules)} in "
        ".claude/settings.json. It needs no plugin, but cannot tell the agent what to do instead."
    )


def _as_permission(glob: str) -> str:
    """To Claude Code one slash in front is the project's top, and two are the root of the disk."""
    return "/" * glob.startswith("/") + glob + "**" * glob.endswith("/")
