"""Secrets that only their name gives away: `DB_PASSWORD=...`, `"apiKey": "..."`, `--token ...`.

Source code is full of the same names, so each value is judged: a reference, a type or a placeholder stays readable.
"""

from __future__ import annotations

import re
from functools import cache

from agent_retro.base.secrets.tokens import looks_random

KEYWORDS = ("key", "token", "pass", "secret", "pwd", "auth", "credential")

_QUOTE = r"""(?:\\{0,7}["'`]|\\u002[27]|&quot;)"""
_AFTER_KEYWORD = (
    rf"(?P<suffix>[\w-]{{0,24}})(?:{_QUOTE}\]?|\*\*)?"
    r"(?P<sign>(?::[ ]?&?(?:str|string|String|SecretStr))?[ \t]{0,24}(?::=|=>|\?=|=(?![=~])|:(?!:)(?:\*\*)?)[ \t]{0,24}"
    rf"|%3[Dd]|\\u003[dD]|>|[ \t]{{1,4}}|(?<=[\"']),[ ]?(?={_QUOTE})|(?:\n|\\n)[ ]{{1,24}}value:[ ]|[ ]value=)"
    rf"(?:[bru]?(?P<quote>{_QUOTE}))?(?=\S)"
)
_NAME = r"(?:\\[nrt])?([\w.-]*)\Z"
_BARE = r"""(?:[^\s"'`\\<]|\\+/)+"""
_PASSWORD = r"(?:pass(?:w(?:or)?d|_?phrase|code)|(?:^|[_.-])(?:pg|ssh|db|store|key)?pass|.pwd|^pwd)\Z"
_KEY = (
    r"(?:api|secret|access|private|priv|auth|signing|encryption|master|licen[cs]e|account|app|client|service|admin"
    r"|subscription|ssh|deploy|shared|consumer|role|hmac|jwt|aes|storage|webhook|functions)[_. -]?key\Z"
)
_NOT_SECRET_NAME = r"public|publishable|pub_?key|(?:page|next|sync|continuation|cancel\w*|max|design)[_-]?token"
_SECRET_SUFFIX = r"s?[_-]?(?:[0-9]+|base|value|data|string|b64|base64|hex|prod\w*|dev|staging|test|live|old|new)\Z"
_PLACEHOLDER = (
    r"[$<{\[(…]|%[\w(]\w*[%)]?\Z|#\{|\\[$(]|(?:\.\.?|~)/|/[a-z]+/|[A-Za-z]:[\\/]|[a-z]+://|[\W_]*\Z|.*(?:\.\.\.|…|\*\*\*)"
    r"|(?i:.*(?:xxx|your[_ -]|redacted|placeholder|[_-]here\Z))|[A-Z]+(?:_[A-Z]+)+\Z"
    r"|(?i:(?:true|false|yes|no|on|off|null|nil|none|undefined|str|string|text|bool|boolean|int|number|any|bytes"
    r"|required|optional|include|inherit|read|write|await|new|value|password|secret|token)\Z)"
)
_CODE = r"[&*!@:]?[A-Za-z_][\w]*(?:(?:\??\.|::|->)[A-Za-z_$]\w*)*(?:!?[(\[{<]|(?<![\w])\Z)|[&*!@]?[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_$]\w*)+[!?]?\Z"
_WORDS = r"[&*!@:]?[A-Za-z_./:-]+[0-9]?\Z"
_HASH = r"(?:[0-9a-f]{7,}|[0-9a-f-]{36})\Z"


def named_in(text: str, lowered: str, keyword: str) -> list[tuple[int, int, str]]:
    """The spans of the secret values whose names hold the keyword."""
    found = []
    reached = 0
    for hit in _compiled(keyword + _AFTER_KEYWORD.replace("[bru]", "[bru@]").lower().replace("(?p<", "(?P<").replace(r"(?=\s)", r"(?=\S)")).finditer(lowered):
        if hit.start() < reached:
            continue
        sign = hit["sign"]
        end_of_name = hit.end("suffix")
        before = _compiled(_NAME).search(text, max(0, hit.start() - 40), hit.start())
        name = (before[1] if before else "") + text[hit.start() : end_of_name]
        if sign.isspace() and not name.startswith("-") and not hit["quote"] and keyword == "auth":
            continue
        kind = _kind(name, keyword, hit["suffix"])
        if not kind:
            continue
        start = hit.end()
        end = _end_of_value(text, start, hit["quote"], name, sign)
        if _is_secret(text[start:end][:400], kind, name, sign, bool(hit["quote"]), text[end : end + 2]):
            found.append((start, end, "secret" if kind == "weak" else kind))
            reached = end
    return found


def _kind(name: str, keyword: str, suffix: str) -> str:
    """What the name promises. A `weak` name is a secret's only if its value is plainly random."""
    lowered = name.lower()
    if _compiled(_NOT_SECRET_NAME).search(lowered):
        return ""
    if keyword in ("pass", "pwd"):
        stem = _compiled(r"[_-]?(?:[0-9]+|confirm\w*|prod|dev|test)\Z").sub("", lowered)
        return "password" if _compiled(_PASSWORD).search(stem) and name not in ("PWD", "OLDPWD", "PASS") else ""
    if suffix and not _compiled(_SECRET_SUFFIX).match(suffix):
        return "weak" if suffix == "s" else ""
    if keyword == "key":
        stem = lowered[: len(lowered) - len(suffix)]
        return "key" if _compiled(_KEY).search(stem) or (name.isupper() and "_KEY" in name) else "weak"
    return keyword if keyword in ("token", "secret") else "token"


def _end_of_value(text: str, start: int, quote: str | None, name: str, sign: str) -> int:
    if quote:
        closed = _compiled(rf"(?i)[^\n]{{0,4096}}?(?<!\\)(?={re.escape(quote)})").match(text, start)
        if closed:
            return closed.end()
    bare = _compiled(_BARE).match(text, start, start + 4096)
    if not bare:
        return start
    # In a query or a connection string the next field follows at once.
    value = _compiled(r"(?:[&;,]|%26)[\w -]{1,30}(?:=|%3D)").split(bare[0], maxsplit=1)[0]
    return start + len(value.rstrip(",;)]}.:&"))


def _is_secret(value: str, kind: str, name: str, sign: str, quoted: bool, after: str) -> bool:
    if len(value) < (4 if kind == "password" else 6) or is_placeholder(value):
        return False
    random = " " not in value and value.isascii() and looks_random(value)
    if not quoted and _compiled(_CODE).match(value) and not (random and len(value) >= 20 and "(" not in value):
        return False
    flag = name.startswith("-")
    if sign == ">" and not after.startswith("</"):
        return False
    if sign.startswith(",") and not flag and not name.isupper() and not random:
        return False
    if kind == "weak" or (sign.isspace() and not flag):
        if kind == "password":
            return random and len(value) >= 8
        plain = _compiled(r"[\w+/=~-]{20,}\Z").match(value) and not _compiled(_HASH).match(value)
        return random and bool(plain) and not value.islower() and not value.isupper()
    wordy = bool(_compiled(_WORDS).match(value)) and not random
    assigned = sign == "=" and (flag or name.isupper())
    if kind == "password":
        if " " in value and not assigned:
            return "phrase" in name.lower() or (quoted and "pass" not in value.lower() and value[0].islower())
        if quoted or assigned or not wordy:
            return value.isascii() or assigned
        return "pass" not in value.lower() and value.islower() and sign in (": ", "=", " ", ">") and _ends(after, sign)
    if " " in value or not value.isascii() or (value.isdigit() and len(value) < 12):
        return False
    if wordy:
        return len(value) >= 8 and (assigned or (quoted and kind == "secret")) and _sure(name, kind)
    return random or (len(value) >= 8 and (assigned or quoted or len(value) >= 16) and _sure(name, kind))


def _sure(name: str, kind: str) -> bool:
    """`CACHE_KEY` and `SORT_KEY` name no secret, unlike `API_KEY`."""
    return kind != "key" or bool(_compiled(_KEY).search(name.lower()))


def _ends(after: str, sign: str) -> bool:
    """Whether a plain word is the whole value, and not the start of a sentence or an argument in code."""
    return after[:1] in ("", "\n", "\r", "\\", "<") or (sign != ": " and after[:1] in ("&", ";", '"', "'", " "))


def is_placeholder(value: str) -> bool:
    """A variable, a template, a path or an example, which stands where a secret would."""
    return bool(_compiled(_PLACEHOLDER).match(value))


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)
