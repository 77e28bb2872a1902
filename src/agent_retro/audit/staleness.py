"""Paths and tasks that instructions name, and that the repository has left behind."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from agent_retro.audit.tree import Tree
from agent_retro.base.paths import is_rooted, portable
from agent_retro.base.projects import Project
from agent_retro.instructions.memory import entry_body
from agent_retro.instructions.model import InstructionFile
from agent_retro.language.clauses import clauses, is_negated
from agent_retro.shell import Command
from agent_retro.shell.programs import task_words
from agent_retro.triggers.drafting import Drafted
from agent_retro.triggers.tasks import NODE_RUNNERS, TASK_FILES, tasks_in

_PATH = re.compile(
    r"(?<![\w./~:@$}>*\\-])((?:/|(?:\.\.?/)+)?(?:(?:\.?\w[\w.-]*/)+(?:[\w.-]*\w)?|\.?\w[\w.-]*\.[A-Za-z]\w{0,5}))"
    r"(?![\w/*{<\[$-]|\.[\w*{<.])",
    re.A,
)
_KNOWS_IT_IS_GONE = re.compile(
    r"\b(?:removed|deleted|renamed|moved|migrated|replace[sd]|gone|former\w*|previous\w*|used to|was|old|legacy|retired"
    r"|archived|supersede[sd]|deprecated|no longer)\b",
    re.I,
)
_MAY_BE_ABSENT = re.compile(
    r"\b(?:e\.g|i\.e|examples?|such as|like|if|optional\w*|planned|future|todo|will|upstream|other repo\w*|ignored"
    r"|gitignored|creat\w+|generat\w+|writes?|written|outputs?|sav(?:e|es|ed)|stor(?:e|es|ed)|produces?|emits?|builds?)\b"
    r"|例|生成|作成|예:|생성|\b(?:ejemplo|exempl\w+|beispiel|z\. ?b|например)\b",
    re.I,
)
_MADE_UP = re.compile(
    r"(?:^|[/_-])(?:foo|bar|my|your|example|name|path/to|x{3,}|n{3,}|yyyy)(?:$|[/._-])|/(?:My|Your)[A-Z]"
)
_BUILT = re.compile(
    r"(?:^|/)(?:dist|build|out|target|bin|obj|node_modules|coverage|te?mp|logs?|\.?venv|\.env\b.*)(?:/|$)|\.local\b"
)
_KEEP = re.compile(r"(?:<!--|#) ?retro: ?keep")
_NO_CODE = (".md", ".txt", ".json", ".yaml", ".yml", ".gitkeep")
_IMPORT = re.compile(r"(?<!\S)@([\w./-]+\.md\b)")
_LONGEST = 4000


class Gone(NamedTuple):
    name: str
    """As the rule has it."""
    successor: str
    reason: str


class Staleness(NamedTuple):
    gone: list[str]
    """Paths that the entry names, and that a commit took out of the repository."""
    certain: bool
    """They were deleted and not renamed, and the entry names no path that is still there."""


class _Named(NamedTuple):
    written: str
    path: str
    """From the top of the project."""
    exact: bool
    """It is absolute or a link's target, and so is short for nothing."""
    may_be_absent: bool


def stale_entries(project: Project, entries: Sequence[InstructionFile]) -> dict[InstructionFile, Staleness]:
    """For memory, a path that git never knew proves nothing: it may be a build's output, or another project's."""
    named = {entry: list(dict.fromkeys(_claimed(entry_body(entry)))) for entry in entries}
    missing = {path for paths in named.values() for path in paths if not os.path.lexists(project.checkout / path)}
    if not missing:
        return {}
    tree = Tree(project.checkout)
    left = tree.departed(missing)
    stale = {}
    for entry, paths in named.items():
        if gone := [path for path in paths if path in left]:
            deleted = not any(left[path] or tree.ending_in(posixpath.basename(path)) for path in gone)
            stale[entry] = Staleness(gone, deleted and missing.issuperset(paths))
    return stale


def _claimed(lines: Sequence[str]) -> Iterator[str]:
    claims = (line for line in lines if not is_negated(line) and not _KNOWS_IT_IS_GONE.search(line))
    paths = (posixpath.normpath(path) for line in claims for path in _PATH.findall(line[:_LONGEST]))
    return (path for path in paths if not path.startswith(("/", "..")))


def stale_rules(
    tree: Tree, rules: Sequence[Drafted], tops: Sequence[str], missed: Mapping[str, str]
) -> dict[Drafted, list[Gone]]:
    """`tops` are the folders in which the project is known to have lain, on any machine.

    `missed` are the paths that agents looked for in vain, each with where they then found it, or "".
    """
    rules = [rule for rule in rules if not _KEEP.search(rule.text)]
    missing = {rule: [named for named in _paths(tree, rule, tops) if _is_missing(tree, named)] for rule in rules}
    departed = tree.departed(named.path for paths in missing.values() for named in paths)
    for named in (named for paths in missing.values() for named in paths if not _BUILT.search(named.path)):
        found = next((right for path, right in missed.items() if f"/{path}".endswith(f"/{named.path}")), None)
        if found is not None:
            departed[named.path] = departed.get(named.path) or found
    # A path that one line proves gone is gone in the others too.
    proven = {named.path for paths in missing.values() for named in paths if _is_gone(tree, named, departed)}
    stale = {}
    for rule, paths in missing.items():
        gone = [_gone_path(tree, named, departed.get(named.path, "")) for named in paths if named.path in proven]
        if gone := [*gone, *filter(None, (_gone_task(tree, command) for command in rule.commands))]:
            stale[rule] = list(dict.fromkeys(gone))
    return stale


def _paths(tree: Tree, rule: Drafted, tops: Sequence[str]) -> Iterator[_Named]:
    """In code, only the scripts that are run: the rest is there for example."""
    scripts = " ".join(command.arguments[0] if command.script else command.path for command in rule.commands)
    home = posixpath.dirname(rule.line.file.name)
    context = f"{rule.lead}\n{rule.heading}"
    # An import is a link too.
    text = scripts if rule.line.code else _IMPORT.sub(r"](\1", rule.text[:_LONGEST])
    for clause in clauses(text):
        prose = _PATH.sub(lambda found: "" if "/" in found[0] else found[0], clause.sentence)
        if clause.negated or _KNOWS_IT_IS_GONE.search(prose):
            continue
        for found in _PATH.finditer(clause.text):
            written = found[1]
            linked = clause.text[: found.start()].endswith("](") and "." in written[-6:]
            top = next((top for top in tops if written.startswith(f"{top}/")), "")
            path = posixpath.normpath(posixpath.join(home * linked, written[len(top) + bool(top) :]))
            beside = (tree.top / home / written, tree.top / written.lstrip("/"))
            if not is_rooted(path) and not path.startswith("..") and not any(map(os.path.lexists, beside)):
                yield _Named(written, path, bool(top) or linked, bool(_MAY_BE_ABSENT.search(f"{prose}\n{context}")))


def _is_missing(tree: Tree, named: _Named) -> bool:
    if os.path.lexists(tree.top / named.path) or _MADE_UP.search(named.path):
        return False
    if any(f"{named.path}/".startswith(f"{path}/") for path in tree.files):
        return False  # in a submodule, or outside a sparse checkout
    return named.exact or not tree.ending_in(named.path)


def _is_gone(tree: Tree, named: _Named, departed: Mapping[str, str]) -> bool:
    if named.path in departed:
        sure = "/" in named.path or not named.may_be_absent
    else:
        sure = not _BUILT.search(named.path) and (
            named.exact or (not named.may_be_absent and _has_its_like(tree, named))
        )
    return sure and not tree.is_ignored(named.path)


def _has_its_like(tree: Tree, named: _Named) -> bool:
    """Where git has no record of it, as in a shallow clone: whether such files lie where it should.

    Tools keep their state in hidden folders, git keeps no empty one, and `net/http` may be no path at all.
    """
    *folders, name = named.path.split("/")
    extension = posixpath.splitext(name)[1]
    if named.path.startswith(".") or not (extension or named.written.endswith("/") or len(folders) > 1):
        return False
    ends = ("/".join(folders[:depth]) for depth in range(len(folders), 0, -1))
    homes = next(
        filter(None, ([home for home in tree.ending_in(end) if "/" in end or home == end] for end in ends)), []
    )
    neighbours = [path for home in homes for path in tree.files if path.startswith(f"{home}/")]
    if extension:
        return any(path.endswith(extension) for path in neighbours)
    return 2 * sum(path.endswith(_NO_CODE) for path in neighbours) < len(neighbours)


def _gone_path(tree: Tree, named: _Named, recorded: str) -> Gone:
    """Without a new name on record, the one file that is still called so stands in for it."""
    path, slash = named.path, "/" * named.written.endswith("/")
    if recorded and os.path.lexists(tree.top / recorded):
        return Gone(named.written, recorded + slash, f"`{path}` is now `{recorded}`.")
    ends = ("/".join(path.split("/")[-depth:]) for depth in (2, 1))
    namesakes = next(filter(None, map(tree.ending_in, ends)), [])
    if len(namesakes) == 1:
        return Gone(named.written, namesakes[0] + slash, f"`{path}` is not in the repository; `{namesakes[0]}` is.")
    return Gone(named.written, "", f"`{path}` is not in the repository.")


def _gone_task(tree: Tree, command: Command) -> Gone | None:
    """Only where every task can be read off the files: the scripts of package.json, a plain Makefile."""
    runner, words = command.program, task_words(command)
    if runner not in TASK_FILES or runner == "mise" or len(words) != 1 or _MADE_UP.search(words[0]):
        return None
    task = words[0]
    # Without `run`, a word may be the runner's own command, or a program that a package brings.
    if runner in NODE_RUNNERS and command.subcommand[0] != "run" and ":" not in task:
        return None
    if {"-f", "--file", "--justfile"} & {*command.flags} or (runner in ("bun", "yarn") and ":" not in task):
        return None
    files = [tree.top / path for name in TASK_FILES[runner] for path in tree.ending_in(name)]
    defined = {name for file in files for name in tasks_in(file.parent, runner)}
    if (
        not defined
        or task in defined
        or task == "run"
        or (runner not in NODE_RUNNERS and any(map(_is_open_ended, files)))
    ):
        return None
    return Gone(task, "", f"There is no task `{task}` in {files[0].name}.")


def _is_open_ended(file: Path) -> bool:
    try:
        return bool(
            re.search(
                rb"(?m)^(?:-?s?include|import|mod|alias|\.DEFAULT\b|[%$][^=\n]*:|[\w-]+[%$].*:)", file.read_bytes()
            )
        )
    except OSError:
        return True


def project_tops(project: Project, rules: Sequence[Drafted], roots: Sequence[str]) -> list[str]:
    """Those on record, and any folder of the project's name in an absolute path. The longest first."""
    named = re.compile(rf"(?<![\w:/.])(?:/[\w.-]+)+?/{re.escape(project.name)}(?=/)")
    written = (top for rule in rules if "/" in rule.text for top in named.findall(rule.text[:_LONGEST]))
    tops = {
        *map(portable, (*project.roots, *roots)),
        *(top for top in written if top.startswith(("/Users/", "/home/"))),
    }
    return sorted(filter(None, tops), key=lambda top: -len(top))
