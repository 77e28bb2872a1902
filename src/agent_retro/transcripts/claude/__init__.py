"""Claude Code, from 1.0 on."""

from agent_retro.transcripts.claude.files import AGENT, roots, sniff
from agent_retro.transcripts.claude.reader import read

__all__ = ["AGENT", "read", "roots", "sniff"]
