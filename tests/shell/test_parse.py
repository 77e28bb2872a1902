import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_retro.shell import MAX_COMMAND_LENGTH, Command, parse


def heads(line, dialect=""):
    return [command.head for command in parse(line, dialect)]


def test_a_command_is_taken_apart():
    _, command, _ = parse("cd app && CI=1 sudo -u me /usr/bin/git -C x stash push -qu -m 'a b' src 2>&1 | tail")

    assert command == Command(
        program="git",
        subcommand=("stash", "push"),
        flags=("-C", "-qu", "-m"),
        arguments=("src",),
        words=("-C", "x", "stash", "push", "-qu", "-m", "a b", "src"),
        path="/usr/bin/git",
        wrappers=("sudo",),
        variables=("CI=1",),
        redirections=(("2>&", "1"),),
        joined_by="&&",
        followed_by="|",
        purpose="vcs",
    )


@pytest.mark.parametrize(
    "line",
    [
        "make || git stash; ls",
        "ls\ngit stash",
        "(cd x && git stash)",
        "{ git stash; } > log",
        'echo "$(git stash)"',
        "kept=`git stash`",
        "export KEPT=$(git stash)",
        "diff <(git stash) x",
        "for d in a b; do git -C $d stash; done",
        "if ! git stash; then exit 1; fi",
        "case $x in a) git stash ;; esac",
        "bash -lc 'cd x && git stash'",
        "sh -c \"bash -eo pipefail -c 'git stash'\"",
        "bash <<'EOF'\ngit stash\nEOF",
        "eval git stash",
        "GIT=git; $GIT stash",
        "cd x && export GIT=/usr/bin/git && timeout 5 ${GIT} stash",
        "GIT='git -C app'\nfor d in a b; do $GIT stash; done",
        'GIT="/opt/my tools/git"; "$GIT" stash',
        "GIT=$(command -v git); kept=$($GIT stash)",
        "echo 'git stash' | bash",
        "echo -e 'ls\\ngit stash' | sudo sh -s",
        "printf '%s\\n' ls 'git stash' | sh",
        "cat <<'EOF' | bash\ngit stash\nEOF",
        "env -S 'git stash'",
        "env -u A -S'B=1 git -C \"a b\"' stash",
        "env --split-string='git stash'",
        "coproc git stash",
        "coproc KEEP { git stash; }",
        "git submodule foreach 'ls && git stash'",
        'git -C x submodule --quiet foreach --recursive git stash -m "it\'s; mine"',
        "env -u A B=1 timeout -s KILL 5 nice -n 3 git stash",
        "time git --no-pager -c a=b --git-dir=.git stash",
        "ls | xargs -I{} git -C {} stash",
        "find . -name .git -execdir git stash \\;",
        "mise exec go@1 -- git stash",
        "g'i't \"stash\"",
        "\\git \\\n  stash",
        "cat <<EOF && git stash\ntext\nEOF",
        "cat <<EOF\n$(git stash)\nEOF",
        "python - <<'EOF' 2>&1 | tail\nprint(1)\nEOF\ngit stash",
        "echo $(pwd) 2>&1 | sort | head -3\ngit stash 2>&1 | tail",
        "echo 日本語 {😀} $(pwd); git stash",
        "pwsh -NoProfile -Command 'git stash; ls'",
        'cmd /c "cd C:\\x && GIT.EXE stash"',
        "& 'C:\\Program Files\\Git\\bin\\git.exe' stash",
        "$out = git stash; Write-Host $out",
        "cd C:\\x\nif (Test-Path .git) { git stash }\nGet-Date",
    ],
)
def test_a_command_is_seen_through(line):
    assert heads(line).count("git stash") == 1


@pytest.mark.parametrize(
    "line",
    [
        "echo git stash",
        "rg 'x; git stash' docs",
        'git commit -m "no && git stash"',
        "echo '$(git stash)'",
        'echo "\\$(git stash)"',
        "ls # ; git stash",
        "cat > notes <<EOF\ngit stash\nEOF",
        "cat <<'EOF'\n$(git stash) `git stash`\nEOF",
        "git commit -m \"$(cat <<'EOF'\nDon't run (ever):\ngit stash\nEOF\n)\"",
        "cat > a.ps1 <<'EOF'\nGet-Date\ngit stash\nEOF",
        "python -c 'x; git stash'",
        "git log --grep stash",
        "git help stash",
        "command -v git stash",
        "bash -n -c 'git stash'",
        "ssh box git stash",
        "GIT=git $GIT stash",
        "$GIT stash; GIT=git",
        "(GIT=git); $GIT stash",
        "GIT=git; test -d .hg && GIT=hg; $GIT stash",
        "GIT=git; GIT+=k; $GIT stash",
        "GIT=git; for GIT in echo; do $GIT stash; done",
        "GIT=git; read -r GIT; $GIT stash",
        "GIT=git; echo $GIT stash",
        "GIT=; $GIT",
        "echo 'git stash' | bash notes.sh",
        "echo 'git stash' | grep -v x | shasum",
        "echo 'git stash' | xargs sh",
        "echo 'git stash' > notes | sh",
        "echo 'git stash' | sh < other.sh",
        "env grep -S 'git stash'",
        "env -S",
        "git submodule foreach echo 'x; git stash'",
        "git submodule foreach",
        "Write-Host 'a; git stash'",
        "Set-Content a @'\ngit stash\n'@",
    ],
)
def test_a_mention_is_no_command(line):
    assert heads(line) and "git stash" not in heads(line)


@pytest.mark.parametrize(
    ("line", "head", "purpose"),
    [
        ("uv run --with x python -m pytest -k slow", "pytest", "test"),
        ("python3 -m pip install x", "pip install", "install"),
        ("uv pip install x", "uv pip install", "install"),
        ("npx -y eslint@9 .", "eslint", "lint"),
        ("npm --prefix web run lint -- --fix", "npm run lint", "lint"),
        ("pnpm --filter web test:unit", "pnpm test:unit", "test"),
        ("yarn workspace web build", "yarn build", "build"),
        ("npm ci", "npm ci", "install"),
        ("npm run ci", "npm run ci", "lint"),
        ("npm run dev", "npm run dev", "run"),
        ("pnpm exec tsc --noEmit", "tsc", "typecheck"),
        ("ruff format .", "ruff format", "format"),
        ("ruff check .", "ruff check", "lint"),
        ("cargo +nightly fmt", "cargo fmt", "format"),
        ("cargo nextest run", "cargo nextest run", "test"),
        ("go vet ./...", "go vet", "lint"),
        ("go mod tidy", "go mod tidy", "install"),
        ("./gradlew :app:testDebugUnitTest", "gradlew :app:testDebugUnitTest", "test"),
        ("mvn clean test", "mvn clean", "test"),
        ("bundle exec rspec", "rspec", "test"),
        ("vendor/bin/phpunit", "phpunit", "test"),
        ("php artisan test", "php artisan", "test"),
        ("dotnet build -c Release", "dotnet build", "build"),
        ("make -j 4 V=1 lint", "make lint", "lint"),
        ("make", "make", "build"),
        ("bash scripts/run_tests.sh", "bash run_tests.sh", "test"),
        ("python -c 'import test'", "python", "run"),
        ("docker compose -f a.yml exec app pytest", "docker compose exec", "test"),
        ("pytest --version", "pytest", ""),
        ("git commit -am test", "git commit", "commit"),
        ("git push origin main", "git push", "push"),
        ("gh -R a/b pr checks 1", "gh pr checks", "vcs"),
        ("rg lint", "rg", "search"),
        ("sed -n 1,9p a", "sed", "read"),
        ("sed -i.bak s/a/b/ a", "sed", "edit"),
        ("echo a > b", "echo", "edit"),
        ("[ -f a ]", "test", "list"),
        (".\\gradlew.bat build", "gradlew build", "build"),
        ("Get-Content C:\\a.txt", "Get-Content", "read"),
    ],
)
def test_head_and_purpose(line, head, purpose):
    assert [(command.head, command.purpose) for command in parse(line)] == [(head, purpose)]


def test_flags_are_found_in_bundles_but_not_in_values_or_long_flags():
    assert parse("rm -rf x")[0].has_flag("-f")
    assert parse("git push --force-with-lease=main")[0].has_flag("--force-with-lease")
    assert not parse("git commit -m --no-verify")[0].has_flag("--no-verify")
    assert not parse("rm -- -f")[0].has_flag("-f")
    assert not parse("go test -race")[0].has_flag("-r")


def test_a_script_takes_the_place_of_its_shell():
    commands = parse("a && A=1 bash -c 'b; c' | d")

    assert [(c.joined_by, c.program, c.followed_by) for c in commands] == [
        ("", "a", "&&"),
        ("&&", "b", ";"),
        (";", "c", "|"),
        ("|", "d", ""),
    ]
    assert (commands[2].wrappers, commands[2].variables) == (("bash -c",), ("A=1",))


WORDS = st.sampled_from(["git", "-x", "a/b.c", "'a; b'", '"a $b | c"', "a\\ b", "$HOME", "*.py", "--k=v", "é"])
CALLS = st.tuples(st.lists(WORDS, max_size=3), st.sampled_from(["", " 2>&1", " > out"]))
OPERATORS = st.sampled_from([" && ", " || ", " | ", "; ", "\n", " & "])


@given(st.lists(st.tuples(CALLS, OPERATORS), min_size=1, max_size=6))
def test_a_plain_line_reads_the_same_with_and_without_the_parser(parts):
    line = "".join(" ".join(["run", *words]) + redirect + operator for (words, redirect), operator in parts) + "end"

    assert [command._replace(within=()) for command in parse(f"({line})")] == list(parse(line))


PIECES = [
    *"()'\"`$\\{}<>|&;# \n\0😀\ud800=-",
    "<<E",
    "\nE\n",
    "$(",
    "bash -c ",
    "sudo ",
    "if ",
    "for ",
    "git ",
    "python ",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from(["", "powershell", "cmd"]))
def test_any_line_gives_well_formed_commands(line, dialect):
    for command in parse(line, dialect):
        assert set(command.flags) <= {word.partition("=")[0] for word in command.words}
        assert command.joined_by in ("", "&&", "||", "|", ";", "&")


@pytest.mark.parametrize("opening", ["(", "echo $(", "sudo ", "eval ", "true && ", "cat <<E ", "if a; then "])
def test_deep_nesting_loses_nothing_before_it(opening):
    assert heads("git stash\n" + opening * 3000 + "ls")[0] == "git stash"


def test_a_line_past_the_limit_is_not_parsed():
    assert parse("git stash " + "x" * MAX_COMMAND_LENGTH) == ()


@pytest.mark.parametrize("words", [100, 2000])
def test_a_variable_does_not_multiply_a_line(words):
    line = f"A='{'x ' * words}'; " + "$A; " * 2000

    assert sum(len(command.words) for command in parse(line)) < MAX_COMMAND_LENGTH
