"""Splits any bash line into calls, with tree-sitter. A syntax error leaves the calls that can be made out."""

from __future__ import annotations

import re
from functools import cache
from itertools import pairwise

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from agent_retro.shell.words import OPERATORS, Call, finished, unquote

MAX_SUBSTITUTION_DEPTH = 16
_REPAIRS = 8
_HEREDOC_THEN_REDIRECT = r"""(<<-? ?['"]?\w{1,40}['"]?) ((?:[12]?>[>&]? ?[\w./$-]{1,200} ?){1,3})(?=[|&])"""

_KEYWORD_BEFORE_GROUP = rb"(?<![^\s;&|(])(?:time|coproc(?: +\w+)?)(?= +(?:\(|\{\s))"
_ENCLOSING = {
    "subshell": "subshell",
    "for_statement": "loop",
    "c_style_for_statement": "loop",
    "while_statement": "loop",
    "if_statement": "condition",
    "case_statement": "condition",
    "function_definition": "function",
}
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_STATEMENTS = ("pipeline", "list", "command", "redirected_statement", "negated_command", "compound_statement")


def split_bash(line: str) -> list[Call]:
    if "<<" in line:
        # The grammar loses the rest of the line after `<<EOF 2>&1`. The other order means the same.
        line = re.sub(_HEREDOC_THEN_REDIRECT, r"\2 \1 ", line)
    # The grammar's scanner hands characters to C functions that are only safe for ASCII. One byte for each
    # character also lets a node's offsets index the line itself.
    source = re.sub("[^\x01-\x7f]", "x", line).replace("\\\r\n", " \\\n").replace("\r", " ").encode("ascii")
    if b"time " in source or b"coproc " in source:
        # The grammar takes the subshell or group after one of these keywords for arguments.
        source = re.sub(_KEYWORD_BEFORE_GROUP, lambda keyword: b" " * len(keyword[0]), source)
    root = _parser().parse(source + b"\n").root_node
    # After a pipeline of three, the grammar can read the next line as more arguments. A semicolon sets it right.
    for _ in range(_REPAIRS if b"\n" in source and source.count(b"|") > 1 else 0):
        missed = _missed_line_ends(root, source)
        if not missed:
            break
        mended = bytearray(source)
        for position in missed:
            mended[position] = ord(";")
        source = bytes(mended)
        root = _parser().parse(source + b"\n").root_node
    return _Sequence(line, (), 0).read([root])


def _missed_line_ends(root: Node, source: bytes) -> list[int]:
    """Where a command goes on past the end of its line, the first such place in each."""
    missed = []
    pending = [root]
    while pending:
        node = pending.pop()
        if node.start_point[0] == node.end_point[0]:
            continue
        children = node.children
        pending += children
        if node.type in ("command", "file_redirect"):
            for before, after in pairwise(child for child in children if child.type != "comment"):
                gap = source[before.end_byte : after.start_byte]
                if b"\n" in gap.replace(b"\\\n", b""):
                    missed.append(before.end_byte)
                    break
    return missed


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


class _Sequence:
    """Reads commands in order. Those of a substitution follow the command that holds it."""

    def __init__(self, line: str, within: tuple[str, ...], depth: int) -> None:
        self.line = line
        self.within = within
        self.depth = depth
        self.calls: list[Call] = []
        self.last: Call | None = None
        self.operator = ""

    def read(self, nodes: list[Node]) -> list[Call]:
        # A long chain is a deep tree, so no recursion here.
        pending = [(node, self.within) for node in reversed(nodes)]
        while pending:
            node, within = pending.pop()
            kind = node.type
            children: list[Node] = []
            if kind in OPERATORS:
                self.operator = self.operator or OPERATORS[kind]
            elif kind in ("command", "declaration_command", "unset_command"):
                self._command(node, within)
            elif kind == "test_command":
                self._start(within).words += ["test", *map(unquote, self._text(node).split()[1:-1])]
                self._substitutions(node, within)
            elif kind in _REDIRECTS:
                children = self._redirect(node, self.last or Call(), within)
            elif kind in _SUBSTITUTIONS:
                self._substitutions(node, within)
            elif kind == "variable_assignment":
                self.calls.append(Call(within=within, variables=[unquote(self._text(node))]))
                children = node.children
            else:
                children = node.children
                if kind in _ENCLOSING and _ENCLOSING[kind] not in within[-1:]:
                    within = (*within[-MAX_SUBSTITUTION_DEPTH:], _ENCLOSING[kind])
            pending += [(child, within) for child in reversed(children)]
        if self.last and self.operator == "&":
            self.last.followed_by = "&"
        return finished(self.calls)

    def _start(self, within: tuple[str, ...]) -> Call:
        call = Call(within=within)
        if self.last:
            call.joined_by = self.last.followed_by = self.operator or ";"
        self.operator = ""
        self.last = call
        self.calls.append(call)
        return call

    def _command(self, node: Node, within: tuple[str, ...]) -> None:
        call = self._start(within)
        reached = -1
        for child in node.children:
            if child.type in _REDIRECTS:
                self._redirect(child, call, within)
                continue
            text = self._text(child)
            if child.type == "variable_assignment" and not call.words:
                call.variables.append(unquote(text))
            elif call.words and self.line[reached : child.start_byte] in ("", "\\\n"):
                call.words[-1] += unquote(text)
            elif text and child.type != "comment":
                call.words.append(self._word(child))
            reached = child.end_byte
            self._substitutions(child, within)

    def _redirect(self, node: Node, call: Call, within: tuple[str, ...]) -> list[Node]:
        """Returns the rest of the line, which the grammar puts inside a here-document's node."""
        operator, target = "", None
        rest: list[Node] = []
        for child in node.children:
            kind = child.type
            if kind == "heredoc_body":
                call.stdin = self._text(child)
                self._substitutions(child, within)
            elif kind in _REDIRECTS or kind in _STATEMENTS or kind in _ENCLOSING or kind in OPERATORS:
                rest.append(child)
            elif target is None and (kind == "file_descriptor" or not child.is_named):
                operator += self._text(child)
            elif kind not in ("heredoc_end", "comment"):
                if target is None:
                    target = self._word(child)
                else:
                    call.words.append(self._word(child))
                self._substitutions(child, within)
        call.redirections.append((operator, target or ""))
        if operator == "<<<":
            call.stdin = target or ""
        return rest

    def _substitutions(self, node: Node, within: tuple[str, ...]) -> None:
        text = self._text(node)
        if ("(" not in text and "`" not in text) or self.depth >= MAX_SUBSTITUTION_DEPTH:
            return
        pending = [node]
        while pending:
            inner = pending.pop()
            if inner.type in _SUBSTITUTIONS:
                self.calls += _Sequence(self.line, (*within, "substitution"), self.depth + 1).read(inner.children)
            else:
                pending += reversed(inner.children)

    def _word(self, node: Node) -> str:
        text = self._text(node)
        # The quotes inside a substitution are its own.
        if node.type == "string" and "$(" in text and not re.search(r"\\[$`\"]", text):
            return text[1:-1]
        return text if node.type in _SUBSTITUTIONS else unquote(text)

    def _text(self, node: Node) -> str:
        return self.line[node.start_byte : node.end_byte]
