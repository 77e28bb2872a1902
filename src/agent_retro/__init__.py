"""Retrospectives over the transcripts of coding agents."""

__version__ = "0.2.0"
