"""Secrets that only their name gives away: `DB_PASSWORD=...`, `"apiKey": "..."`, `--token ...`.

Source code is full of the same names, so each value is judged: a reference, a type or a sentence stays readable.
"""

from __future__ import annotations

import re
from functools import cache, lru_cache

from agent_retro.base.secrets.patterns import TERM, Span, compiled, is_placeholder, is_word_with_number, looks_random

NAMES = ("key", "token", "pass", "secret", "pw", "auth", "cred", "_pat")

_JUDGED = 200
"""How much of a value is read before it is known to be a secret. This keeps the time linear."""

_QUOTE = r"""(?:\\{0,7}["'`]|\\u002[27]|&quot;)"""
_GAP = r"""(?:[\s,:{"'<>-]|\\{1,8}["rn]|(?<=<)/\w{1,9}>){1,40}"""
# A name and its value as two fields or options. Only fields that describe it may stand between them.
_FIELD = (
    rf"(?:{_GAP}(?:type|description|sensitive)\b(?:[^\n,\\]|\\{{1,8}}\"){{0,80}}){{0,3}}"
    rf"{_GAP}(?:value|default|(?<=<)string)(?:{_QUOTE}? {{0,12}}[:=>] ?|(?<=--value) )"
)
_SIGNS = (
    r":-",
    r"(?:: ?&?(?:str|string|secretstr))?[ \t]{0,24}(?::=|=>|\?=|=(?![=~])|:(?!:)(?:\*\*)?)[ \t]{0,24}",
    r"%3d|\\u003d|>",
    rf"(?:(?<=[\"']),|\(|\)? (?:\|\||\?\?|or)) ?(?={_QUOTE})",  # An argument, or a fallback.
    r" is:? |[ \t]{1,4}",
)
# These mostly assign nothing.
_LOOSE = ("", "is", "is:", ",", "(", "||", "??", "or")
# The start of a name, read from its keyword back to an escape; or the first word of "API key".
_NAME_BACKWARDS = r"(?i: (?:ipa|terces|ssecca|e[sc]necil)\b)|(?:(?![nrt]\\)[\w.-])+"
_PROSE = r"(?![a-z_]{0,24} (?:is |(?!is:? ))(?!--|or ['\"])[^\s0-9=:?|\"']{1,19}(?!\S))"
_BARE = r"""(?:[^\s"'`\\<\x1b]|\\+/)+"""
# In a query or a connection string the next field follows at once.
_NEXT_FIELD = r"(?:[&;,]|%26)(?:amp;)?[A-Za-z_][A-Za-z_ -]{1,30}(?:=|%3D)"

_PASSWORD = r"pass(?:w(?:or)?[dt]|_?phrase|code)\Z|(?:[_.-]|pg|ssh|db|store|key)(?:pass|pwd?)\Z"
_KEY = (
    r"(?:api|secret|access|private|priv|auth|signing|encryption|master|licen[cs]e|account|app|client|service|admin"
    r"|subscription|ssh|deploy|shared|consumer|role|hmac|jwt|aes|webhook|functions)[_.-]?key\Z"
)
_HARMLESS = r"public|publishable|pub_?key|(?:page|next|sync|continuation|cancel\w*|max|design)[_-]?token"
_SAME_THING = r"[_-]?(?:[0-9]*|base|value|data|string|b\w*64|confirm\w*|prod\w*|dev|staging|test|live|old|new)\Z"
_ENDINGS = {"pass": "w(?:or)?[dt]|_?phrase|code", "pw": "d", "cred": "entials?|s"}
_ABOUT_IT = (
    r"(?:ids?|name|file|path|dir|ur[il]|arn|ref|type|hash|sha\d*|digest|fingerprint|prefix|version|at|time|date"
    r"|expir\w*|method|alg\w*|sock|host|domain)\Z"
)
_EXPRESSION = r"[&*!@:+(\[]{0,2}[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_$(]\w*)*(?:!?[(\[{<]|(?<=\w)[!?]?\Z)"
# Neither a file, a constant nor the next field.
_LONG = r"(?!.*\.[a-z]{1,5}\Z|.*[A-Z]{3}_[A-Z]{3}|[a-z_]+=\w)[^:]{20,}\Z"
_WORDS = r"[&*!@:]?[A-Za-z_./:|-]+[0-9]?\Z"


def named_in(text: str, lowered: str, keyword: str) -> list[Span]:
    """The secret values whose names hold the keyword."""
    found = []
    reached = 0
    fields = "value" in lowered or "default" in lowered or "<string>" in lowered  # a hook pays to compile them
    for hit in _assignment(keyword, fields).finditer(lowered):
        start = hit.end()
        if start < reached:
            continue
        opening = compiled(_NAME_BACKWARDS).match(text[max(0, hit.start() - 40) : hit.start()][::-1])
        name = (opening[0][::-1].replace(" ", "_") if opening else "") + text[hit.start() : hit.end("suffix")]
        kind = _kind(name, keyword, hit["suffix"])
        if not kind:
            continue
        end = _end_of_value(text, start, hit["quote"], _JUDGED)
        if hit["sign"] == ":-" and "}" in text[start:end]:
            end = text.index("}", start)
        if _is_secret(text[start:end], kind, name, hit, text[end : end + 2]):
            reached = _end_of_value(text, start, hit["quote"], len(text)) if end - start > _JUDGED // 2 else end
            found.append((start, reached, kind if kind in ("password", "token", "key") else "secret"))
    return found


@cache
def _assignment(keyword: str, fields: bool) -> re.Pattern[str]:
    """Passes over most prose, which costs far less than judging it. An option may be followed by a plain word."""
    signs = "|".join((_FIELD, *_SIGNS) if fields else _SIGNS)
    return compiled(
        f"{keyword}(?:(?<=-{keyword})|(?<=-..{keyword})|(?<=-...{keyword})|{_PROSE})"
        rf"(?P<suffix>[\w-]{{0,24}})(?P<closed>{_QUOTE}\]?|\*\*)?(?P<sign>{signs})"
        rf"(?:[bru@]?(?P<quote>{_QUOTE}))?(?=\S\S\S)"
    )


@lru_cache(maxsize=4096)
def _kind(name: str, keyword: str, suffix: str) -> str:
    """What the name promises. A `doubtful` one may mean other things, so its value needs more proof."""
    stem = name[: len(name) - len(suffix)].lower()
    if name == "PASS" or compiled(_HARMLESS).search(stem):
        return ""
    if word := compiled(_ENDINGS.get(keyword, "")).match(suffix):
        stem, suffix = stem + word[0], suffix[word.end() :]
    if keyword in ("pass", "pw"):
        kind = (
            "password" if compiled(_PASSWORD).search(stem) else "doubtful" * (stem.lstrip("-") in ("pass", "pwd", "pw"))
        )
    elif keyword == "key":
        kind = "key" if compiled(_KEY).search(stem) else "doubtful" * (name.isupper() and "_KEY" in name)
    else:
        kind = keyword if keyword in ("token", "secret") else "doubtful"
    if not kind or compiled(_SAME_THING).match(suffix):
        return kind
    # As in API_KEY_WEATHER or dbPasswordReadOnly, and not as in `keyboard` or TOKEN_FILE.
    further = suffix[0] in "_-" or (name[-len(suffix)].isupper() and not name.isupper())
    return "doubtful" if further and not compiled(_ABOUT_IT).search(suffix) else ""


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
    literal = (sign in ("=", ":-") and name.isupper()) or (flag and sign in ("=", " ") and not hit["closed"])
    if _is_code(value, random, quoted, literal) or (sign[-1] == ">" and sign[-2:] != "=>" and after != "</"):
        return False
    if kind != "doubtful" and sign.strip() not in ("", ",", "(") and is_word_with_number(value):
        return True
    if sign == ":" and not hit["closed"] and not quoted:  # as in `arn:aws:secret:name` and `${NAME:?unset}`
        return kind == "password" and random and _is_mixed(value)
    if sign.strip(") \t") in _LOOSE and not literal:
        if random and compiled(_LONG).match(value):
            return kind != "doubtful" or name.isupper()
        return (kind == "password" or (quoted and name.isupper())) and _is_mixed(value)
    if kind == "doubtful":
        likely = random or ((literal or name.lower() == "pwd") and _is_mixed(value) and "-" not in value)
        return likely and len(value) >= 8 and not compiled(r"[0-9a-f]{7,12}\Z|.*[,|\[\]]").match(value)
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
    return bool(compiled(rf"(?!{TERM})(?=.*[0-9])(?=.*[A-Za-z])[^\s/=:(]{{8,}}\Z").match(value))
