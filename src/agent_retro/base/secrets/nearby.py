"""Words that look like a password, close to something that speaks of one: in any language, program or file format.

The word is found first and its surroundings are read afterwards, so the lists here cost nothing on other text.
"""

from __future__ import annotations

from functools import lru_cache

from agent_retro.base.secrets.patterns import (
    DIGITS,
    LOWER,
    TERM,
    Span,
    compiled,
    is_placeholder,
    is_word_with_number,
    looks_random,
    shape_table,
)

_TYPED = 1000
"""In a longer text than this, most words with a digit are ids, and only `tiger12` or a long key needs no capital."""
_REACH = 80
_COMMIT_LENGTH = 40
_KEY_SHAPE = " " + "a" * 32
_TABLE = 1000

_SHAPE = shape_table({"a": LOWER + "_-.+/~!@#$%^&*", "A": LOWER.upper(), "0": DIGITS})
# From a capital that has a digit in its word, but for the T of a time, to the end of that word.
_MIXED = r"A(?:a*0(?<!a00A0)|(?<=0A)(?!00 )|(?<=0aA))[aA0]*"

_PASSWORDS = (
    *("passw", "passph", "passcode", "mot de passe", "kennwort", "wachtwoord", "contraseña", "contrasena", "senha"),
    *("parola", "hasło", "haslo", "heslo", "lösenord", "passord", "adgangskode", "salasana", "jelszó", "şifre"),
    *("sandi", "mật khẩu", "парол", "κωδικ", "סיסמ", "المرور", "पासवर्ड", "รหัสผ่าน", "密码", "密碼", "口令"),
    *("密钥", "パスワード", "暗証番号", "비밀번호", "비번", "암호"),
)
_TELLING = (
    *_PASSWORDS,
    *(
        "secret",
        "requirepass",
        "storepass",
        "securestring",
        "credential",
        "apikey",
        "bearer",
        "schlüssel",
        "zugangsdaten",
        "ключ",
        "токен",
        "秘钥",
        "密鑰",
    ),
    *("令牌", "キー", "トークン", "토큰", "키:", "키는"),
)
_TELLING_ALONE = (
    r"(?<![a-z])(?:key|token|pass|pw|pwd|pat|psk|pin|auth|creds?|salt|log ?[io]n|logged in|sign in|identified|clé|clave"
    r"|chave|chiave|mdp|(?:admin|root|user(?:name)?\W.*)(?= ?[/:|] ?\Z))(?![a-z0-9])"
)
_ASSIGNED = r"""(?:[:=：は是为為는은]|\s(?:ist?|est?|lautet|[éè—–]) )(?: [|>]-?)?[\s"'`*「]*\Z"""
# A word with a number is too common to go by anything but a name or an option straight before it.
_NAMED = (
    r"(?:(?:pass(?![ei])|pw|psk|secret|token|[_ -]key|apikey|cred|auth(?!or))[a-z_]{0,12}(?:[^\w\n]{1,6}| is |: \w+:)"
    r"|(?:(?:zip|keychain|login|ldap\w+|http) (?:.* )?-[pwa] (?:\w+:)?|-u \w+(?:[:,]| -[pa] ))[\"']?"
    r"|login[ =]|htpasswd .* |(?:\b(?:admin|root)|@[\w.]+) ?/ ?|:5432:[\w*-]+:[\w.*-]+:"
    r"|(?:login|auth|credential|connection)\w*\W.*[\"'], ?\\*[\"'])\Z"
)
# Or by a sentence that speaks of a password, unless the word says where or for whom.
_SPOKEN_OF = (*_PASSWORDS, "securestring", "creds")
_WHERE = r"(?:\b(?:in|on|at|for|of|from|by|with|the|a|an|and|or|user)\W+|\w[.(])\Z"
_HEADING = r"(?i)\W*(?:\w+[ _])?(?:password|secret|token|api.?key)\W*\Z"
# An option that often takes one, alone or after a user; a variable of the environment; and a line of .pgpass.
_GIVEN = (
    r"(?:(?<!\S)[-/][pPwak][ =:]?|(?<!\S)-[aU] \w+[:,]|-u \w+,|[?&]appid=|\b[A-Z][A-Z0-9_]{2,}="
    r"""|:(?:\d{4}|\*):[\w*-]+:[\w.*-]+:)["'\\]*\Z"""
)
_NO_SECRET = (
    r"(?:(?<![a-z])o?id|I[dD]|(?i:sha\d*|hash|digest|integrity|fingerprint|public.?key|name|dir|path|version|ssh-\w+))"
    r"\W*\Z|(?i:cache\b.*key)"
)
_HUMP = r"(?=(?:Auth|Token|Cred|Login)(?![a-z]))"
_BREAK = r"\n|\\+n"
_ANNOUNCING = r"(?i)(?:[:=>|-]|(?:password|key|token|secret)(?:,?(?: [\w',]+)+\.?)?)\s*\Z"
_CALLED = r"""["'`\\]* (?:\(|is |as |for |at |when |- )(?:[\w']+ ){0,4}"""
_CALLED_SO = _CALLED + r"(?:password|passphrase|key|token|secret)\b"
# Nothing else looks like this between spaces or quotes, so it needs no neighbour.
_BY_ITSELF = r"""(?:(?<![^\s"'`])|(?<=\\n))(?!\w+\$\d\b)[A-Za-z0-9!@#$%^&*]{10,64}\.?(?![^\s"'`,;)\\])"""
_AT_A_HOST = r"(?<=\w:)(?!/|\d+/)(?=.*\d.*@)(.{6,})@(?!sha\d|v\d|latest)(?:[a-z]|\d+\.\d+\.\d+\.\d)"
# A path, a drawing's outline, a number, a file's name, a version, an encoded address, and an id such as `toolu_01…`.
_OTHER_THING = (
    r"[/.~$-]|[@#](?!.*[!@#$%^&*])|(?:[\d.-]+[AaCcHhLlMmSsVvZz]{1,2})+[\d.-]*\Z|0x|GHSA-|\d+\.\d"
    r"|.*(?:\.[a-z]{1,5}\Z|@v?\d+\.|%[0-9][0-9A-F]|&[lg]t\Z|&#|a-z|0-9)"
    r"|(?:[a-z]*toolu|msg|req|resp|call|user|org|[A-Z]{2,5})_[^_]{16}"
)
_WORDS = r"E2E|[A-Z]{3}(?:8|16|32|64|128|256|512)|[A-Z]?(?=[a-z]{0,2}[aeiouy])[a-z]{3,}|[-_./]"


def nearby_in(text: str, plain: bytes, known: list[Span]) -> list[Span]:
    """`plain` has one byte for each character of the text. What lies in a `known` span is not looked at again."""
    classes = bytearray(plain.translate(_SHAPE) + b" ")
    for start, end, _ in known:
        classes[start:end] = b" " * (end - start)
    shape = classes.decode()
    found: list[Span] = []
    for hit in compiled(_MIXED).finditer(shape) if "A" in shape and "0" in shape else ():
        start, end = shape.rfind(" ", 0, hit.start()) + 1, hit.end()
        if 8 <= end - start <= 200 and (text.count("/", start, end) <= 2 or "@" in text[start:end]):
            found += _judged(text, start, end)
    words = _words(shape, "aa0" if len(text) <= _TYPED else "aaaa00")
    keys = (span for span in _words(shape.replace("0", "a"), _KEY_SHAPE) if text[slice(*span)].rstrip(".").isalnum())
    for start, end in {*words, *keys}:
        if 6 <= end - start <= 200 and ("/" not in text[start:end] or "@" in text[start:end]):
            found += _without_capital(text, start, end) or _before_a_host(text, start, end)
    return found


def _words(shape: str, sought: str) -> list[tuple[int, int]]:
    """Where the words that hold this shape start and end."""
    found = []
    at = shape.find(sought)
    while at >= 0:
        end = shape.find(" ", at + 1)
        found.append((shape.rfind(" ", 0, at + 1) + 1, end))
        at = shape.find(sought, end)
    return found


def _judged(text: str, start: int, end: int) -> list[Span]:
    if found := _before_a_host(text, start, end):
        return found
    # The letter of an escape, or an option with its value attached.
    start += 1 if text[start - 1 : start] == "\\" else 2 if text.startswith(("-p", "-P"), start) else 0
    word = text[start:end].strip("*").rstrip(".")
    if text[end : end + 1] == "=" and "&" in word:  # the next field of a query
        word = word.partition("&")[0]
    if not _is_like_password(word):
        return []
    start = text.find(word, start)
    return [(start, start + len(word), "secret")] if _is_told(text, start, end) and not is_placeholder(word) else []


def _without_capital(text: str, start: int, end: int) -> list[Span]:
    """A word with no capital may well be a hash or a version, so it takes more to tell against it."""
    word, before = text[start:end].partition("&")[0].rstrip("."), text[max(0, start - 40) : start].lower()
    if len(word) >= 16 and word.isalnum() and len(word) != _COMMIT_LENGTH:
        told = looks_random(word) and _worded(word) < 0.8 and _is_told(text, start, end)
    elif is_word_with_number(word) and compiled(_NAMED).search(before):
        told = not compiled(_NO_SECRET).search(before)
    elif any(map(before[-24:].__contains__, _PASSWORDS)) and compiled(_ASSIGNED).search(before):
        told = not compiled(TERM).match(word)
    else:
        told = is_word_with_number(word) and word[-2:].isdigit() and _is_spoken_of(text, start, end)
    if not told or is_placeholder(word) or compiled(_OTHER_THING).match(word):
        return []
    return [(start, start + len(word), "secret")]


def _before_a_host(text: str, start: int, end: int) -> list[Span]:
    """`user:password@host`, with or without a scheme."""
    if text[start - 1 : start] != ":" or "@" not in text[start:end] or text.endswith(("mailto:", "npm:"), 0, start):
        return []
    match = compiled(_AT_A_HOST).match(text, start, end)
    return [(*match.span(1), "password")] if match and not is_placeholder(match[1]) else []


@lru_cache(maxsize=4096)
def _is_like_password(word: str) -> bool:
    """Random, or a word with a number and a sign. Not a name in code, a file, an address or a client's own id."""
    if len(word) < 8 or word.isupper() or word.islower() or word[0] in "/." or word.count("/") > 2:
        return False
    signed = "/" not in word and "." not in word and any(map(word[1:].__contains__, "!@#$%^&"))
    if not (signed or looks_random(word)) or compiled(_OTHER_THING).match(word):
        return False
    return signed or _worded(word) < 0.5


def _worded(word: str) -> float:
    """The share of it that reads as words."""
    return sum(map(len, compiled(_WORDS).findall(word))) / len(word)


def _lead(text: str, start: int) -> str:
    """What introduces a word: its line so far, the line above if it starts its own, or its column's heading."""
    *above, line = compiled(_BREAK).split(text[max(0, start - _REACH) : start])
    bare = line.rstrip(" \"'`\\")
    if not bare.strip("\t-"):
        last = next((other for other in reversed(above) if other.strip(" \r`")), "")
        return last if compiled(_ANNOUNCING).search(last) else line
    return (_heading(text, start, bare[-1]) if bare[-1] in "|,\t" else "") or line


def _heading(text: str, start: int, separator: str) -> str:
    *above, line = compiled(_BREAK).split(text[max(0, start - _TABLE) : start])
    column = line.count(separator)
    for row in reversed(above):
        cells = row.replace("-+-", separator).split(separator)
        if len(cells) <= column:
            break
        if compiled(_HEADING).match(cells[column]):
            return cells[column]
    return ""


def _is_spoken_of(text: str, start: int, end: int) -> bool:
    before = _lead(text, start).lower()
    if any(map(before.__contains__, _SPOKEN_OF)) and not compiled(_WHERE).search(before):
        return not compiled(_NO_SECRET).search(before)
    return bool(compiled(_CALLED + "pass(?:word|phrase)").match(text[end : end + _REACH].lower()))


def _is_told(text: str, start: int, end: int) -> bool:
    before = _lead(text, start)
    lowered = before.lower()
    told = (
        any(map(lowered.__contains__, _TELLING))
        or compiled(_TELLING_ALONE).search(compiled(_HUMP).sub(" ", before).lower())
        or compiled(_GIVEN).search(before)
        or compiled(_CALLED_SO).match(text[end : end + _REACH].lower())
        or (not text[start:end].islower() and compiled(_BY_ITSELF).match(text, start))
    )
    return bool(told) and not compiled(_NO_SECRET).search(before)
