"""The programs that a command line starts, read with no import at all.

`shell.parse` knows far more, but it needs the package's environment and more time than a hook has. Where this reading
is unsure it sees a command, since that costs only a question too many.
"""

from __future__ import annotations

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell", "cmd")
_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "!", "{", "coproc")
_WRAPPERS = (
    *("env", "sudo", "doas", "time", "timeout", "nice", "nohup", "setsid", "stdbuf", "command", "exec", "xargs"),
    *("uv", "uvx", "pipx", "poetry", "pdm", "hatch", "npx", "bunx", "bundle", "mise", "find", "watch", "py"),
)
_RETRO = ("retro", "agent_retro", "agent-retro")
_MAX_DEPTH = 6

Words = list[str]


def commands_in(line: str) -> list[Words]:
    """The words of each simple command, also of those in substitutions, `bash -c` and `eval`."""
    commands: list[Words] = []
    # Nested wrappers hand on the same script in many ways. Reading each once keeps the work from exploding.
    scripts, seen = [line], {line}
    for _ in range(_MAX_DEPTH + 1):
        inner: list[str] = []
        for script in scripts:
            reader = _Reader(script)
            reader.read()
            found = list(filter(None, map(_from_program_on, reader.commands)))
            commands += found
            inner += reader.scripts
            for earlier, words in zip([[], *found], found):
                inner += _scripts_of(words, earlier)
        scripts = [script for script in dict.fromkeys(inner) if script not in seen]
        seen.update(scripts)
    return commands


def program_name(word: str) -> str:
    name = word.replace("\\", "/").rpartition("/")[2].lower()
    return name[:-4] if name.endswith((".exe", ".cmd")) else name


def program_places(words: Words) -> range:
    """Where the program that really runs may stand: first, or behind a wrapper anywhere."""
    first = program_name(words[0])
    wraps = first in _WRAPPERS or first in _SHELLS or first.startswith("python")
    return range(min(len(words), 40) if wraps else 1)


def retro_arguments(line: str) -> list[Words]:
    """The arguments of each run of retro. A program in a variable counts where the line ends a word with "retro"."""
    if "retro" not in line.lower():
        return []
    named = any(f"retro{end}" in line.lower() for end in " ;&\n\"')}`")
    runs = []
    for words in commands_in(line):
        if places := [at for at in program_places(words) if program_name(words[at]) in _RETRO]:
            # `uvx --from agent-retro retro` names it twice.
            start = places[1] if len(places) > 1 and words[places[0] - 1].startswith("--") else places[0]
            runs.append(words[start + 1 :])
        elif named and words[0].startswith("$") and "/" not in words[0]:
            runs.append(words[1:])
    return runs


def _from_program_on(words: Words) -> Words:
    start = next((at for at, word in enumerate(words) if word not in _KEYWORDS and not _assigns(word)), len(words))
    return words[start:]


def _assigns(word: str) -> bool:
    return "=" in word and word.partition("=")[0].isidentifier()


def _scripts_of(words: Words, earlier: Words) -> list[str]:
    """What a command has run in its turn. The `earlier` one may be piping its text to it."""
    scripts = []
    for at in program_places(words):
        program, arguments = program_name(words[at]), words[at + 1 :]
        if program == "eval":
            scripts.append(" ".join(arguments))
        elif program == "env" and "-S" in arguments:
            scripts.append(" ".join(arguments[arguments.index("-S") + 1 :]))
        elif program in _SHELLS:
            scripts += _given_to_shell(arguments)
            if earlier[:1] in (["echo"], ["printf"]) and all(word.startswith("-") for word in arguments):
                scripts += [" ".join(earlier[1:]), *earlier[1:]]
    return scripts


def _given_to_shell(arguments: Words) -> list[str]:
    for at, word in enumerate(arguments):
        if word.lower() in ("-command", "/c"):
            return [" ".join(arguments[at + 1 :])]
        if word.startswith("-") and not word.startswith("--") and "c" in word:
            return arguments[at + 1 : at + 2]
    return []


class _Reader:
    """Splits a line into commands and words. `scripts` gets the texts that a shell would run in their turn."""

    def __init__(self, line: str) -> None:
        self.line, self.at = line, 0
        self.commands: list[Words] = [[]]
        self.scripts: list[str] = []
        self.word: list[str] = []
        self.sign = ""
        self.documents: list[tuple[str, bool]] = []

    def read(self) -> None:
        while self.at < len(self.line):
            char = self.line[self.at]
            self.at += 1
            if char == "'":
                self.word.append(self._until("'"))
            elif char == '"':
                self._double_quoted()
            elif char == "\\":
                self._escaped()
            elif char == "#" and not self.word:
                self._until("\n")
                self._end_line()
            elif char in "<>":
                self._redirection(char)
            elif char == "\n":
                self._end_line()
            elif char == "`" or (char == "$" and self.line.startswith("(", self.at)):
                self._substitution(char)
            elif char in ";&|()":
                self._end_word()
                self.commands.append([])
            elif char in " \t\r":
                self._end_word()
            else:
                self.word.append(char)
        self._end_word()

    def _until(self, closer: str) -> str:
        end = self.line.find(closer, self.at)
        end = len(self.line) if end < 0 else end
        text, self.at = self.line[self.at : end], end + 1
        return text

    def _escaped(self) -> None:
        following = self.line[self.at : self.at + 1]
        if following.isalnum():  # more likely a Windows path than an escape
            self.word.append("\\")
            return
        self.at += 1
        if following != "\n":
            self.word.append(following)

    def _double_quoted(self) -> None:
        self.word.append("")
        while (char := self.line[self.at : self.at + 1]) not in ('"', ""):
            self.at += 1
            if char == "\\":
                self._escaped()
            elif char == "`" or (char == "$" and self.line.startswith("(", self.at)):
                self._substitution(char)
            else:
                self.word.append(char)
        self.at += 1

    def _substitution(self, opener: str) -> None:
        self.word.append("$")
        if opener == "`":
            self.scripts.append(self._until("`"))
            return
        start, depth = self.at + 1, 0
        while self.at < len(self.line):
            depth += {"(": 1, ")": -1}.get(self.line[self.at], 0)
            self.at += 1
            if not depth:
                break
        self.scripts.append(self.line[start : self.at - (not depth)])

    def _redirection(self, char: str) -> None:
        if "".join(self.word).isdigit():
            self.word = []
        self._end_word()
        self.sign = char
        while self.line.startswith(("<", ">", "&", "-"), self.at):
            self.sign += self.line[self.at]
            self.at += 1
        if self.line.startswith("(", self.at):
            self.sign = ""

    def _end_word(self) -> None:
        if not self.word:
            return
        word, sign, self.word, self.sign = "".join(self.word), self.sign, [], ""
        if not sign:
            self.commands[-1].append(word)
            return
        to_shell = any(program_name(earlier) in _SHELLS for earlier in self.commands[-1][:3])
        if sign == "<<<" and to_shell:
            self.scripts.append(word)
        elif sign in ("<<", "<<-"):
            self.documents.append((word, to_shell))

    def _end_line(self) -> None:
        self._end_word()
        self.commands.append([])
        for closer, to_shell in self.documents:
            body = []
            while self.at < len(self.line) and (text := self._until("\n")).strip() != closer:
                body.append(text)
            if to_shell:
                self.scripts.append("\n".join(body))
        self.documents = []
