"""JSON for the hook's path. Importing `json` imports `re`, which doubles the time that Python takes to start.

So these call the C code behind `json` directly, and leave anything unusual, errors included, to `json` itself.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Decoding:
    strict = True
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


try:
    _c: Any = __import__("_json")
    _scan = _c.make_scanner(_Decoding)
    _encode = _c.make_encoder(None, None, _c.encode_basestring_ascii, None, ":", ",", False, False, True)
except (ImportError, AttributeError, TypeError):
    _scan = _encode = None


def loads(text: str) -> Any:
    """As `json.loads`: bad text raises ValueError."""
    text = text.strip(" \t\r\n")
    try:
        value, end = _scan(text, 0)
    except Exception:
        value, end = None, -1
    if end == len(text):
        return value
    import json

    try:
        return json.loads(text)
    except RecursionError:
        raise ValueError("The JSON is nested too deeply.") from None


def dumps(value: object) -> str:
    """One line of ASCII, so that no locale and no lone surrogate can break it."""
    try:
        return "".join(_encode(value, 0))
    except TypeError:
        import json

        return json.dumps(value, separators=(",", ":"))
