"""What is known of particular programs: which words choose what they do, and which flags take a value."""

from __future__ import annotations

import re

from agent_retro.shell.command import Command

_NODE = "--prefix -C --dir --cwd --filter --workspace --registry --loglevel --reporter"
_CONTAINERS = (
    "-H --host --context --config --file --project-name --project-directory --profile --env-file -e --env --name"
    " --network -w --workdir -u --user --entrypoint --platform --format"
)

VALUE_FLAGS = {
    "git": "-C -c --git-dir --work-tree --namespace --config-env",
    "git commit": "-m -am -F -C -c --message --file --author --date --trailer --fixup",
    "git tag": "-m -F --message",
    "git merge": "-m -s -X --message",
    "git stash": "-m --message",
    "git log": "-n -S -G --grep --author --since --until",
    "git push": "-o --push-option",
    "gh": "-R --repo --title --body --body-file --json --jq -q -X --method -H -f -F --label --base --head --limit",
    "glab": "-R --repo",
    "npm": f"{_NODE} -w",
    "pnpm": f"{_NODE} -F",
    "yarn": _NODE,
    "bun": f"{_NODE} -F -e --env-file",
    "uv": "--directory --project --python -p --cache-dir --config-file --index-url",
    "pip": "--python --proxy --cache-dir -r -c -i --index-url --extra-index-url --target",
    "poetry": "-C -P --directory --project",
    "cargo": "-C -Z --config --color -p --package --manifest-path --features --target --bin --test --example",
    "go": "-C -run -tags -o -timeout -count -bench -ldflags -coverprofile",
    "make": "-C -f -I --directory --file",
    "just": "-f -d --justfile --working-directory",
    "task": "-d -t --dir --taskfile",
    "mise": "-C -E --cd --env -j --jobs",
    "gradle": "-p -x --project-dir --tests",
    "mvn": "-f -pl -P -s -T --projects",
    "docker": _CONTAINERS,
    "docker compose": "-f -p",
    "docker-compose": f"{_CONTAINERS} -f -p",
    "kubectl": "-n --namespace --context --kubeconfig -o -l -c",
    "helm": "-n --namespace --kube-context -f --set",
    "aws": "--profile --region --output --endpoint-url --query",
    "gcloud": "--project --account --configuration --format",
    "az": "--subscription -o --output --query",
    "dotnet": "-c --configuration --filter --project -v --verbosity",
    "pytest": "-k -m -p -c -n -o --maxfail --tb",
    "grep": "-A -B -C -m --include --exclude --exclude-dir",
    "rg": "-A -B -C -m -g -t -T --glob --type",
    "head": "-n -c",
    "tail": "-n -c",
}

_SPELLINGS = {"pip3": "pip", "gradlew": "gradle", "mvnw": "mvn", "gmake": "make", "podman": "docker"}
_PACKAGE_GROUPS = "run run-script config cache pm"
_DOCKER_GROUPS = "compose container image volume network system buildx builder context"

TASK_RUNNERS = frozenset(
    "make just task mise npm pnpm yarn bun deno gradle mvn sbt rake mix composer turbo nx lerna moon poe invoke mage"  # noqa: SIM905
    " pixi hatch pdm devbox lein bazel bazelisk".split()
)

# A program with subcommands, and those of them that take a second word. `*` stands for all.
_GROUPS = {
    **dict.fromkeys(TASK_RUNNERS, ""),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun", "composer"), _PACKAGE_GROUPS),
    **dict.fromkeys(("mise", "turbo", "nx", "lerna", "moon", "pixi", "hatch", "devbox"), "run r"),
    **dict.fromkeys(("aws", "gcloud", "az"), "*"),
    **dict.fromkeys(
        "pip pipx poetry pipenv conda mamba micromamba brew apt apt-get dnf yum apk winget choco scoop gem bundle"  # noqa: SIM905
        " rustup swift zig cabal stack dune ruff biome golangci-lint pre-commit lefthook playwright vite next ng"
        " prisma alembic rails django-admin systemctl docker-compose pulumi vercel netlify fly flyctl wrangler"
        " hg svn jj pod fastlane buf tmux retro".split(),
        "",
    ),
    "git": "stash remote worktree submodule bisect notes lfs sparse-checkout reflog",
    "gh": "pr issue run repo release workflow auth gist label project search secret variable extension cache config",
    "glab": "mr issue ci repo release auth",
    "deno": "task",
    "uv": "pip tool python cache",
    "go": "mod work tool",
    "cargo": "nextest xtask make insta",
    "dotnet": "ef tool",
    "dart": "pub",
    "flutter": "pub",
    "docker": _DOCKER_GROUPS,
    "kubectl": "config rollout",
    "helm": "repo dependency",
    "terraform": "state workspace",
    "tofu": "state workspace",
}
_RUN_IS_OPTIONAL = frozenset({"npm", "pnpm", "yarn", "bun", "mise", "turbo", "composer"})
_TAKE_SEVERAL = frozenset({"make", "just", "task", "mvn", "gradle", "rake", "sbt", "turbo"})
_NAME = re.compile(r":?[A-Za-z][\w:-]*(?:\.[a-z]{5,})?")


def family(program: str) -> str:
    """The name under which the tables know a program: `gradle` for `gradlew`."""
    return _SPELLINGS.get(program, program)


def task_words(command: Command) -> tuple[str, ...]:
    """The subcommand in one spelling: `("test",)` for `npm test`, `npm run test` and `npm t`."""
    words = command.subcommand
    if command.program in ("npm", "pnpm") and words == ("t",):
        return ("test",)
    built_in = command.program == "bun" and words[-1:] in (("test",), ("build",))
    if command.program in _RUN_IS_OPTIONAL and len(words) == 2 and words[0] in ("run", "run-script", "r"):
        return words if built_in else words[1:]
    return words


def runs_several(command: Command) -> bool:
    """Whether each of its arguments may be a task of its own, as in `make lint test`."""
    return family(command.program) in _TAKE_SEVERAL or ":::" in command.words


def split_words(program: str, words: list[str]) -> tuple[list[str], list[str], list[str]]:
    """Subcommand, flags and arguments."""
    program = family(program)
    groups = _GROUPS.get(program)
    wanted = groups is not None
    value_flags = VALUE_FLAGS.get(program, "").split()
    subcommand: list[str] = []
    flags: list[str] = []
    arguments: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            # A task runner hands the rest to its task, where flags are flags again.
            if program not in TASK_RUNNERS and program != "cargo":
                arguments += remaining
            wanted = False
        elif word.startswith("-") and len(word) > 1:
            flags.append(word.partition("=")[0])
            if word in value_flags:
                next(remaining, None)
        elif wanted and not subcommand and program == "yarn" and word == "workspace":
            next(remaining, None)
        elif wanted and _NAME.fullmatch(word):
            subcommand.append(word)
            wanted = len(subcommand) == 1 and (groups == "*" or word in (groups or "").split())
            if len(subcommand) == 1:
                # git's own flags mean something else after the subcommand.
                inherited = [] if program == "git" else value_flags
                value_flags = inherited + VALUE_FLAGS.get(f"{program} {word}", "").split()
        else:
            arguments.append(word)
            # `cargo +nightly fmt`, `make V=1 all` and `make -j 4 all` have yet to name theirs.
            wanted = wanted and not subcommand and (word.startswith("+") or "=" in word or word.isdigit())
    return subcommand, flags, arguments
