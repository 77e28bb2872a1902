"""Retrospectives over the transcripts of coding agents."""

__version__ = "0.1.0"
