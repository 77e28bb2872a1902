"""When the agent runs a retro command that approves, deletes or sends something, the user's keypress decides."""

from __future__ import annotations

from agent_retro.base.aliases import with_command
from agent_retro.base.environment import launcher, load_dependencies
from agent_retro.hooks.clients import CLAUDE
from agent_retro.hooks.invocations import Words, retro_arguments
from agent_retro.hooks.protocol import Answer, Event

_EFFECTS = {
    "apply": "approves proposals and writes them to your instruction or memory files",
    "undo": "takes applied proposals back out of your files",
    "dismiss": "puts findings or proposals away, or brings them back",
    "forget": "deletes stored history for good",
    "skills": "rewrites skills without a review",
    "guard": "changes which guards act on the agent's calls",
}
_GUARD_READS = ("replay", "list", "show", "test", "log", "propose")
_GUARD_CHANGES = ("approve", "set", "allow", "disable", "enable", "remove")
_SENDING = "sends excerpts of your sessions to a model"
# These approve only at a terminal. Other clients can give a command one; Claude Code needs a program for that.
_GIVES_TERMINAL = frozenset({"script", "tmux", "screen", "expect", "unbuffer"})
_AT_A_TERMINAL = (("review",), ("interview",), ("memory", "compact"), ("skills", "update"))
_HARMLESS_FLAGS = ("--help", "-h", "--dry-run")
_MAX_REASON = 4000
_SHOWN_LINES = 8
"""Claude Code's prompt hides the lines after these, but wraps a long one."""
_MOST_RUNS = 20


def ask_before_approving(event: Event) -> list[Answer]:
    """One question for the whole command line, however many approvals it holds."""
    found = (run for call in event.calls for run in retro_arguments(call.command))
    terminal = event.client is not CLAUDE or any(_GIVES_TERMINAL & {*call.command.split()} for call in event.calls)
    runs = [(run, effect) for run in found if (effect := _effect(run, terminal))]
    if not runs:
        return []
    from agent_retro.base.git import within
    from agent_retro.base.redaction import redact
    from agent_retro.base.text import harmless, one_line
    from agent_retro.hooks.guard import GIT_SECONDS

    lines = []
    with within(GIT_SECONDS):
        for run, effect in runs[:_MOST_RUNS]:
            lines += [f"`{one_line(redact(' '.join(['retro', *run])), 200)}` {effect}.", *_changes(event, run)]
    if len(lines) > _SHOWN_LINES:
        lines[_SHOWN_LINES - 1 :] = [" | ".join(lines[_SHOWN_LINES - 1 :])]
    reason = harmless("\n".join(lines))
    if len(reason) > _MAX_REASON or len(runs) > _MOST_RUNS:
        reason = reason[:_MAX_REASON] + "\n… and more. `retro review` shows all of it."
    if event.client.asks:
        return [Answer("ask", reason=reason)]
    import shlex

    typed = " && ".join(shlex.join([launcher(), *run]) for run, _ in runs[:_MOST_RUNS])
    handover = "This client cannot ask for the approval, so it is the user's to run. Have them type:"
    return [Answer("deny", reason=f"{reason}\n{handover}\n!{harmless(redact(typed))[:_MAX_REASON]}")]


def _effect(arguments: Words, terminal: bool) -> str:
    """What the command would do that is the user's to decide; empty if it only reads or proposes."""
    if arguments[:1] == ["demo"]:  # it runs the command that follows its own options, and --keep can name any folder
        rest = arguments[1:]
        while rest and rest[0].partition("=")[0] in ("--keep", "--json", "--"):
            rest = rest[2 if rest[0] == "--keep" else 1 :]
        return _effect(rest, terminal) if rest[:1] != ["demo"] else ""
    flags = [word.partition("=")[0] for word in arguments if word.startswith("-")]
    # Only as the first flag is one of these surely no other flag's value.
    if flags and flags[0] in _HARMLESS_FLAGS:
        return ""
    if "--judge" in flags and "--judge-preview" not in flags:
        return _SENDING
    arguments = with_command(arguments)
    name = arguments[0]
    if name == "skills" and any(flag == "--yes" or flag.startswith("-y") for flag in flags):
        return _EFFECTS["skills"]
    if "$" in name or (name == "guard" and "$" in "".join(arguments[1:2])):
        return "may approve or delete something"
    if terminal and _asks_at_a_terminal(name, arguments, flags):
        return "lets whoever answers approve proposals"
    if name == "skills":
        return ""
    if name == "dismiss" and arguments[1:] in (["--list"], ["--list", "--json"]):
        return ""
    if name == "guard" and ("".join(arguments[1:2]) in _GUARD_READS or set(_GUARD_CHANGES).isdisjoint(arguments)):
        return ""
    return _EFFECTS.get(name, "")


def _asks_at_a_terminal(name: str, arguments: Words, flags: Words) -> bool:
    if not {"--list", "--json"}.isdisjoint(flags):
        return False
    return any(name == first and all(word in arguments for word in rest) for first, *rest in _AT_A_TERMINAL)


def _changes(event: Event, arguments: Words) -> list[str]:
    """The lines that the named proposals add and remove. Without the environment the question stands without them."""
    try:
        if arguments[0] not in ("apply", "undo", "dismiss", "guard") or not load_dependencies():
            return []
        from agent_retro.hooks.proposed import describe_proposals

        return describe_proposals(event.cwd, arguments[1:], undoing=arguments[0] == "undo")
    except Exception:
        return []
