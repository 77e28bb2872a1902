"""A finding held against the instructions."""

from __future__ import annotations

from collections.abc import Sequence

from agent_retro.findings.model import Finding
from agent_retro.instructions.model import Instructions
from agent_retro.transcripts.model import Session


def assign_status(findings: Sequence[Finding], instructions: Instructions, sessions: Sequence[Session]) -> None:
    """Set each finding's `status` and `place`."""
