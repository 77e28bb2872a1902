"""A person's own sentences, without what they pasted: logs, code, reviews, transcripts and retro's own output."""

from __future__ import annotations

import re

from agent_retro.language.clauses import sentences

TYPED_CHARACTERS = 1500
"""Of a longer message only the first and the last paragraph are taken to be typed."""
EDGE_CHARACTERS = 500
SENTENCE_CHARACTERS = 400
MOST_TAGS = 100

# Nothing tells where a pasted conversation ends, so all that follows its first line goes.
_CONVERSATION = re.compile(
    r"^[ \t>*#]*(?:[⏺●⎿✻]|(?:user|human|assistant|claude|codex|agent)\**:\s|\{\"(?:type|role|parentUuid|timestamp)\")"
    r"|^<teammate-message",
    re.I | re.M,
)
# A finding's id or a citation: the message quotes retro, or discusses what retro said.
_OWN_OUTPUT = re.compile(r"\bf-[0-9a-f]{6}\b|\b[0-9a-f]{8}(?:-[0-9a-f]{4})?:\d+\b")
_BLOCK = re.compile(r"```.*?(?:```|\Z)|\"\"\".*?(?:\"\"\"|\Z)|<([a-z][\w-]{3,}+)[^<>\n]*>.*?</\1[^<>\n]*>", re.S)
_NOT_PROSE = re.compile(
    r"\s*(?:[>$%❯➜|{}\[\]#+@]\s|[{}\[<|#│]|[-=]{3}|\d\d[:/-]\d\d|\d{4}[/-]|(?:\w*error|warning|fatal|panic)\b\S*:)"
    r"|\t| {4}|.*(?:[{};]\s*$|\S {3,}\S|\.\w+:\d+:\d+)",
    re.I,
)
_BULLET = re.compile(r"\s*(?:[-*•・]|\d+[.)])\s+")
_SEVERITY = re.compile(
    r"^[\W\d]{0,12}(?:(?:critical|high|medium|low|major|minor)(?: severity| priority|\**[:)\]])|\[?P[0-3][\]:]"
    r"|severity\W+\w+|potential issue\b).*",
    re.I | re.M,
)


def own_sentences(text: str) -> list[str]:
    """In order, each word for word as it stands in the text."""
    if _OWN_OUTPUT.search(text):
        return []
    if conversation := _CONVERSATION.search(text):
        text = text[: conversation.start()]
    if "\n" in text and (review := _SEVERITY.search(text)):
        text = text[: review.start()]
    if text.count("<") > MOST_TAGS:  # pasted markup, in which seeking each tag's end would take long
        text = text.partition("<")[0]
    text = _BLOCK.sub("\n\n", text).strip()
    found = []
    for line in _typed_lines(text):
        bullet = _BULLET.match(line)
        parts = sentences(line[bullet.end() :] if bullet else line)
        found += [part for part in parts if 1 < len(part) <= SENTENCE_CHARACTERS]
    return found


def _typed_lines(text: str) -> list[str]:
    if len(text) <= TYPED_CHARACTERS:
        lines = text.split("\n")
        prose = [line for line in lines if not _NOT_PROSE.match(line)]
        if len(lines) - len(prose) < 3:
            return prose
    first, _, rest = text.partition("\n\n")
    last = rest.rpartition("\n\n")[2]
    lines = first[: TYPED_CHARACTERS // 2].split("\n")[:6]
    if len(last) < EDGE_CHARACTERS and "\n" not in last and not first.rstrip().endswith(":"):
        lines.append(last)
    return [line for line in lines if not _NOT_PROSE.match(line)]
