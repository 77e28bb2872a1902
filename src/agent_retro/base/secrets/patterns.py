"""Patterns compiled at first use, since a hook cannot afford them all."""

from __future__ import annotations

import re
from functools import cache

MARK = "[redacted:"

Span = tuple[int, int, str]
"""Where a secret starts and ends, and its kind."""

_CLASSES = bytes.maketrans(
    b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", b"a" * 26 + b"A" * 26 + b"0" * 10
)
_PLACEHOLDER = (
    r"\$(?:[{(]|[A-Z_][A-Z0-9_]*\b|[a-z_][a-zA-Z_]*\b|[0-9]\Z)|.*\[(?:\^|[Aa]-[Zz]|0-9)"
    r"|\{[\w{ .]|<[\w /'-]*(?:>|\Z)|\[(?i:red|\w+\]\Z)|#\{"
    r"|%[sdvq(]\W|%\w*%\Z|%\(|\\+[$(]|(?:\.\.?|~)[/\\]|/[A-Z]?[a-z]{2,}/|[A-Za-z]:[\\/]|[a-z]+://"
    r"|[\W_]*\Z|#[0-9a-f]{6}\Z"
    r"|.*(?:\.\.\.|…|\*\*\*|\$\{|\[redacted|(?i:xxxx|\byour[_ -]|placeholder|[_-]here\Z))|[A-Z]+(?:_[A-Z]+)+\Z"
    r"|(?i:true|false|none|null|undefined|string|text|bool|boolean|number|bytes|required|optional|include|inherit"
    r"|read|write|await|value|redacted|pass|password|passwd|secret|token)\Z"
)


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def is_placeholder(value: str) -> bool:
    """A variable, a template, a path or a type, which stands where a secret would."""
    return bool(compiled(_PLACEHOLDER).match(value[:200]))


def looks_random(value: str) -> bool:
    """Whether letters of both cases and digits take turns more often than they do in names and words."""
    shape = value[:200].encode("ascii", "replace").translate(_CLASSES).decode()
    digits = shape.count("a0") + shape.count("0a") + shape.count("A0") + shape.count("0A")
    cases = shape.count("aAA") + shape.count("AAa") + shape.count("AaA")
    return digits + cases >= (2 if digits else 3) and (digits + cases) * 10 >= len(shape)
