"""A lesson's title and file name. Either is cut where a phrase ends, so that it still says something true."""

from __future__ import annotations

import re
import unicodedata

_MOST_CHARACTERS = 48
_FEWEST_WORDS = 3
_FEWEST_BYTES = 10
"""What is shorter, such as "Note:", only introduces the clause."""
_CONDITION = r"when(?:ever)?|before|after|if|while|unless|until|once"
_OPENING = re.compile(rf"^(?P<occasion>(?:{_CONDITION}|for|in|on|with)\b[^,]{{3,90}}), (?P<rest>.{{8,}})", re.I)
_CLOSING = re.compile(
    r" (?P<occasion>(?:when(?:ever)?|before|after|while|once) (?:(?![,;:.]\s|\.$).){8,90})(?:[,;:.]|$)"
)
_CLAUSE_END = re.compile(r"[:;.!?](?:\s|$)|\s[—–(]|[。；：、，]|, (?=(?:not|never|and|but|so|then|or|which|without)\b)")
_PHRASE_START = re.compile(
    rf",? (?=(?:{_CONDITION}|and|or|as|so|because|instead|rather|without|from|with|for|in|into|on|to|that|by|at)\b)"
)
_UNSAID = frozenset(("a", "an", "the", "always", "please"))
_DANGLING = frozenset(
    ("and", "or", "of", "to", "in", "into", "on", "for", "with", "is", "are", "here", "not", "no", "that")
)


def titles(lesson: str) -> list[str]:
    """The start of the lesson's main clause, in every length that can stand alone: the longest first."""
    opening = _OPENING.match(lesson)
    text = opening["rest"] if opening else lesson
    prose = re.sub(r"`[^`]*`", lambda code: "x" * len(code[0]), text)
    stops = (end.start() for end in _CLAUSE_END.finditer(prose))
    clause = next((stop for stop in stops if len(text[:stop].encode()) >= _FEWEST_BYTES), len(text))
    ends = [clause, *reversed([start.start() for start in _PHRASE_START.finditer(prose[:clause])])]
    starts = [text[:end] for end in ends if end == clause or len(text[:end].split()) >= _FEWEST_WORDS]
    return [capitalised(start) for start in starts]


def name_for(lesson: str, room: int = _MOST_CHARACTERS) -> str:
    """The longest title that fits as a file's name; failing that, as many words of the shortest as do."""
    room = min(room, _MOST_CHARACTERS)
    names = [_joined(title) for title in titles(lesson)]
    if fitting := next((name for name in names if len(name) <= room), ""):
        return fitting
    words = names[-1].split("-")
    while (len(words) > _FEWEST_WORDS and len("-".join(words)) > room) or (words[1:] and words[-1] in _DANGLING):
        words.pop()
    return slug(" ".join(words))


def slug(text: str) -> str:
    """Safe in a file's name on any system."""
    return _joined(text)[:_MOST_CHARACTERS].rstrip("-")


def _joined(text: str) -> str:
    """A negation stays, since without it the name would say the opposite."""
    plain = re.sub(r"['’]s\b|['’]", "", unicodedata.normalize("NFKC", text).casefold())
    return "-".join(word for word in re.findall(r"[^\W_]+", plain) if word not in _UNSAID) or "lesson"


def occasion_in(lesson: str) -> str:
    """When the lesson says that it applies, such as "Before a release"; empty where it does not say."""
    found = _OPENING.match(lesson) or _CLOSING.search(re.split(r"[;.] ", lesson)[0])
    return capitalised(found["occasion"]) if found and found["occasion"].count("`") % 2 == 0 else ""


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
