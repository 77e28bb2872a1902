"""The form in which calls and cues are compared. On the hook's path: standard library only, and Python 3.9."""

_QUOTING = dict.fromkeys(map(ord, "'\"\\`^$\r\n"))


def flatten(*texts: str) -> str:
    """Without all that a shell lets one put inside a word."""
    return " ".join(texts).translate(_QUOTING).casefold()
