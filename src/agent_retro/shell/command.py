"""One program that a command line runs."""

from __future__ import annotations

from typing import Literal, NamedTuple

Purpose = Literal[
    "", "test", "lint", "typecheck", "format", "build", "install", "run", "deploy",
    "commit", "push", "vcs", "search", "read", "list", "edit", "fetch", "navigate", "print", "wait",
]  # fmt: skip
CHECKS: frozenset[Purpose] = frozenset({"test", "lint", "typecheck", "format", "build"})
LOOKING: frozenset[Purpose] = frozenset({"search", "read", "list", "print", "navigate", "wait"})


class Command(NamedTuple):
    """`cd app && CI=1 sudo /usr/bin/git -C x stash pop -q 2>&1` holds two; the second is the example below."""

    program: str
    """`git`: without its folder, and without `.exe`."""
    subcommand: tuple[str, ...] = ()
    """`("stash", "pop")`: the words that choose what a known program does, a task runner's task included."""
    flags: tuple[str, ...] = ()
    """`("-C", "-q")`: as written, without `=value`. `has_flag` also looks into `-rf`."""
    arguments: tuple[str, ...] = ()
    """What is neither subcommand nor flag, nor the value of a flag that is known to take one."""
    words: tuple[str, ...] = ()
    """`("-C", "x", "stash", "pop", "-q")`: all that follows the program, without quotes."""
    path: str = ""
    """`/usr/bin/git`: the program as written."""
    wrappers: tuple[str, ...] = ()
    """`("sudo",)`: what it runs under, outermost first, such as `uv run`, `python -m` or `bash -c`."""
    variables: tuple[str, ...] = ()
    """`("CI=1",)`."""
    redirections: tuple[tuple[str, str], ...] = ()
    """`(("2>&", "1"),)`: operator and target. A here-document's target is its delimiter."""
    joined_by: str = ""
    """`&&`: the operator before it. One of `&&`, `||`, `|`, `;` (also for a new line) and `&`; empty for the first."""
    followed_by: str = ""
    """The operator after it. With `|`, `||` or `;` its failure does not fail the line."""
    within: tuple[str, ...] = ()
    """What encloses it, outermost first: `subshell`, `substitution`, `loop`, `condition`, `function` or `script`."""
    purpose: Purpose = ""

    @property
    def head(self) -> str:
        """A short name to group by: `git stash pop`, `npm run lint`, `pytest`, `python manage.py`."""
        return " ".join(filter(None, (self.program, *self.subcommand, self.script)))

    @property
    def script(self) -> str:
        """The name of the file that an interpreter runs, if this is one."""
        if self.program.rstrip("0123456789.") not in _INTERPRETERS or not self.arguments:
            return ""
        if not {"-c", "-e", "-p", "-n", "--eval", "--test"}.isdisjoint(
            self.words[: self.words.index(self.arguments[0])]
        ):
            return ""
        name = self.arguments[0].replace("\\", "/").rpartition("/")[2]
        return name if name[:1].isalnum() and " " not in name else ""

    @property
    def edits_in_place(self) -> bool:
        return self.program in ("sed", "perl") and any(
            flag.startswith(("-i", "-pi", "--in-place")) for flag in self.flags
        )

    def has_flag(self, flag: str) -> bool:
        """Whether the flag is given, also as one letter of a bundle such as `-rf`."""
        if flag in self.flags:
            return True
        return len(flag) == 2 and any(flag[1] in given for given in self.flags if self._is_bundle(given))

    def _is_bundle(self, flag: str) -> bool:
        return flag[1:].isalnum() and flag[0] == "-" and self.program not in _LONG_FLAGS and "-" not in self.program


# Programs whose long flags have one hyphen, so that `-race` does not hold `-r`.
_LONG_FLAGS = frozenset(
    {"go", "find", "java", "javac", "gcc", "clang", "terraform", "tofu", "xcodebuild", "ffmpeg", "openssl"}
)
_INTERPRETERS = frozenset(
    {"python", "py", "node", "tsx", "ts-node", "ruby", "php", "bash", "sh", "zsh", "pwsh", "powershell"}
)
