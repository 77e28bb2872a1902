"""Codex: the bare rollouts of 2025, the enveloped ones, and today's paginated ones."""

from agent_retro.transcripts.codex.files import AGENT, roots, sniff
from agent_retro.transcripts.codex.reader import read

__all__ = ["AGENT", "read", "roots", "sniff"]
