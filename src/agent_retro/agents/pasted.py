"""Plain text: a terminal's screen such as Claude Code's /export, a conversation with named speakers, or a summary."""

from __future__ import annotations

import hashlib
import itertools
import os
import re
from collections.abc import Iterator

import msgspec

from agent_retro.agents.model import Action, Head, Step
from agent_retro.agents.recorder import Recorder
from agent_retro.agents.source import Source, UnreadableError
from agent_retro.agents.tools import ACTIONS
from agent_retro.base.text import MAX_TEXT_FILE_BYTES, strip_escapes

AGENT = "pasted"
MAX_LINES = 100_000

_PEOPLE = (
    "user|human|me|you|developer|dev|person|prompt|usuario|usuário|utilisateur|benutzer|nutzer|utente|пользователь"
    "|ユーザー|ユーザ|用户|用戶|사용자"
)
_AGENTS = (
    "assistant|agent|ai|model|bot|claude|claude code|codex|chatgpt|gpt|copilot|github copilot|gemini|cursor|asistente"
    "|assistente|assistent|ассистент|アシスタント|助手|어시스턴트"
)
# "Name:", "**Name:**", "[Name]", "## Name" and "Name said:", perhaps after a time of day.
_SPEAKER = (
    r"(?:\[[\d:/ TZ-]{4,25}\] ?)?(?:(?P<heading>#{1,4} (?:[^\w\s]{1,3} )?|[*_]{2,3}|\[)?"
    r"(?P<name>NAMES)(?: said)?(?:[*_]{0,3} ?[:\uff1a](?:[*_]{2,3})?|(?(heading)(?:\]:?|[*_]{0,3}$)|(?!))))[ \t]*"
)
_OPENING_NAME = re.compile(r"\s*(\w[\w .-]{0,30}): ")
_PROMPT_MARKS, _REPLY_MARKS = "\u276f\u203a>", "●⏺✦"
_CALL = re.compile(r"([A-Z]\w{1,30})\((.*)\)", re.DOTALL)
_ACTIONS: dict[str, Action] = {
    **ACTIONS,
    "Update": "edit",
    "Search": "search",
    "List": "search",
    "Fetch": "fetch",
    "Explore": "agent",
}
_EXIT_CODE = re.compile(r"Error: Exit code (\d{1,10})\n?")
_INTERRUPTED = re.compile(r"Interrupted(?: by user| ·)")
_FOLDED = re.compile(r"^.{0,200}\(ctrl\+\w to expand\)$", re.MULTILINE)
_ITEM = re.compile(r"(?:[-*•]|\d{1,3}[.)]) ")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
_CONTROL_SHARE = 0.03
_SCREEN_WIDTHS = range(60, 400)
_INDENT = 8
"""The most that a terminal's margins take from a line."""


class _Block(msgspec.Struct):
    mark: str
    line: int
    lines: list[str]


def recognise(path: str) -> Head | None:
    """The id comes from the words, so that the same text can be cited again however it is saved or passed."""
    opening = Source(path).opening().lstrip()
    binary = len(_CONTROL.findall(opening)) > len(opening) * _CONTROL_SHARE
    if not opening or binary or re.match(r'\{\s*["}]|\[\s*\{', opening):
        return None
    words = " ".join(_text(Source(path)).split())
    return Head(AGENT, f"pasted-{hashlib.sha256(words.encode()).hexdigest()[:8]}") if words else None


def is_in(path: str, session: str) -> bool:
    """Whether the file still holds this session's text."""
    try:
        head = recognise(path) if os.path.isfile(path) else None
    except (OSError, UnreadableError):
        return False
    return head is not None and head.id == session


def read(source: Source, head: Head, recorder: Recorder) -> None:
    lines = _text(source).split("\n")
    marks = {line[0] for line in lines if line[1:2] in (" ", "\xa0")}
    on_screen = marks & set(_PROMPT_MARKS) and marks & set(_REPLY_MARKS)
    spoken = list(_spoken_steps(lines))
    # Either can quote the other, so the one that starts first is taken.
    screen = list(_screen_steps(lines)) if on_screen else []
    steps = min(filter(None, (spoken, screen)), key=_first_turn, default=None) or _summary_steps(lines)
    for position, step in enumerate(steps):
        recorder.add(0, str(position), step)


def _first_turn(steps: list[Step]) -> int:
    return next((step.line for step in steps if step.kind != "notice"), 1 << 30)


def _text(source: Source) -> str:
    try:
        text = source.text(MAX_TEXT_FILE_BYTES)
        if text.count("\n") > MAX_LINES:
            raise UnreadableError(f"a text of over {MAX_LINES:,} lines")
        return strip_escapes(text).replace("\0", "")
    except UnreadableError as error:
        raise UnreadableError(f"{error}: paste a part of it") from error


def _unfenced(lines: list[str]) -> Iterator[tuple[int, str, bool]]:
    """Each line with its number, and whether it stands outside code fences and armoured keys."""
    inside = False
    last_fence = max((number for number, line in enumerate(lines, 1) if _is_fence(line)), default=0)
    for number, line in enumerate(lines, 1):
        yield number, line, not inside
        if _is_fence(line):
            inside = not inside and number < last_fence


def _is_fence(line: str) -> bool:
    return line.count("```") == 1 or line.lstrip().startswith(("-----BEGIN", "-----END"))


def _spoken_steps(lines: list[str]) -> Iterator[Step]:
    """Nothing unless there are two turns. A name that opens the text is a person's, if an agent answers."""
    first = _OPENING_NAME.match(next((line for line in lines if line.strip()), ""))
    names = f"{_PEOPLE}|{_AGENTS}" + (f"|{re.escape(first[1])}" if first else "")
    speaker = re.compile(_SPEAKER.replace("NAMES", names), re.IGNORECASE)
    blocks = [_Block("", 1, [])]
    for number, line, free in _unfenced(lines):
        if free and (match := speaker.match(line.rstrip())):
            mark = "agent" if re.fullmatch(_AGENTS, match["name"], re.IGNORECASE) else match["name"]
            blocks.append(_Block(mark, number, [line[match.end() :]]))
        else:
            blocks[-1].lines.append(line)
    known = [block for block in blocks if re.fullmatch(f"{_PEOPLE}|agent", block.mark, re.IGNORECASE)]
    if not known or (len(blocks) < 3 and "".join(blocks[0].lines).strip()):
        return
    for block in blocks:
        if text := "\n".join(block.lines).strip().removesuffix("\n---").strip():
            if block.mark in ("", "agent"):
                yield Step("agent" if block.mark else "notice", text, line=block.line)
            else:
                yield Step("person", text, tag="typed", line=block.line)


def _summary_steps(lines: list[str]) -> list[Step]:
    """A step for each paragraph and each item of a list, as the words of the person who pasted it."""
    blocks: list[_Block] = []
    ended = True
    for number, line, free in _unfenced(lines):
        if not line.strip() and free:
            # A key that was cut short has no closing line, and may have a blank one after its headers.
            ended = ended or not any("-----BEGIN" in before for before in blocks[-1].lines[-3:])
        elif free and (ended or _ITEM.match(line)):
            blocks.append(_Block("", number, [line]))
            ended = line.startswith("#")
        else:
            blocks[-1].lines.append(line)
    steps = []
    for block in blocks:
        text = "\n".join(block.lines).strip()
        heading = text.startswith("#")
        steps.append(Step("notice" if heading else "person", text, tag="" if heading else "typed", line=block.line))
    return steps


def _screen_steps(lines: list[str]) -> Iterator[Step]:
    """A mark in the first column starts a block, and the rest of the block is indented."""
    width = _screen_width(lines)
    blocks: list[_Block] = []
    for number, line in enumerate(lines, 1):
        if not line[:1].isalnum() and line[:1].strip() and line[1:2] in (" ", "\xa0") and not _ITEM.match(line):
            blocks.append(_Block(line[0], number, [f"  {line[2:]}"]))
        elif blocks:
            blocks[-1].lines.append(line)
    for block in blocks:
        said, _, result = _unwrapped(block.lines, width).partition("⎿")
        said = re.sub(r"(?m)^  ", "", _FOLDED.sub("", said) if block.mark in _REPLY_MARKS else said).strip()
        result = "\n".join(line.strip() for line in result.replace("⎿", "").split("\n")).strip()
        step = _block_step(block.mark, said, result)
        if step:
            step.line = block.line
            yield step
        if _INTERRUPTED.match(result or said * (step is None)):
            yield Step("interrupt", "Turn interrupted", line=block.line)


def _block_step(mark: str, said: str, result: str) -> Step | None:
    if mark == "!":
        return Step("notice", said, tag="shell", output=result)
    if not said or mark not in _PROMPT_MARKS + _REPLY_MARKS:
        return None
    if mark in _PROMPT_MARKS:
        built_in = re.fullmatch(r"/[\w-]+", said.split()[0]) and result and not _INTERRUPTED.match(result)
        return Step("notice", said, tag="command") if built_in else Step("person", said, tag="typed")
    call = _CALL.fullmatch(said)
    if not call:
        return Step("agent", said)
    step = Step("call", call[2], tool=call[1], action=_ACTIONS.get(call[1], "other"), status="ok", output=result)
    if step.action in ("read", "edit", "write"):
        step.text, step.path = "", call[2]
    elif step.action == "skill":
        step.text, step.name = "", call[2]
    if exited := _EXIT_CODE.match(result):
        step.status, step.exit_code, step.output = "error", int(exited[1]), result[exited.end() :]
    elif result.startswith("Error"):
        step.status = "error"
    elif result.startswith(("User rejected", "No (tell")):
        step.status, step.refused_by = "refused", "person"
    elif _INTERRUPTED.match(result):
        step.status = "interrupted"
    return step


def _screen_width(lines: list[str]) -> int:
    """The longest line that another comes close to, since one that was edited or never wrapped says nothing."""
    lengths = sorted(map(len, lines), reverse=True)
    shared = (width for width, less in itertools.pairwise(lengths) if width - less <= 2 and width in _SCREEN_WIDTHS)
    return next(shared, lengths[0])


def _unwrapped(lines: list[str], width: int) -> str:
    """Joins what the terminal broke. A token that stays broken in two would escape redaction by half."""
    pieces: list[str] = []
    before = ""
    for line in map(str.rstrip, lines):
        word = line.lstrip().partition(" ")[0]
        full = width in _SCREEN_WIDTHS and before and word and len(before) + 1 + len(word) > width - 2
        if not full or word == "⎿" or _ITEM.match(line.lstrip()):
            pieces.append(f"\n{line}")
        else:
            broken = len(before) >= width - _INDENT and len(before.split()[-1] + word) > width - _INDENT
            pieces.append(("" if broken else " ") + line.lstrip())
        before = line
    return "".join(pieces)
