"""Secrets that only their name gives away: `DB_PASSWORD=...`, `"apiKey": "..."`, `--token ...`.

Source code is full of the same names, so each value is judged: a reference, a type or a sentence stays readable.
"""

from __future__ import annotations

import re

from agent_retro.base.secrets.patterns import Span, compiled, is_placeholder, looks_random

NAMES = ("key", "token", "pass", "secret", "pwd", "auth", "credential")

_JUDGED = 200
"""How much of a value is read before it is known to be a secret. This keeps the time linear."""

_QUOTE = r"""(?:\\{0,7}["'`]|\\u002[27]|&quot;)"""
_SIGNS = (
    r"(?:: ?&?(?:str|string|secretstr))?[ \t]{0,24}(?::=|=>|\?=|=(?![=~])|:(?!:)(?:\*\*)?)[ \t]{0,24}",
    r"%3d|\\u003d|>",
    r"(?:\r?\n|\\{1,8}n) {1,24}value: | value=",  # A name and its value as two fields, in YAML or XML.
    rf"(?<=[\"']), ?(?:{_QUOTE}value{_QUOTE}: ?)?(?={_QUOTE})",  # The same in JSON, or as two arguments.
    r" is:? |[ \t]{1,4}",
)
_ASSIGNMENT = (
    rf"(?P<suffix>[\w-]{{0,24}})(?P<closed>{_QUOTE}\]?|\*\*)?(?P<sign>{'|'.join(_SIGNS)})"
    rf"(?:[bru@]?(?P<quote>{_QUOTE}))?(?=\S\S\S)"
)
_BARE = r"""(?:[^\s"'`\\<\x1b]|\\+/)+"""
# In a query or a connection string the next field follows at once.
_NEXT_FIELD = r"(?:[&;,]|%26)(?:amp;)?[A-Za-z_][A-Za-z_ -]{1,30}(?:=|%3D)"

_PASSWORD = r"pass(?:w(?:or)?d|_?phrase|code)\Z|(?:[_.-]|pg|ssh|db|store|key)(?:pass|pwd)\Z"
_KEY = (
    r"(?:api|secret|access|private|priv|auth|signing|encryption|master|licen[cs]e|account|app|client|service|admin"
    r"|subscription|ssh|deploy|shared|consumer|role|hmac|jwt|aes|webhook|functions)[_.-]?key\Z"
)
_HARMLESS = r"public|publishable|pub_?key|(?:page|next|sync|continuation|cancel\w*|max|design)[_-]?token"
_SAME_THING = (
    r"[_-]?(?:[0-9]+|base|value|data|string|b64|base64|hex|confirm\w*|prod\w*|dev|staging|test|live|old|new)\Z"
)
_EXPRESSION = r"[&*!@:+(\[]{0,2}[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_$(]\w*)*(?:!?[(\[{<]|(?<=\w)[!?]?\Z)"
_WORDS = r"[&*!@:]?[A-Za-z_./:|-]+[0-9]?\Z"


def named_in(text: str, lowered: str, keyword: str) -> list[Span]:
    """The secret values whose names hold the keyword."""
    found = []
    reached = 0
    for hit in compiled(keyword + _ASSIGNMENT).finditer(lowered):
        start = hit.end()
        if start < reached or _is_prose(text, hit):
            continue
        before = text[max(0, hit.start() - 40) : hit.start()]
        name = compiled(r"(?:\\[nrt]|[^\w.-])").split(before)[-1] + text[hit.start() : hit.end("suffix")]
        kind = _kind(name, keyword, hit["suffix"])
        if not kind:
            continue
        end = _end_of_value(text, start, hit["quote"], _JUDGED)
        if _is_secret(text[start:end], kind, name, hit, text[end : end + 2]):
            reached = _end_of_value(text, start, hit["quote"], len(text)) if end - start > _JUDGED // 2 else end
            found.append((start, reached, kind if kind in ("password", "token", "key") else "secret"))
    return found


def _is_prose(text: str, hit: re.Match[str]) -> bool:
    """A plain word after a plain word, by far the most common hit."""
    if hit["sign"] not in (" ", " is ") or not compiled(r"[^\s0-9]{0,19}(?!\S)").match(text, hit.end()):
        return False
    return not text[max(0, hit.start() - 20) : hit.start()].rpartition(" ")[2].startswith("-")


def _kind(name: str, keyword: str, suffix: str) -> str:
    """What the name promises. `doubtful` and `weak` names also have everyday meanings, so they need more proof."""
    stem = name[: len(name) - len(suffix)].lower()
    if name == "PASS" or compiled(_HARMLESS).search(stem):
        return ""
    if keyword == "pass":
        word = compiled(r"w(?:or)?d|_?phrase|code|").match(suffix)
        stem, suffix = (stem + word[0], suffix[word.end() :]) if word else (stem, suffix)
    if suffix and not compiled(_SAME_THING).match(suffix):
        return "weak" if suffix == "s" else ""
    if keyword in ("pass", "pwd"):
        if stem.lstrip("-") in ("pass", "pwd"):
            return "doubtful"
        return "password" if compiled(_PASSWORD).search(stem) else ""
    if keyword == "key":
        return "key" if compiled(_KEY).search(stem) else "doubtful" if name.isupper() and "_KEY" in name else "weak"
    return keyword if keyword in ("token", "secret") else "doubtful"


def _end_of_value(text: str, start: int, quote: str | None, most: int) -> int:
    if quote:
        closing = compiled(rf"(?i)\n|(?<!\\){re.escape(quote)}").search(text, start, start + most)
        if closing and closing[0] != "\n":
            return closing.start()
    bare = compiled(_BARE).match(text, start, start + most)
    value = compiled(_NEXT_FIELD).split(bare[0], maxsplit=1)[0] if bare else ""
    return start + len(value.rstrip(",;)]}.:&>"))


def _is_secret(value: str, kind: str, name: str, hit: re.Match[str], after: str) -> bool:
    if len(value) < (4 if kind == "password" else 6) or is_placeholder(value):
        return False
    sign, quoted, flag = hit["sign"], bool(hit["quote"]), name.startswith("-")
    random = " " not in value and value.isascii() and looks_random(value)
    # `NAME=value` and `--name value`, where no expression can stand.
    literal = (sign == "=" and name.isupper()) or (flag and sign in ("=", " ") and not hit["closed"])
    if _is_code(value, random, quoted, literal) or (sign == ">" and after != "</"):
        return False
    # Signs that mostly assign nothing: a space, a comma, the colon of `arn:aws:secret:name` and `${NAME:?unset}`.
    loose = sign.strip() in ("", "is", "is:", ",") or (sign == ":" and not hit["closed"] and not quoted)
    if kind == "weak" or (loose and not literal):
        if kind == "password" or (sign[0] == "," and name.isupper() and kind != "weak"):
            return len(value) >= 8 and _is_mixed(value) and (random or sign[0] != ":")
        return random and bool(
            compiled(r"(?=.*[a-z])(?=.*[A-Z])(?!.*[a-z]{4}-[A-Za-z]{3})[\w+/=~-]{20,}\Z").match(value)
        )
    if kind == "doubtful":
        if sign == "=" and name.lower() == "pwd" and name != "PWD" and not compiled(_WORDS).match(value):
            return True
        return random and len(value) >= 8 and bool(compiled(r"(?![0-9a-f]{7,12}\Z)[^,|\[\]]*\Z").match(value))
    wordy = bool(compiled(_WORDS).match(value)) and not random
    if kind == "password":
        return _is_password(value, name, sign, after, wordy=wordy, stated=quoted or literal)
    if " " in value or not value.isascii() or (value.isdigit() and len(value) < 12):
        return False
    if wordy:
        return len(value) >= 8 and (literal or (quoted and kind == "secret"))
    return random or (len(value) >= 8 and (literal or quoted or len(value) >= 16))


def _is_code(value: str, random: bool, quoted: bool, literal: bool) -> bool:
    if quoted:
        # What was taken for an opening quote closed a string: "token: "+name
        return bool(compiled(r"[+,)] ?[A-Za-z_][\w.]*(?:\W|\Z)").match(value)) and not (random and len(value) >= 20)
    if not compiled(_EXPRESSION).match(value):
        return False
    if compiled(r"\w+\Z").match(value):
        return not literal and not random and bool(compiled(r"[a-z]*[A-Z_][A-Za-z_]*\Z").match(value))
    return not (random and compiled(r"[\w.]{20,}\Z|.*[0-9].*[#$%^&@!]").match(value))


def _is_password(value: str, name: str, sign: str, after: str, *, wordy: bool, stated: bool) -> bool:
    if " " in value or not value.isascii():
        # Most are a form's labels and messages.
        return stated and ("phrase" in name.lower() or (sign == "=" and name.isupper()))
    if stated or not wordy:
        return True
    # A plain word counts if it is the whole value, and not the start of a sentence or a variable in code.
    whole = after[:1] in ("", "\n", "\r", "\\", "<") or (sign == "=" and after[:1] in "&;")
    return whole and sign in (": ", "=", ">") and not compiled("(?i)pass|pw").search(value)


def _is_mixed(value: str) -> bool:
    return bool(compiled(r"(?=.*[0-9])(?=.*[A-Za-z])[^\s/=:(]*\Z").match(value))
