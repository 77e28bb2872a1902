"""Secrets that their place gives away: in a URL, a header, a key block, or the arguments of a known program."""

from __future__ import annotations

from agent_retro.base.secrets.patterns import MARK, Span, compiled, is_placeholder, looks_random

_QUOTE = r"""\\{0,7}["']"""
_VALUE = r"""([^\s"'`\\]{3,})"""
_ARGUMENT = rf"""(?:{_QUOTE})?((?<=')[^'\n]{{3,200}}(?=')|(?<=")[^"\n\\]{{3,200}}(?=\\*")|[^\s"'`\\]{{3,}})"""
_SAME_COMMAND = r"(?:[^\n|;&]|(?<=\\)\n){0,200}? "
_SLASH = r"\\{0,3}/"
_HEADER = rf"(?:{_QUOTE})?\]? ?[:=,] ?(?:{_QUOTE})?"
_COOKIES = r"""[\w.-]{1,80}=((?:[^\s"'\\]|(?<=;) ){8,})"""
_USER = rf"(?:-[a-z]{{0,4}}u|--user|--proxy-user)[ =]?(?:{_QUOTE})?"
_PRINTED = rf"(?: -[ne]+| (?:{_QUOTE})?%s\S{{0,9}})? "
_UP_TO_IT = r"(?! ?(?:sudo )?(?:grep|rg|tee|sed|jq) )[^\n|;&]{0,80}"
TAKE_A_SECRET = ("login", "sudo -", "passw", "passphrase", "secret", "env add", "kinit", "cryptsetup", "-token")
_TAKES_A_SECRET = f"(?:{'|'.join(TAKE_A_SECRET)})(?:(?<=sudo -)[a-z]*s|(?<!sudo -))"

# Under the keyword that sets it off: the kind, and a pattern for lowered text whose group is the secret.
PLACES = {
    "@": (
        ("password", rf""":{_SLASH}{_SLASH}[^\s/:"'\\]{{0,100}}:([^\s/"'\\]{{1,500}})@[\w\[$]"""),
        ("password", r"://[\w.-]{0,100}:(?![0-9]+/)([a-z0-9+/]{16,200}={0,2})@\w"),  # base64, with its slashes
        ("token", rf":{_SLASH}{_SLASH}((?=[a-z_-]{{0,100}}[0-9])[\w-]{{16,200}}):?@"),
    ),
    "|": (
        (
            "password",
            rf"(?:echo|printf){_PRINTED}(?:{_QUOTE})?{_VALUE}(?:{_QUOTE})? ?\|{_UP_TO_IT}{_TAKES_A_SECRET}",
        ),
    ),
    "<<< ": (("password", rf"{_TAKES_A_SECRET}[^\n|;&]{{0,120}} <<< {_ARGUMENT}"),),
    "sqlplus": (("password", rf"""sqlplus{_SAME_COMMAND}["']?\w{{1,40}}/([^\s"'\\]{{3,100}})@"""),),
    "@tcp(": (("password", r""":([^\s:"'\\]{3,100})@tcp\("""),),
    "authorization": (
        ("token", rf"authorization{_HEADER}(?:basic|bearer|token|bot|apikey|key|ntlm|negotiate) +([\w.~+/=:-]{{8,}})"),
        ("token", rf"authorization{_HEADER}(?=[a-z_-]{{0,100}}[0-9])([\w.~+/=-]{{20,}})"),
    ),
    "bearer": (("token", r"bearer {1,4}(?=[a-z_.-]{0,100}[0-9])([\w.~+/=-]{16,})"),),
    "cookie": (("cookie", rf"cookie{_HEADER}{_COOKIES}"),),
    "pass": (("password", rf"pass(?:(?<=sshpass) +-p ?|(?:in|out)? pass:){_ARGUMENT}"),),
    "password ": (
        ("password", rf"login \S{{1,80}}\s{{1,20}}password {_VALUE}(?:\Z|\r?\n|\\n)"),
        ("password", r"password(?<=[hdn] password) '([^'\s]{3,200})'"),  # WITH, ENCRYPTED or LOGIN, in SQL
    ),
    "identified ": (("password", r"identified (?:with \w{1,40} )?by \\{0,3}'([^'\s\\]{3,200})"),),
    "://": (
        ("webhook", rf"hooks\.slack\.com{_SLASH}(?:services|workflows|triggers){_SLASH}((?:\w|{_SLASH}){{30,}})"),
        ("webhook", rf"discord(?:app)?\.com{_SLASH}api{_SLASH}webhooks{_SLASH}[0-9]{{1,30}}{_SLASH}([\w-]{{30,}})"),
        ("webhook", r"webhook\.office\.com/([\w@/-]{60,})"),
        ("signature", r"sig(?<=[?&;6-]sig)(?:nature)?=([\w%+/=-]{20,})"),
    ),
    " -": (
        (
            "password",
            rf"""curl\b{_SAME_COMMAND}{_USER}[^\s:"']{{0,80}}:{_VALUE}""",
        ),
        ("key", rf"""curl\b{_SAME_COMMAND}{_USER}([\w-]{{12,200}}):(?![^\s"'\\])"""),
        ("cookie", rf"curl\b{_SAME_COMMAND}(?:-b|--cookie) (?:{_QUOTE})?{_COOKIES}"),
        ("password", rf"(?:mysql|mariadb)(?:dump|admin)?(?= ){_SAME_COMMAND}-p(?![0-9]+\b){_ARGUMENT}"),
        ("password", rf"(?:login|mongosh|mongodump|sqlcmd)(?= ){_SAME_COMMAND}-p (?![0-9]+\b){_ARGUMENT}"),
        ("secret", rf"secret set(?= ){_SAME_COMMAND}(?:--body|-b|--value)[ =]{_ARGUMENT}"),
        ("password", rf"redis-cli(?= ){_SAME_COMMAND}-a {_ARGUMENT}"),
    ),
}
PROGRAMS = ("curl", "mysql", "mariadb", "login", "mongo", "sqlcmd", "redis-cli", "secret set")

_BREAK = r"(?:\n|\\{1,8}n)"
_LINE = rf"[^\n]*?(?={_BREAK}|\Z)"
_ONE_WORD = r"[A-Za-z][a-z]*\W?\Z"
_KEY_MARK = r"private key(?: block)?-----|private-lines: [0-9]+"
_KEY_LINE = r"(?:[A-Za-z0-9+/=]|\\/){24,}"
_LAST_KEY_LINE = r"""(?:\s|\\+[rn]){1,20}[A-Za-z0-9+/=]+(?=[\r\n\\"'-]| -|\Z)"""


def placed_in(text: str, lowered: str, keyword: str) -> list[Span]:
    found = []
    for kind, pattern in PLACES[keyword]:
        for match in compiled(pattern).finditer(lowered):
            value = text[match.start(1) : match.end(1)]
            if text.endswith(MARK, 0, match.start(1)):  # the colon of a mark parts no user from a password
                continue
            if not is_placeholder(value) and not (keyword == "authorization" and compiled(_ONE_WORD).match(value)):
                found.append((match.start(1), match.end(1), kind))
    return found


def manifest_values_in(text: str) -> list[Span]:
    """Whatever a Kubernetes Secret holds, under any name."""
    if not compiled(r"""kind["\\]{0,8}: ["\\]{0,8}Secret\b""").search(text):
        return []
    blocks = compiled(
        rf"""(?:data(?<!metadata)|stringData)["\\]{{0,8}}: ?\{{?{_BREAK}( +){_LINE}(?:{_BREAK}\1{_LINE})*"""
    )
    values = compiled(rf": (?:{_QUOTE})?([^\s\"'\\]{{4,}})")
    found = (value for block in blocks.finditer(text) for value in values.finditer(text, *block.span()))
    return [(*value.span(1), "secret") for value in found if not is_placeholder(value[1])]


def key_blocks_in(text: str, lowered: str) -> list[Span]:
    """The body of a private key, also behind line numbers or diff marks, and also when one of its ends is cut off."""
    found = []
    reached = 0
    for mark in compiled(_KEY_MARK).finditer(lowered):
        opening = lowered.rfind("-----", reached, mark.start())
        if opening >= 0 and lowered.startswith("end", opening + 5):
            lines = _key_lines(text, max(reached, opening - 20_000), opening)[::-1]
            body = _adjacent(lines, opening, 120)
            if body:
                found.append((body[-1][0], opening, "private-key"))
        else:
            closing = lowered.find("-----", mark.end(), mark.end() + 20_000)
            following = compiled(_KEY_MARK).search(lowered, mark.end(), mark.end() + 20_000)
            limit = closing if closing >= 0 else following.start() if following else mark.end() + 20_000
            body = _adjacent(_key_lines(text, mark.end(), limit), mark.end(), 200)
            if body:
                last_line = compiled(_LAST_KEY_LINE).match(text, body[-1][1])
                found.append((body[0][0], last_line.end() if last_line else body[-1][1], "private-key"))
        reached = mark.end()
    return found


def _key_lines(text: str, start: int, end: int) -> list[tuple[int, int]]:
    lines = compiled(_KEY_LINE).finditer(text, start, end)
    return [line.span() for line in lines if looks_random(line[0]) or len(line[0]) >= 60]


def _adjacent(lines: list[tuple[int, int]], edge: int, first_gap: int) -> list[tuple[int, int]]:
    """The lines that follow one another from the edge on, in either direction."""
    body: list[tuple[int, int]] = []
    for start, end in lines:
        if max(start - edge, edge - end) > (120 if body else first_gap):
            break
        body.append((start, end))
        edge = end if start >= edge else start
    return body
