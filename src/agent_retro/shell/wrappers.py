"""Programs that only run another program: `sudo`, `timeout`, `uv run`, `npx`, `python -m`."""

from __future__ import annotations

import re

from agent_retro.shell.programs import VALUE_FLAGS
from agent_retro.shell.words import is_assignment, split_plain

_UV = (
    "--with --with-requirements --with-editable --from --python -p --project --directory --package --extra --group"
    " --only-group --env-file --index --index-url --cache-dir"
)
_NPX = "-p --package --prefix -w --workspace --registry"

# The wrapper: its flags that take a value, and how many other words stand before the program.
_WRAPPERS = {
    "sudo": ("-u -g -h -p -C -D -R -T -U --user --group --chdir", 0),
    "doas": ("-u -C", 0),
    "env": ("-u -C --unset --chdir", 0),
    "time": ("-f -o --format --output", 0),
    "nice": ("-n --adjustment", 0),
    "ionice": ("-c -n", 0),
    "stdbuf": ("-i -o -e", 0),
    "timeout": ("-s -k --signal --kill-after", 1),
    "gtimeout": ("-s -k --signal --kill-after", 1),
    "flock": ("-w -E --timeout", 1),
    "taskset": ("", 1),
    "watch": ("-n --interval", 0),
    "xargs": ("-I -J -n -P -L -d -E -s -a --max-args --max-procs --delimiter", 0),
    "exec": ("-a", 0),
    "coproc": ("", 0),
    "caffeinate": ("-t -w", 0),
    "xvfb-run": ("-s -n --server-args", 0),
    "wsl": ("-d -u --cd --distribution --user", 0),
    "dotenv": ("-e -f -v", 0),
    "npx": (_NPX, 0),
    "pnpx": (_NPX, 0),
    "bunx": (_NPX, 0),
    "npm exec": (_NPX, 0),
    "uvx": (_UV, 0),
    "uv run": (_UV, 0),
    "uv tool run": (_UV, 0),
    "pipx run": ("--spec --python", 0),
    "conda run": ("-n -p --name --prefix --cwd", 0),
    "mamba run": ("-n -p --name --prefix --cwd", 0),
    "micromamba run": ("-n -p --name --prefix --cwd", 0),
    "coverage run": ("--source --rcfile --omit --include", 0),
    "direnv exec": ("", 1),
    "rustup run": ("", 1),
    "xcrun": ("--sdk -sdk --toolchain", 0),
    **dict.fromkeys(("command", "builtin", "nohup", "setsid", "unbuffer", "cross-env", "corepack", "rtk"), ("", 0)),
    **dict.fromkeys(("pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bun x", "composer exec"), (_NPX, 0)),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "rye run", "bundle exec", "rtk proxy"), ("", 0)),
    **dict.fromkeys(("asdf exec", "rbenv exec", "pyenv exec", "opam exec", "stack exec"), ("", 0)),
}
# Wrappers whose own arguments end at one of these words.
_UP_TO = {
    **dict.fromkeys(("mise exec", "mise x", "doppler run", "op run", "dotenvx run", "infisical run"), ("--",)),
    **dict.fromkeys(("nix develop", "nix shell"), ("-c", "--command")),
}
_FIRST_WORDS = frozenset(name.split()[0] for name in (*_WRAPPERS, *_UP_TO))
# Programs whose last word may be a whole command line.
_TAKES_LINE = frozenset({"watch", "flock"})
_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash", "fish"})


def program_name(path: str) -> str:
    """`git` for `/usr/bin/git` and for `C:\\Git\\GIT.EXE`."""
    name = path.replace("\\", "/").rpartition("/")[2]
    return name[:-4].lower() if name[-4:].lower() in (".exe", ".cmd", ".bat") else name or path


def peel(program: str, words: list[str]) -> tuple[str, list[str], list[str]] | None:
    """For a wrapper with something to run: its name, the variables that it sets, and the command that it runs."""
    if program.startswith("$") and words[:1] == ["-m"] and len(words) > 1 and "py" in program.lower():
        return "python -m", [], words[1:]
    if program.startswith("py") and re.fullmatch(r"py|(?:python|pypy)[0-9.]*", program):
        at = _past_flags(words, 0, "-W -X", stop=("-m", "-c"))
        return (f"{program} -m", [], words[at + 1 :]) if words[at:-1][:1] == ["-m"] else None
    if program not in _FIRST_WORDS or (program == "command" and words[:1] in (["-v"], ["-V"])):
        return None
    if program == "env":
        words = _with_split_string(words)
    name, at = program, 0
    after = _past_flags(words, 0, VALUE_FLAGS.get(program, ""))
    for length in (2, 1):
        longer = " ".join([program, *words[after : after + length]])
        if longer in _WRAPPERS or longer in _UP_TO:
            name, at = longer, (after + longer.count(" ") if longer != program else 0)
            break
    if name in _UP_TO:
        at = next((index + 1 for index, word in enumerate(words) if word in _UP_TO[name]), len(words))
    elif name in _WRAPPERS:
        value_flags, skipped = _WRAPPERS[name]
        at = _past_flags(words, _past_flags(words, at, value_flags) + skipped, "")
    else:
        return None
    first = at
    while at < len(words) and is_assignment(words[at]):
        at += 1
    if at >= len(words) or (name in _TAKES_LINE and (words[at] == "-c" or (" " in words[-1] and at == len(words) - 1))):
        return None
    # `npx eslint@9` runs eslint.
    return name, words[first:at], [re.sub(r"(?<=\w)(?:@|==)[\w.^~-]+$", "", words[at]), *words[at + 1 :]]


def script_of(program: str, words: list[str], stdin: str) -> tuple[str, str, str] | None:
    """For a shell that is handed a script: the wrapper's name, the script, and its dialect."""
    if program == "eval" and words:
        return program, " ".join(words), "bash"
    if program == "trap" and len(words) > 1 and not words[0].startswith("-"):
        return program, words[0], "bash"
    if program in ("su", "flock") and "-c" in words[:-1]:
        return f"{program} -c", words[words.index("-c") + 1], "bash"
    if program == "watch" and words and " " in words[-1]:
        return program, words[-1], "bash"
    if program in _SHELLS:
        at = _past_flags(words, 0, "-o -O -eo -euo -euxo --rcfile")
        letters = "".join(word[1:] for word in words[:at] if word[:1] == "-" and word[1:].isalpha())
        if "n" in letters:  # Only checks the syntax.
            return None
        if "c" in letters and at < len(words):
            return f"{program} -c", words[at], "bash"
        return (program, stdin, "bash") if stdin and (at == len(words) or "s" in letters) else None
    shell = program.lower()
    if shell in ("powershell", "pwsh", "cmd"):
        for at, word in enumerate(words[:-1]):
            if shell == "cmd" and word.lower() in ("/c", "//c", "/k"):
                return "cmd /c", _rejoined(words[at + 1 :]), "cmd"
            if shell != "cmd" and word.lower() in ("-c", "-command"):
                return f"{shell} -c", " ".join(words[at + 1 :]), "powershell"
    return None


def run_by_find(words: list[str]) -> list[list[str]]:
    """The commands behind `-exec`."""
    commands: list[list[str]] = []
    inside = False
    for word in words:
        if inside and word not in (";", "+"):
            commands[-1].append(word)
        elif inside := word in ("-exec", "-execdir", "-ok", "-okdir"):
            commands.append([])
    return [command for command in commands if command]


def run_in_submodules(words: list[str]) -> str:
    """The script behind `git submodule foreach`."""
    rest = words[_past_flags(words, words.index("foreach") + 1, "") :]
    # git hands the first word to a shell, and the others to that as its arguments.
    return " ".join([*rest[:1], *("'{}'".format(word.replace("'", "'\\''")) for word in rest[1:])])


def _with_split_string(words: list[str]) -> list[str]:
    """The words of `env`, with the text after its `-S` as words of their own."""
    options = words[: _past_flags(words, 0, _WRAPPERS["env"][0])]
    for at, word in enumerate(options):
        if flag := re.match(r"-[iv]*S|--split-string=?", word):
            attached = word[flag.end() :]
            text, *rest = [attached, *words[at + 1 :]] if attached else words[at + 1 :] or [""]
            calls = split_plain(text) or []
            return [*words[:at], *calls[0].variables, *calls[0].words, *rest] if len(calls) == 1 else words
    return words


def _rejoined(words: list[str]) -> str:
    return words[0] if len(words) == 1 else " ".join(f'"{word}"' if " " in word else word for word in words)


def _past_flags(words: list[str], at: int, value_flags: str, stop: tuple[str, ...] = ()) -> int:
    while at < len(words) and words[at].startswith("-") and words[at] not in stop:
        if words[at] == "--":
            return at + 1
        at += 2 if words[at] in value_flags.split() else 1
    return min(at, len(words))
