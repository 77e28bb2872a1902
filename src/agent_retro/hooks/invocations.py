"""The programs that a command line starts, read with no import at all.

`shell.parse` knows far more, but it needs the package's environment and more time than a hook has. Where this reading
is unsure it sees a command, since that costs only a question too many.
"""

from __future__ import annotations

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell", "cmd")
_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "!", "{", "coproc")
# Any other program may be one that runs its arguments, as `direnv exec`, `conda run` and `docker exec` do.
_RUNS_NOTHING = (
    *("cd", "pushd", "ls", "tree", "cat", "head", "tail", "wc", "diff", "echo", "printf", "rg", "grep", "sed", "awk"),
    *("jq", "git", "gh", "mkdir", "touch", "cp", "mv", "rm", "ln", "test", "[", "[[", "man", "pip", "pytest"),
)
_TAKES_LINES = ("eval", "ssh", "tmux", "screen", "watch", "parallel", "trap")
_RETRO = ("retro", "agent_retro", "agent-retro")
_MAX_DEPTH = 6
_MAX_NESTING = 50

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
    """Where the program that really runs may stand: first, or anywhere behind one that may be a wrapper."""
    return range(1 if program_name(words[0]) in _RUNS_NOTHING or _is_retro(words[0]) else min(len(words), 40))


def retro_arguments(line: str) -> list[Words]:
    """The arguments of each run of retro. A program in a variable counts where the line may have put retro there."""
    if "retro" not in line.lower():
        return []
    commands, runs = commands_in(line), []
    named = any(_is_retro(word.partition("=")[2].strip("'\";&)`")) for word in line.split()) or any(
        words[0] in ("which", "command", "type", "realpath", "readlink", "for") and any(map(_is_retro, words))
        for words in commands
    )
    for words in commands:
        if places := [at for at in program_places(words) if _is_retro(words[at]) and _is_program(words, at)]:
            # `uvx --from agent-retro retro` and `conda run -n retro retro` name it twice.
            start = places[1] if len(places) > 1 and places[0] and words[places[0] - 1][:1] == "-" else places[0]
            runs.append(words[start + 1 :])
        elif words[0].startswith("$") and "/" not in words[0] and (named or "retro" in words[0].lower()):
            runs.append(words[1:])
    return runs


def _is_retro(word: str) -> bool:
    """Also as `agent_retro.cli.main` and `agent-retro@latest`."""
    name = program_name(word)
    return name.partition("@")[0].partition("==")[0] in _RETRO or name.startswith("agent_retro.")


def _is_program(words: Words, at: int) -> bool:
    """Behind a wrapper, `tests/retro $ARGS` names a folder, and `-t retro $CONTEXT` an option's value."""
    folder = words[at].replace("\\", "/").rpartition("/")[0].lower()
    is_value = words[at - 1][:1] == "-" and words[at - 1] not in ("--", "-c", "-m")
    installed = folder.endswith(("bin", "scripts")) or (folder in ("", ".") and not is_value) or "." in words[at][-4:]
    return not at or (words[at - 1] != "-C" and (installed or not "".join(words[at + 1 : at + 2]).startswith("$")))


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
        gives_script = program in ("--run", "--command") or (program[:1] == "-" and program[-1] == "c")
        if gives_script and not program_name(words[0]).startswith("python"):
            scripts += arguments[:1]
        elif program in _TAKES_LINES:
            scripts += [" ".join(arguments), *arguments[:10]]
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

    def __init__(self, line: str, at: int = 0, nesting: int = 0) -> None:
        self.line, self.at, self.nesting = line, at, nesting
        self.commands: list[Words] = [[]]
        self.scripts: list[str] = []
        self.word: list[str] = []
        self.quoted = False
        self.sign = ""
        self.documents: list[tuple[str, bool, int]] = []
        """Each here-document that the line opens: its last line, whether that is quoted, and its command's place."""

    def read(self) -> None:
        """To the end; in a substitution, to the bracket that closes it."""
        brackets = 0
        while self.at < len(self.line):
            char = self.line[self.at]
            self.at += 1
            self.quoted |= char in "'\"\\"
            if char == "'":
                self.word.append(self._until("'"))
            elif char == '"':
                self._expanded('"')
            elif char == "$" and self.line.startswith("'", self.at):
                self.at += 1
                self._expanded("'")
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
            elif char == ")" and self.nesting and not brackets:
                break
            elif char in ";&|()":
                brackets += (char == "(") - (char == ")")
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

    def _expanded(self, closer: str) -> None:
        self.word.append("")
        while (char := self.line[self.at : self.at + 1]) not in (closer, ""):
            self.at += 1
            if char == "\\":
                self._escaped()
            elif closer != "'" and (char == "`" or (char == "$" and self.line.startswith("(", self.at))):
                self._substitution(char)
            else:
                self.word.append(char)
        self.at += 1

    def _substitution(self, opener: str) -> None:
        self.word.append("$")
        if opener == "`":
            self.scripts.append(self._until("`"))
        elif self.nesting < _MAX_NESTING:
            inner = _Reader(self.line, self.at + 1, self.nesting + 1)
            inner.read()
            self.at = inner.at
            self.commands[-1:-1] = inner.commands
            self.scripts += inner.scripts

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
        word, sign, quoted = "".join(self.word), self.sign, self.quoted
        self.word, self.sign, self.quoted = [], "", False
        if not sign:
            self.commands[-1].append(word)
        elif sign == "<<<" and self._feeds_shell(-1):
            self.scripts.append(word)
        elif sign in ("<<", "<<-"):
            self.documents.append((word, quoted, len(self.commands) - 1))

    def _feeds_shell(self, place: int) -> bool:
        """Whether that command is a shell, or pipes to one."""
        first, *piped = self.commands[place:][:4]
        return any(
            program_name(word) in _SHELLS for word in [*first[:3], *(words[0] for words in piped if len(words) == 1)]
        )

    def _end_line(self) -> None:
        self._end_word()
        for closer, quoted, place in self.documents:
            body, text = [], ""
            while self.at < len(self.line) and (text := self._until("\n")).strip() != closer:
                body.append(text)
            if self._feeds_shell(place) or text.strip() != closer:  # one that never ends was a shift, as in $((1<<2))
                self.scripts.append("\n".join(body))
            elif not quoted and self.nesting < _MAX_NESTING:
                inner = _Reader("\n".join(body), 0, self.nesting + 1)
                inner._expanded("")
                self.commands += inner.commands
                self.scripts += inner.scripts
        self.commands.append([])
        self.documents = []
