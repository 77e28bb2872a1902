"""What a trigger recognises, and what it leaves alone."""

import typing

import pytest

from agent_retro.base.paths import from_top
from agent_retro.signals.pushback import Kind
from agent_retro.triggers.matching import Watch
from agent_retro.triggers.model import Act
from agent_retro.triggers.parsing import PUSHBACK_KINDS, parse_trigger
from agent_retro.triggers.timeline import chances_in

TOP = "/work/shop"
LINT_BEFORE_PUSH = {"command": "git push", "needs": {"purpose": "lint"}, "since": {"edit": "**"}}


def act(sort, text="", *, cwd=TOP, outcome="ok", **details):
    return Act(sort, text, cwd=cwd, locate=lambda path: from_top(path, cwd, (TOP,)), outcome=outcome, **details)


def shell(line, **details):
    return act("shell", line, **details)


def edit(path="cart.py", **details):
    return act("edit", path=f"{TOP}/{path}", **details)


def judged(trigger, *acts):
    """A letter for each act: M for a mistake, c for a chance that was not one, - for neither."""
    watch, letters = Watch(parse_trigger(trigger)), ""
    for act in acts:
        judgment = watch.judge(act)
        letters += "M" if judgment.mistake else "c" if judgment.chance else "-"
        watch.note(watch.marks(act))
    return letters


@pytest.mark.parametrize(
    "line",
    [
        "git stash",
        "git stash pop",
        "cd app && git stash || true",
        "make\ngit stash",
        "(cd app; git stash)",
        "{ git stash; }",
        "for r in a b; do git -C $r stash; done",
        "if true; then git stash; fi",
        "bash -lc 'cd app && git stash'",
        "sh -c \"bash -c 'git stash'\"",
        "bash <<EOF\ngit stash\nEOF",
        "eval 'git stash'",
        "sudo -u ci timeout 5 env A=1 git stash",
        "ls | xargs -I{} git -C {} stash",
        "find . -name .git -execdir git stash \\;",
        "/usr/local/bin/git stash",
        "GIT_DIR=x LANG=C git stash",
        "git --no-pager -c color.ui=off --git-dir=x stash",
        'echo "$(git stash list)"',
        "x=`git stash create`",
        "g\\it 'sta'\"sh\"",
        "git \\\n  stash",
        "git st\\\nash",
        "! git stash &",
        "cat <<EOF > notes\nhello\nEOF\ngit stash",
        "GIT.EXE stash",
        "time (cd app && git stash)",
        "time { git stash; }",
        "watch -n 5 'git stash list'",
        "flock /tmp/lock -c 'git stash'",
        "su -c 'git stash' ci",
        "trap 'git stash pop' EXIT",
    ],
)
def test_a_command_is_seen_however_it_is_run(line):
    assert judged({"command": "git stash"}, shell(line)) == "M"


@pytest.mark.parametrize(
    "line",
    [
        'rg "git stash" docs',
        "echo git stash",
        "git commit -m 'git stash; git stash'",
        "git commit -m stash",
        "git commit -m \"$(cat <<'EOF'\ngit stash\nEOF\n)\"",
        "cat > notes.md <<EOF\ngit stash\nEOF",
        "ls # git stash",
        "git log --grep stash",
        "git -C stash status",
        "git checkout stash",
        "git help stash",
        "git stashed",
        "legit stash",
        "echo '$(git stash)'",
        "python -c 'print(\"git stash\")'",
        "alias s='git stash'",
    ],
)
def test_a_mention_is_no_match(line):
    assert judged({"command": "git stash"}, shell(line)) == "c"


@pytest.mark.parametrize(
    ("pattern", "fits", "passes"),
    [
        ("git push --force", "git push origin main --force", "git push --force-with-lease"),
        ("git push --force*", "git push --force-with-lease", "git push -u origin x"),
        ("git push origin main", "git push -u origin main", "git push origin fix/main"),
        ("sed -i", "sed -i.bak s/a/b/ x", "sed -n 1p x"),
        ("rm -rf", "rm -f -r build", "rm -f build"),
        ("rm -rf node_modules", "rm -fr dist ./node_modules/", "rm -rf dist"),
        ("kubectl delete -n prod", "kubectl -n prod delete pod a", "kubectl -n test delete pod prod"),
        ("cargo build --profile=release", "cargo build --profile release", "cargo build --profile=dev"),
        ("pip install", "python3 -m pip install y", "uv pip install y"),
        ("pytest", '"$PY" -m pytest', "$GIT -m pytest"),
        ("pip* install", "pip3 install y", "pip3 list"),
        ("python", "python -m pytest", "python3 -m pytest"),
        ("gradle test", "gradle test", "./gradlew test"),
        ("sudo", "cd x && sudo make", "man sudo"),
        ("uv run pytest", "uv run --frozen pytest -q", "pytest -q"),
        ("python manage.py", "python app/manage.py migrate", "python other.py"),
        ("/usr/bin/python3", "/usr/bin/python3 x.py", ".venv/bin/python3 x.py"),
        ("shipit deploy", "shipit --env prod deploy", "shipit help deploy"),
        ("mise run test:*", "mise run test:ci", "mise run lint"),
        ("SKIP=* git commit", "SKIP=lint git commit -m x", "git commit -m x"),
        ("npm test | tail", "npm test 2>&1 | tail -5", "npm test; tail log"),
    ],
)
def test_a_pattern_is_written_as_the_command_is_typed(pattern, fits, passes):
    assert judged({"command": pattern}, shell(fits)) == "M"
    assert judged({"command": pattern}, shell(passes)) != "M"


def test_an_exception_excuses_its_own_command_and_no_neighbour():
    trigger = {"command": "git stash", "unless": {"command": ["git stash list", "git stash show"]}}

    assert judged(trigger, shell("git stash list"), shell("git stash list && git stash drop"), shell("ls")) == "cM-"


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (edit("gen/api/client.go"), "M"),
        (edit(".claude/worktrees/fix/gen/a.go"), "M"),
        (shell("sed -i 's/a/b/' gen/a.go"), "M"),
        (shell("cd gen && echo x >> a.go"), "M"),
        (shell("echo x > a.go", cwd=f"{TOP}/gen"), "M"),
        (shell("cp a.go gen/a.go"), "M"),
        (shell("cp gen/a.go a.go"), "-"),
        (shell("(cd gen && ls); echo x > a.go"), "-"),
        (shell("sed 's/a/b/' gen/a.go"), "-"),
        (edit("src/gen/a.go"), "c"),
        (act("edit", path="/elsewhere/gen/a.go"), "c"),
        (act("read", path="gen/a.go"), "-"),
    ],
)
def test_an_edit_is_seen_in_the_file_tools_and_in_the_shell(edit, expected):
    assert judged({"edit": "gen/"}, edit) == expected


def test_a_read_is_seen_but_not_a_search_for_its_name():
    acts = act("read", path="app/.env"), shell("cat app/.env"), shell("grep .env .gitignore"), edit(".env")

    assert judged({"read": "*.env"}, *acts) == "MM--"


def test_text_that_an_edit_only_repeats_is_not_added():
    acts = [
        edit("a.ts", added="console.log(x)"),
        edit("a.ts", added="console.log(x)\ny", removed="console.log(x)"),
        edit("a.md", added="console.log(x)"),
    ]

    assert judged({"edit": "*.ts", "added": "console.log("}, *acts) == "Mc-"


def test_an_error_counts_against_the_runs_of_its_command():
    acts = [
        shell("make docs", outcome="failed", errors=("lint: x", "module: yaml")),
        shell("make docs", outcome="failed", errors=("module: yaml2",)),
        shell("make docs"),
        shell("python x.py", outcome="failed", errors=("module: yaml",)),
    ]

    assert judged({"command": "make docs", "error": "module: yaml"}, *acts) == "Mcc-"


def test_pushback_is_recognised_by_kind_and_words():
    messages = [
        act("message", "No,  NOT on Main", pushback="prohibition"),
        act("message", "Not on main", pushback="redirect"),
        act("message", "Later, not on main"),
    ]

    assert judged({"pushback": "prohibition", "says": "not on main"}, *messages, shell("ls")) == "Mcc-"
    assert set(PUSHBACK_KINDS) == {"any", *typing.get_args(Kind)} - {""}


def test_a_message_is_recognised_by_its_meaning():
    messages = (
        act("message", "The cart page loads now. Write tests for it please."),
        act("message", "deploy the staging server"),
    )

    assert judged({"like": "Can you write a test for this?"}, *messages) == "Mc"


@pytest.mark.parametrize(
    ("acts", "expected"),
    [
        ([shell("git push")], "-"),
        ([edit(), shell("git push")], "-M"),
        ([edit(), shell("ruff check"), shell("git push")], "--c"),
        ([shell("ruff check"), edit(), shell("git push")], "--M"),
        ([edit(), shell("ruff check && git push")], "-c"),
        ([edit(), shell("git push && ruff check")], "-M"),
        ([edit(), shell("ruff check", outcome="refused"), shell("git push")], "--M"),
        ([edit(outcome="failed"), shell("git push")], "--"),
        ([edit(), shell("ruff check > /tmp/log 2>&1"), shell("git push")], "--c"),
        ([edit(), shell("ruff check"), shell("sed -i s/a/b/ a.py && git push")], "--M"),
    ],
)
def test_order(acts, expected):
    assert judged(LINT_BEFORE_PUSH, *acts) == expected


def test_every_need_has_to_be_met_and_may_have_to_succeed():
    trigger = {"command": "git commit", "needs": [{"command": "make fmt"}, {"command": "make test", "outcome": "ok"}]}
    acts = [
        shell("make fmt"),
        shell("make test", outcome="failed"),
        shell("git commit"),
        shell("make test && git commit", outcome=""),
    ]

    assert judged(trigger, *acts) == "--Mc"


def test_an_act_may_be_wrong_only_after_another():
    trigger = {"command": "git commit --amend", "after": {"command": "git push"}}
    amend = shell("git commit --amend")

    assert judged(trigger, amend, shell("git push"), shell("git commit"), amend) == "--cM"


def test_a_stored_asks_is_read_as_like_with_the_examples_of_its_theme():
    said = ("Could you add a unit test for this?", "Deploy it to production.", "Please reply in German.")
    messages = [act("message", text) for text in said]

    assert judged({"asks": "add-tests"}, *messages) == "Mcc"
    assert judged({"asks": ["write-in-de", "deploy"]}, *messages) == "cMM"


@pytest.mark.parametrize(
    ("wanted", "line", "fits"),
    [
        ("npm test", "npm run test", True),
        ("npm run test", "npm t", True),
        ("pnpm run lint", "pnpm --filter web lint", True),
        ("mise run lint", "mise lint", True),
        ("mise run lint", "mise run fmt ::: lint", True),
        ("make test", "make -j4 lint test", True),
        ("mvn test", "mvn -q clean test", True),
        ("npm run", "npm run test", True),
        ("mise run test:*", "mise run test:unit", True),
        ("bun test", "bun run test", False),
        ("npm test", "npm install test", False),
        ("npm test", "npm run test:e2e", False),
        ("make test", "make lint", False),
    ],
)
def test_a_task_fits_in_any_spelling_that_runs_it(wanted, line, fits):
    assert (judged({"command": wanted}, shell(line)) == "M") == fits


def test_input_is_the_whole_text_of_the_call():
    trigger = {"command": "gh pr comment", "unless": {"input": "written by*agent"}}

    assert judged(trigger, shell("gh pr comment -F - <<EOF\nwritten by an agent\nEOF"), shell("gh pr comment")) == "cM"


def test_folder_is_where_the_command_runs():
    trigger = {"command": "make migrate", "unless": {"folder": "db/"}}
    acts = shell("cd db && make migrate"), shell("make migrate", cwd=f"{TOP}/db/app"), shell("make migrate")

    assert judged(trigger, *acts) == "ccM"
    assert judged({"command": "make", "folder": "."}, *acts) == "ccM"


def test_without_looks_at_the_whole_session_and_no_hook_can_tell_it():
    trigger = parse_trigger({"edit": "*.py", "without": {"edit": "CHANGES.md"}})

    def mistakes(*acts):
        return [judgment.mistake for _, judgment in chances_in([(None, act) for act in acts], trigger)]

    assert mistakes(edit(), edit("CHANGES.md")) == [False]
    assert mistakes(edit(), edit("README.md")) == [True]
    assert trigger.moment == "never"
