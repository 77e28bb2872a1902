"""Failures that are expected, and so reach the user as a message and an exit code."""


class RetroError(Exception):
    """Says what happened and what to do about it."""

    exit_code = 1


class RepairedError(RetroError):
    """The command met a damage that is mended now."""


class NoTranscriptsError(RetroError):
    """The scope holds no session."""

    exit_code = 3
