"""Every agent that retro knows. Each other table of agents is made from this one."""

from importlib import import_module

from agent_retro.agents.agent import Agent

_NAMES = ("claude", "codex", "copilot", "gemini", "opencode", "cursor", "pi", "qwen")
"""Each is a module or a package beside this file, with an `AGENT`."""

AGENTS: dict[str, Agent] = {name: import_module(f"{__package__}.{name}").AGENT for name in _NAMES}
