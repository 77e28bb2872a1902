"""Text as people save it, and text that is safe to show."""

from __future__ import annotations

import codecs
import os
import re
import stat

from agent_retro.base.errors import RetroError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MAX_TEXT_FILE_BYTES = 8 * 1024 * 1024

STRAY_BYTES = "retro-stray-bytes"
"""The `errors` of a decoding in which a byte that is not UTF-8 stands for its letter in Windows-1252."""
_ESCAPES = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
_CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


class _Lazy:
    """A pattern that is compiled at its first use: a run that finds nothing new uses few, and some take 4 ms."""

    def __init__(self, source: str, flags: int = 0) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        return vars(self).setdefault(name, getattr(re.compile(self._source, self._flags), name))


lazy_pattern: Callable[..., re.Pattern[str]] = _Lazy  # type: ignore[assignment]


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(STRAY_BYTES, _as_windows_1252)


def decode_text(content: bytes) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252, with every line ending as a line feed.

    Nothing is guessed from the letters: libraries that do so take a short file for Chinese, and none reads UTF-8 with
    one stray byte.
    """
    import json

    return content.decode(json.detect_encoding(content), STRAY_BYTES).replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: str | os.PathLike[str], *, limit: int = MAX_TEXT_FILE_BYTES) -> str:
    """Read a file that a person may have saved. A pipe, a device or a huge file is refused at once."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise RetroError(f"{path} is not a regular file.")
        if status.st_size > limit:
            raise RetroError(f"{path} holds {status.st_size:,} bytes, over the limit of {limit:,}.")
        with open(path, "rb") as file:
            return decode_text(file.read())
    except OSError as error:
        raise RetroError(f"Cannot read {path}: {error.strerror}.") from error


def lowered_in_place(text: str) -> str:
    """As long as the text, so that positions hold for both. A few letters have a longer lower case."""
    lowered = text.lower()
    return lowered if len(lowered) == len(text) else text.encode("ascii", "replace").decode().lower()


def strip_escapes(text: str) -> str:
    """Drop a terminal's colour and title sequences."""
    return re.sub(_ESCAPES, "", text) if "\x1b" in text else text


def harmless(text: str) -> str:
    """Text that cannot move the cursor, retitle the window or reorder what a terminal shows."""
    return re.sub(_CONTROLS, "\ufffd", strip_escapes(text).replace("\r\n", "\n"))


def one_line(text: str, width: int) -> str:
    """Harmless text on one line of at most `width` characters."""
    line = harmless(" ".join(text[: width * 20].split()))
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"


def escaped_json(text: str) -> str:
    """The same JSON, with the controls that it may hold as they are written as escapes."""
    return re.sub("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]", lambda match: f"\\u{ord(match[0]):04x}", text)


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """Decoded JSON with every string in it, keys aside, put through a function."""
    if isinstance(value, dict):
        return {key: each_text(item, change) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def estimate_tokens(text: str) -> int:
    """A cautious guess: 3.5 ASCII characters to a token, and a token for any other character."""
    plain = len(text.encode("ascii", "ignore"))
    return (plain * 2 + 6) // 7 + len(text) - plain


def count(number: int, noun: str, plural: str = "") -> str:
    """`count(2, "session")` is "2 sessions"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
