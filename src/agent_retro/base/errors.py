"""Failures that are expected, and so reach the user as a message and an exit code."""


class RetroError(Exception):
    """Says what happened and what to do about it."""

    exit_code = 1


class NoTranscriptsError(RetroError):
    """The scope holds no session."""

    exit_code = 3
