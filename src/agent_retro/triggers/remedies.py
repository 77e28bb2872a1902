"""A trigger must not fire on the spelling that its own advice recommends, as `python` would on `.venv/bin/python`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from agent_retro.language.clauses import clauses
from agent_retro.shell import parse
from agent_retro.triggers.derivation import listed
from agent_retro.triggers.matching import holds
from agent_retro.triggers.model import Act, Pattern
from agent_retro.triggers.parsing import parse_trigger

# Advice also names what it warns of ("`/usr/bin/python` is too old"), and sparing that would switch a guard off.
# So a spelling counts only where such words lead up to it, or follow it.
_ADVISES = re.compile(
    r"(?:^|\b(?:always|please|just|only|instead|then|so|and|must|should|be|immer|toujours|siempre|всегда) )"
    r"(?:use|run|try|prefer|call|invoke|start|nutze|nimm|benutze|verwende|utilise[rz]?|lance[rz]?|usa|используй(?:те)?)\b"
    r"|\b(?:through|via|this worked|replace it with|switch to)\b|^(?:always|only)(?= `)|使用|改用|请用",
    re.IGNORECASE,
)
_ADVISED = re.compile(
    r"\s*(?:instead\b(?! of)|(?:works|is (?:fine|ok|okay|safe|allowed))\W*$|を使|[을를] 사용|verwenden|benutzen)",
    re.IGNORECASE,
)
_TURNS_AWAY = frozenset({"before", "after", "when", "if", "because", "since", "for", "over", "than", "to", "which"})
_CODE_OR_WORD = re.compile(r"`([^`]+)`|(?<!\w)[\"“']([^\"”']+)[\"”'](?!\w)|[^\s`]+")
_PLAIN_WORDS = re.compile(r"[\w./=~ -]+")
_PLACEHOLDER = re.compile(r"\s(?:<\w|…|\.\.\.(?:\s|$)|\[\w).*")
_LONGEST_LEAD = 6


def sparing(written: dict[str, Any], advice: str) -> dict[str, Any]:
    """The trigger, with an `unless` for each of the advice's remedies."""
    spared = [{"command": remedy} for remedy in remedies(written, advice)]
    return {**written, "unless": [*listed(written.get("unless")), *spared]} if spared else written


def remedies(written: dict[str, Any], advice: str) -> list[str]:
    """What the advice recommends and the trigger would fire on, though it is more than the trigger's own words."""
    trigger = parse_trigger(written)
    if trigger.ordered or trigger.mistake.about_result or not (trigger.mistake.command or trigger.mistake.purpose):
        return []
    own = [Act("shell", command) for command in listed(written.get("command"))]
    found = []
    for words, quoted in _recommended(advice):
        starts = (" ".join(words[:length]) for length in range(1, min(len(words), _LONGEST_LEAD) + 1))
        # Of `uv run python tool.py` the remedy is `uv run python`. Of `git push origin HEAD` it is all.
        lead = next((start for start in starts if holds(trigger.mistake, Act("shell", start))), "")
        for spelling in [lead] * bool(own) + [" ".join(words)] * quoted:
            pattern = Pattern(command=(parse(spelling),))
            if holds(trigger.mistake, Act("shell", spelling)) and not any(holds(pattern, act) for act in own):
                found.append(spelling)
                break
    return list(dict.fromkeys(found))


def _recommended(advice: str) -> Iterator[tuple[list[str], bool]]:
    """The words from each place where a recommended command may begin, and whether quotes say where it ends."""
    advising, sentence = False, ""
    for clause in clauses(advice):
        # "Use the project's own: `x`" goes on in a clause that holds nothing else.
        advising &= clause.sentence == sentence and bool(_CODE_OR_WORD.fullmatch(clause.text.rstrip(".")))
        sentence, cues = clause.sentence, {cue.end() for cue in _ADVISES.finditer(clause.text)}
        if clause.forbids:
            advising = False
            continue
        named = False
        for token in _CODE_OR_WORD.finditer(clause.text):
            if quoted := token[1] or token[2]:
                if (advising and not named) or _ADVISED.match(clause.text, token.end()):
                    yield _PLACEHOLDER.sub("", quoted).split(), True
                named = True
            elif advising and not named and (plain := _PLAIN_WORDS.match(clause.text, token.start())):
                yield plain[0].rstrip(".").split(), False
            if any(token.start() < cue <= token.end() for cue in cues):
                advising, named = True, False
            elif token[0] in ("or", "with", "as"):
                named = False
            elif token[0] in _TURNS_AWAY:
                advising = False
