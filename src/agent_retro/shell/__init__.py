"""A command line as the programs that it runs."""

from agent_retro.shell.command import CHECKS, LOOKING, Command, Purpose
from agent_retro.shell.parsing import MAX_COMMAND_LENGTH, parse

__all__ = ["CHECKS", "LOOKING", "MAX_COMMAND_LENGTH", "Command", "Purpose", "parse"]
