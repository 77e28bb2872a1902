"""The lines of a tool's output that say what went wrong, each with a signature that its cause always gives."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

from agent_retro.base.text import lowered_in_place
from agent_retro.signals.causes import RULES, Cause, Rule

MAX_DIAGNOSTICS = 8
MAX_LINE = 200
_MAX_SCANNED_LINE = 600
_MAX_SIGNATURE = 90
_NEARBY = 1200
_MAX_LINES_PER_RULE = 40
_compiled = functools.cache(re.compile)

# Source code, diffs, search hits and passed tests speak of errors without being one.
_SHOWN = (
    r"\s*(?:\d+\s*(?:[→\t]|\|(?! ERROR))|\d+[:-](?!\d)|\+ |\| (?![A-Z][a-z]+ [a-z])|> {1,3}\d+ \||>\s{3}"
    r"|[+-]?\t|//|/?\* "
    r"|[✓✔]|--- PASS|=== RUN|PASS\b)|\S+\.\w+[:-]\d+[:-]\s\s"
)
_COMPLAINT = (
    r"(?i)\b(?:\w*error|\w*exception|fatal|panic(?:ked)?|failed|cannot|can't|could not|couldn't|unable to|invalid"
    r"|not found|denied|unknown|missing|must|refus\w+|does not exist|not (?:set|supported|allowed|available))\b|ERR_"
)
_LABELLED = r"(?i)\W{0,4}(?:[\w.-]+:? )?\[?(?:[\w.]*(?:error|exception)|fatal|panic|ERR_\w+)\b\]?[:) \[]"
# What a runner adds about its child's failure is the same for every cause.
_SUMMARY = (
    r"(?i)task failed|exit(?:ed with)? (?:code|status)|command failed|ELIFECYCLE|\*\*\* \[|for more information"
    r"|Traceback \(|^\s*(?:at|File|throw|raise|hint:|usage:|\$) |failed to push some|\bfound \d+ error|build fail"
    r"|`.*` failed|a complete log|\b0 (?:errors?|failed)|: +0\s*$|--\w*error|^\s*\W*error\W*$|^\W*warn"
)
# A bug in the code at hand. Two of a kind have nothing to do with each other.
_BUG = (
    r"\b(?:Key|Type|Name|Index|Value|Attribute|Reference|JSONDecode|NoMethod)Error\b|NullPointer|panic: runtime error"
)
_VARYING = (
    (r"https?://\S+", "<url>"),
    (r"""(?<![\w'])(?:'[^']*'|"[^"]*"|`[^`]*[`'])""", "<name>"),
    (r"[^\s(]*[/\\][^\s:,)]+", "<path>"),
    (r"\b(?=[a-f-]*\d)[\da-f-]{7,}\b|\b\d[\d.:]*", "<n>"),
)


class Diagnostic(NamedTuple):  # no msgspec: the hook reads failures too
    cause: Cause
    subject: str
    """What the cause is about: the program, module, flag, path, rule or test. Without a known cause, the message."""
    line: str
    """Word for word from the output."""
    detail: str = ""
    """Word for word too: what a line nearby adds, such as a lint rule's message."""

    @property
    def signature(self) -> str:
        """Holds no folder, so that it is the same on every machine and may be shared."""
        subject = self.subject
        if self.cause in ("path", "directory", "permission", "size") or re.match(r"[/~.]|\w:", subject):
            subject = re.split(r"[/\\]", subject.rstrip("/\\"))[-1]
        return f"{self.cause}: {subject}" if subject else self.cause


def known_diagnostics(output: str) -> list[Diagnostic]:
    """Those that a rule recognises, the likeliest cause first, and one for each signature."""
    lowered = lowered_in_place(output)
    found: dict[tuple[str, str], Diagnostic] = {}
    taken: set[int] = set()
    words = {"", *lowered.split()}
    # Outputs repeat their words, so this is far shorter to search, and a whole word is quicker still to look up.
    vocabulary = " ".join(words)
    for word, piece, rule in _keyed_rules():
        if word not in words or piece not in vocabulary or rule.hint not in lowered or rule.beside not in lowered:
            continue
        for start, line in _lines_with(rule, output, lowered):
            match = start not in taken and _compiled(rule.pattern).search(line)
            if match and not _compiled(_SHOWN).match(line):
                taken.add(start)
                subject = (match[match.lastindex] if match.lastindex else "") or rule.subject
                if not subject and rule.cause == "compile":
                    subject = _about_source(line)
                if (rule.cause, subject) not in found:
                    shown, detail = _around(line, match.start()), _detail(rule, output, start, len(line))
                    found[rule.cause, subject] = Diagnostic(rule.cause, subject, shown, detail)
        if len(found) >= MAX_DIAGNOSTICS:
            break
    return list(found.values())[:MAX_DIAGNOSTICS]


def unknown_diagnostic(output: str) -> Diagnostic | None:
    """The line that reads most like the complaint, for a failure that no rule knows."""
    lines = [line[:_MAX_SCANNED_LINE] for line in output.split("\n") if line.strip()]
    telling = [line for line in lines if not _compiled(_SUMMARY).search(line) and not _compiled(_SHOWN).match(line)]
    labelled = [line for line in telling if _compiled(_LABELLED).match(line)]
    if "Traceback (most" in output:
        labelled.reverse()
    complaints = labelled or [line for line in telling if _compiled(_COMPLAINT).search(line)][::-1]
    # A short output of a failed call is the complaint, in whatever language.
    line = next(iter(complaints or (telling if len(lines) <= 2 else ())), "")
    if not line:
        return None
    return Diagnostic("slip" if _compiled(_BUG).search(line) else "other", generalise(line), _around(line, 0))


def generalise(line: str) -> str:
    """The message without what differs from one time to the next: names, paths, numbers, hashes."""
    line = re.sub(r"^[^\w\[]*(?:\[[a-z][^\]]*\] )?", "", line.strip()[:_MAX_SCANNED_LINE])
    for pattern, placeholder in _VARYING:
        line = re.sub(pattern, placeholder, line)
    return " ".join(line.split())[:_MAX_SIGNATURE].rstrip()


def _detail(rule: Rule, output: str, start: int, length: int) -> str:
    found: list[str] = []
    if rule.below:
        found = _compiled(rule.below).findall(output[start + length : start + length + _NEARBY])[:1]
    elif rule.above:
        found = _compiled(rule.above).findall(output, max(0, start - _NEARBY), start)[-1:]
    return " ".join("".join(found).split())[:MAX_LINE]


def _about_source(line: str) -> str:
    """A message about a file, without the line number: it is the same for as long as nobody mends that file."""
    place = re.search(r"([\w.-]+\.\w+)[:(]\d+(?:[:,]\d+)?\)?:? (.*)", line)
    return f"{place[1]}: {place[2].strip()}"[:_MAX_SIGNATURE] if place else ""


def _lines_with(rule: Rule, output: str, lowered: str) -> Iterator[tuple[int, str]]:
    position = 0
    for _ in range(_MAX_LINES_PER_RULE):
        position = lowered.find(rule.hint, position)
        if position < 0:
            return
        start, end = output.rfind("\n", 0, position) + 1, output.find("\n", position)
        end = len(output) if end < 0 else end
        yield start, output[max(start, position - _MAX_SCANNED_LINE) : min(end, position + _MAX_SCANNED_LINE)].rstrip()
        position = end + 1


def _around(line: str, position: int) -> str:
    """A long line keeps its end as well, where rule names and the system's reasons stand."""
    line = " ".join(line[position if position > MAX_LINE else 0 :].split())
    return line if len(line) <= MAX_LINE else f"{line[: MAX_LINE - 63].rstrip()} … {line[-60:].lstrip()}"


@functools.cache
def _keyed_rules() -> list[tuple[str, str, Rule]]:
    """Each with a whole word of its hint, if it has one, and with the longest piece that holds no space."""
    return [
        (max(rule.hint.split(" ")[1:-1], key=len, default=""), max(rule.hint.split(" "), key=len), rule)
        for rule in RULES
    ]
