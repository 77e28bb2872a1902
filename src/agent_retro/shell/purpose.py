"""What a command is for, from the program's name or from the name of the task or script that it runs."""

from __future__ import annotations

import re

from agent_retro.shell.command import CHECKS, Command, Purpose
from agent_retro.shell.programs import TASK_RUNNERS, family

# Programs, or a program and its subcommand joined by a plus.
_COMMANDS: dict[Purpose, str] = {
    "test": "pytest py.test unittest nose2 tox nox jest vitest mocha ava karma cypress rspec cucumber phpunit pest bats"
    " ctest gotestsum ginkgo busted prove invoke-pester rake+spec cargo+nextest cargo+t cargo+llvm-cov npm+t",
    "lint": "eslint oxlint stylelint biome ruff flake8 pylint bandit golangci-lint staticcheck revive govulncheck"
    " rubocop standardrb shellcheck hadolint actionlint yamllint markdownlint markdownlint-cli2 ktlint detekt"
    " swiftlint phpcs clang-tidy cppcheck luacheck hlint tflint sqlfluff semgrep codespell typos vale knip pre-commit"
    " prek lefthook lint-staged lint-imports invoke-scriptanalyzer",
    "typecheck": "mypy pyright basedpyright ty pyre pyrefly vue-tsc svelte-check phpstan psalm srb cargo+check"
    " deno+check",
    "format": "prettier black isort yapf autopep8 gofmt gofumpt goimports rustfmt shfmt clang-format stylua dprint"
    " swiftformat swift-format php-cs-fixer pint csharpier ktfmt scalafmt ormolu nixfmt taplo",
    "build": "tsc tsgo make gradle cmake ninja meson gcc g++ cc clang clang++ rustc javac kotlinc swiftc ghc msbuild"
    " xcodebuild webpack esbuild rollup tsup build mvn+package mvn+install dotnet+publish",
    "install": "npm+ci npm+i pnpm+i bun+i uv+sync go+get go+mod+tidy go+mod+download"
    " dotnet+restore mix+deps.get dart+pub flutter+pub",
    "run": "node tsx ts-node python ruby php perl java uvicorn gunicorn flask",
    "deploy": "terraform+apply tofu+apply kubectl+apply helm+upgrade helm+install pulumi+up docker+push",
    "commit": "git+commit hg+commit svn+commit jj+commit",
    "push": "git+push hg+push",
    "vcs": "git gh glab hg svn jj",
    "search": "grep egrep fgrep rg ag ack find fd locate which where whereis ast-grep findstr select-string"
    " get-command git+grep",
    "read": "cat bat head tail less more nl sed awk jq yq wc diff cmp cut sort uniq tr xxd od strings type get-content"
    " select-object",
    "list": "ls eza tree dir stat file du df ps lsof pwd test get-childitem test-path",
    "edit": "rm rmdir mv cp mkdir touch ln chmod chown tee patch apply_patch del copy move remove-item move-item"
    " copy-item new-item set-content add-content out-file",
    "fetch": "curl wget http invoke-webrequest invoke-restmethod",
    "navigate": "cd pushd popd set-location push-location pop-location",
    "print": "echo printf write-host write-output",
    "wait": "sleep wait start-sleep",
}
# Words in the name of a task, a subcommand or a script.
_WORDS: dict[Purpose, str] = {
    "test": "test tests unittest specs e2e coverage pytest vitest jest rspec",
    "lint": "lint linter eslint clippy vet analyze credo rubocop detekt checkstyle precommit",
    "typecheck": "typecheck typechecks types tsc mypy dialyzer",
    "format": "fmt format prettier spotless",
    "build": "build compile assemble",
    "install": "install add",
    "deploy": "deploy publish release",
    "run": "start dev serve run",
}
# A task of such a name runs the project's checks, whichever they are.
_ANY_CHECK = frozenset({"check", "checks", "verify", "validate", "ci", "qa"})
_BY_COMMAND = {
    name.replace("+", " ") if name[-1] != "+" else name: key
    for key, names in _COMMANDS.items()
    for name in names.split()
}
_BY_WORD = {word: key for key, words in _WORDS.items() for word in words.split()}


def purpose_of(command: Command) -> Purpose:
    program = family(command.program.lower())
    if "--help" in command.flags or "--version" in command.flags or command.subcommand[:1] in (("help",), ("version",)):
        return ""
    if command.subcommand and (
        known := _BY_COMMAND.get(f"{program} {command.subcommand[0]}") or _BY_COMMAND.get(command.head)
    ):
        return known
    own = _BY_COMMAND.get("python" if program.startswith("python") else program, "")
    if own == "vcs":
        return own
    if program in ("docker", "docker-compose") and command.subcommand[-1:] in (("exec",), ("run",)):
        return _in_container(command)
    if command.subcommand:
        named = _named(command.subcommand[-1], task=program in TASK_RUNNERS or "xtask" in command.subcommand)
        if own in ("lint", "test") and named not in CHECKS:
            return "install" if named == "install" else own
        tool = _BY_COMMAND.get(command.subcommand[-1], "")
        if named == "run" or not named:
            later = [
                _named(word, task=True) for word in command.arguments[:2] if program in TASK_RUNNERS and word.isalpha()
            ]
            named = next((found for found in (tool, *later) if found in CHECKS), named)
        return named or own or ("run" if command.subcommand[0] == "run" else "")
    if command.edits_in_place:
        return "edit"
    if own in ("read", "print") and _writes(command):
        return "edit"
    if program in ("tsc", "tsgo") and "--noEmit" in command.flags:
        return "typecheck"
    if (program == "node" and "--test" in command.flags) or (program == "xcodebuild" and "test" in command.words):
        return "test"
    if command.script or (not own and command.path != command.program):
        return _of_script(command)
    return own


def _of_script(command: Command) -> Purpose:
    stem, dot, _ = (command.script or command.program).partition(".")
    if stem in ("manage", "artisan") and command.arguments:
        stem = command.arguments[min(bool(command.script), len(command.arguments) - 1)]
    elif not dot and not command.script and command.path.startswith(("/", "$")):
        return "run"  # A program built for a trial, whose name says little.
    tool = _BY_COMMAND.get(stem, "")
    named = tool if tool in CHECKS else _named(stem, task=False)
    return named if named in CHECKS or named == "deploy" else "run"


def _named(name: str, *, task: bool) -> Purpose:
    words = re.findall("[a-z0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower().replace("type-check", "typecheck"))
    for word in words:
        if word in _BY_WORD and _BY_WORD[word] != "run":
            return _BY_WORD[word]
    if task and _ANY_CHECK.intersection(words):
        return "lint"
    return "run" if any(word in _BY_WORD for word in words) else ""


def _in_container(command: Command) -> Purpose:
    for word in command.arguments[1:5]:
        found = _BY_COMMAND.get(word) if word != "test" else "test"
        if found in CHECKS and word not in TASK_RUNNERS:
            return found
    return "run"


def _writes(command: Command) -> bool:
    return any(sign in (">", ">>") and target != "/dev/null" for sign, target in command.redirections)
