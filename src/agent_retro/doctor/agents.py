"""For each agent on this machine: its history, its instructions, and whether guards act in it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from agent_retro.agents.known import AGENTS
from agent_retro.base.hook_state import last_firings
from agent_retro.base.projects import Project
from agent_retro.base.text import count
from agent_retro.doctor.installs import Install, find_installs, how_to_install
from agent_retro.doctor.model import Check
from agent_retro.doctor.plugin import when
from agent_retro.guards.acceptance import list_guards
from agent_retro.instructions.loading import load_instructions

_NAMED_FILES = 4
_UNTRUSTED = "Codex skips hooks until you trust them: start it, and accept them under /hooks."
_SILENT = "Start a new session. If they stay silent, see that Python 3.9 or later is on the client's PATH."


def check_agents(project: Project, sessions: Counter[str]) -> Iterator[Check]:
    """`sessions` are those of the project in the index, by agent."""
    instructions, installs, firings = load_instructions(project), find_installs(project), last_firings()
    active = sum(standing.state == "active" for standing in list_guards(project))
    enforced = False
    for name in instructions.agents_in_use([*sessions, *firings]):
        install, fired = installs.get(name), firings.get(name, {})
        files = [file.name for file in instructions.loaded(name)]
        loaded = ", ".join(files[:_NAMED_FILES]) + f" and {len(files) - _NAMED_FILES} more" * (
            len(files) > _NAMED_FILES
        )
        # With --plugin-dir the hooks fire without an install. Codex runs none until the user trusts them.
        hooked = install.acts and (bool(fired) or name != "codex") if install else bool(fired)
        enforced |= hooked
        guards = f"{count(active, 'guard')} active" if hooked else "no guard acts"
        found = (
            f"{count(sessions[name], 'session')} of this project read; loads {loaded or 'no instructions'}; {guards}"
        )
        yield Check("agent", "ok" if hooked or not active else "note", f"{AGENTS[name].title}: {found}")
        yield from _check_plugin(name, install, fired)
    if active and not enforced:
        found = f"{count(active, 'approved guard')} cannot act: no agent runs retro's hooks."
        yield Check("guards", "problem", found, "Install or mend the plugin in the agent that you use.")


def _check_plugin(agent: str, install: Install | None, fired: dict[str, float]) -> Iterator[Check]:
    title = AGENTS[agent].title
    if install:
        yield Check("plugin", install.state, f"{title}: {install.found}", install.mend)
    elif not fired and (mend := how_to_install(agent)):
        yield Check("plugin", "note", f"{title}: not installed.", mend)
    if fired:
        latest = ", ".join(f"{event} {when(moment)}" for event, moment in sorted(fired.items()))
        yield Check("hooks", "ok", f"{title}, last fired: {latest}")
    elif install and install.acts:
        yield Check("hooks", "note", f"{title}: they have never fired.", _UNTRUSTED if agent == "codex" else _SILENT)
