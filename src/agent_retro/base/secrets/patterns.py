"""Patterns compiled at first use, since a hook cannot afford them all."""

from __future__ import annotations

import re
from functools import cache

MARK = "[redacted:"

Span = tuple[int, int, str]
"""Where a secret starts and ends, and its kind."""

LOWER, DIGITS = "abcdefghijklmnopqrstuvwxyz", "0123456789"
_CLASSES = bytes.maketrans((LOWER + LOWER.upper() + DIGITS).encode(), b"a" * 26 + b"A" * 26 + b"0" * 10)
_PLACEHOLDER = (
    r"\$(?:[{(]|[A-Z_][A-Z0-9_]*\b|[a-z_][a-zA-Z_]*\b|[0-9]\Z)|.*\[(?:\^|[Aa]-[Zz]|0-9)"
    r"|\{[\w{ .]|<[\w /'-]*(?:>|\Z)|\[(?i:red|\w+\]\Z)|#\{"
    r"|%[sdvq(]\W|%\w*%\Z|%\(|\\+[$(]|(?:\.\.?|~)[/\\]|/[A-Z]?[a-z]{2,}/|[A-Za-z]:[\\/]|[a-z]+://"
    r"|[\W_]*\Z|#[0-9a-f]{6}\Z"
    r"|.*(?:\.\.\.|…|\*\*\*|\$\{|\[redacted|(?i:xxxx|\byour[_ -]|placeholder|[_-]here\Z))|[A-Z]+(?:_[A-Z]+)+\Z"
    r"|(?i:true|false|none|null|undefined|string|text|bool|boolean|number|bytes|required|optional|include|inherit"
    r"|read|write|await|value|redacted|pass|password|passwd|secret|token)\Z"
)
TERM = (
    r"(?:base|utf|sha|u?int|float|amd|arm|aarch|win|pkcs|rsa|aes|ecdsa|secp|pbkdf|argon|oauth|python|sqlite|fido)"
    r"(?:\d\d?|128|192|224|256|3\d\d|512|1024|2048|4096)(?![\d!@#])"
)
"""The name of a type, a cipher or a program."""
_WORD_WITH_NUMBER = rf"(?!{TERM})[a-z]{{3,}}[@#_]?\d{{1,8}}[!@#$%^&*]?\Z"


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def shape_table(classes: dict[str, str]) -> bytes:
    """For `bytes.translate`: each character becomes the mark of its class, and any other a space."""
    marks = "".join(mark * len(characters) for mark, characters in classes.items())
    return bytes.maketrans(bytes(range(256)) + "".join(classes.values()).encode(), b" " * 256 + marks.encode())


def is_placeholder(value: str) -> bool:
    """A variable, a template, a path or a type, which stands where a secret would."""
    return bool(compiled(_PLACEHOLDER).match(value[:200]))


def is_word_with_number(value: str) -> bool:
    """Such as `tiger12`."""
    return bool(compiled(_WORD_WITH_NUMBER).match(value.lower()))


def looks_random(value: str) -> bool:
    """Whether letters of both cases and digits take turns more often than they do in names and words."""
    shape = value[:200].encode("ascii", "replace").translate(_CLASSES).decode()
    digits = sum(map(shape.count, ("a0", "0a", "A0", "0A"))) if "0" in shape else 0
    cases = sum(map(shape.count, ("aAA", "AAa", "AaA"))) if "A" in shape else 0
    return digits + cases >= (2 if digits else 3) and (digits + cases) * 10 >= len(shape)
