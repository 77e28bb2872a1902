"""The triggers that code drafts from a rule's words, and the rules for which it drafts none."""

import json

import pytest

from agent_retro.base.projects import find_project
from agent_retro.instructions.loading import load_instructions
from agent_retro.triggers.derivation import listed
from agent_retro.triggers.drafting import drafts_of, trigger_at
from tests.triggers.test_matching import edit, judged, shell


@pytest.fixture
def file_of(project):
    def written(text):
        (project / "CLAUDE.md").write_text(text + "\n", encoding="utf-8")
        return load_instructions(find_project(project)).file("CLAUDE.md")

    return written


@pytest.fixture
def checks(file_of, project):
    return lambda text: [check for draft in drafts_of(file_of(text), project) for check in draft.checks]


@pytest.mark.parametrize(
    ("text", "command", "needs"),
    [
        ("- Run `ruff check .` and `pytest -q` before you push.", "git push", ["ruff check", "pytest"]),
        ("- Never commit without running `npm test`.", "git commit", ["npm test"]),
        (
            "Before committing:\n\n1. `cargo fmt`\n2. `cargo test`\n3. `git add .`",
            "git commit",
            ["cargo fmt", "cargo test"],
        ),
        ("## Pre-commit\n- `make lint`\n- If the API changed, `make test`", "git commit", ["make lint"]),
        (
            "## Before a commit\nCI fails if you skip these:\n```sh\nmake lint\n```\nOr: `make check`",
            "git commit",
            ["make lint"],
        ),
        ("Before a commit, run `npm test` or `yarn test`.", "git commit", [["npm test", "yarn test"]]),
        ("Run `make test` instead of `pytest` before you commit.", "git commit", ["make test"]),
        ("- Run `make test`\n  before you open a PR.", "gh pr create", ["make test"]),
        ("Vor jedem Commit `make test` ausführen.", "git commit", ["make test"]),
        ("コミット前に `make test` を実行する。", "git commit", ["make test"]),
        ("Don't run `make test` before committing.", None, None),
        ("If you changed Go files, run `go test` before committing.", None, None),
        ("## Before a commit\nIf you changed Go files:\n- `go test`", None, None),
        ("- Ask before you commit.\n- `make test` runs the tests.", None, None),
        ("Ask before you commit. `make test` is slow.", None, None),
        ("## Pre-commit hooks\n- `make lint`", None, None),
        ("A hook runs `make lint` before each commit.", None, None),
        ("Run `make test` often.", None, None),
    ],
)
def test_checks_that_are_always_due_become_needs(file_of, project, text, command, needs):
    trigger = trigger_at(file_of(text).lines[0], project) or {}

    assert (trigger.get("command") if "needs" in trigger else None) == command
    assert [need["command"] for need in trigger.get("needs", [])] == (needs or [])


def test_a_line_of_a_checklist_stands_for_its_own_check(file_of, project):
    lines = file_of("## Before a commit\n- `make lint`\n- `make test`").lines

    assert trigger_at(lines[2], project)["needs"] == [{"command": "make test"}]


def test_a_check_counts_in_the_tasks_that_run_it(checks, project):
    scripts = {"test": "vitest run", "lint": "eslint .", "check": "npm run lint && npm test", "all": "npm run check"}
    (project / "package.json").write_text(json.dumps({"scripts": scripts}))
    (project / "Makefile").write_text("X := 1\nunit:\n\t@npm test\nready: unit\ndocs:\n\tmkdocs build\n")

    (check,) = checks("Run `npm test` before you commit.")

    assert set(listed(check.trigger["needs"][0]["command"])) == {
        *("npm test", "vitest", "npm run test", "npm run check", "npm run all", "make unit", "make ready")
    }


@pytest.mark.parametrize(
    ("text", "wrong", "right"),
    [
        ("Use pnpm, never npm.", "npm install", "pnpm add x"),
        ("Use `pnpm` not `npm`, `yarn`, or `bun`.", "yarn add x", "pnpm add x"),
        ("**Always use `uv run pytest`** instead of `pytest`.", "pytest -q", "uv run pytest -q"),
        ("Prefer `just test` over `cargo test`.", "cargo test", "just test"),
        ("Never use `git push --force`.", "git push --force", "git push"),
        ("Never run `git add -A`; use `git add <file>`.", "git add -A", "git add a.py"),
        ("Do not use `--no-verify`.", "git commit --no-verify", "git commit"),
        ("Use pnpm for dependencies.", "npm ci", "pnpm install"),
        ("`npm` は使わない。`pnpm` を使う。", "npm i", "pnpm i"),
        ("不要使用 `pip install`，用 `uv add`。", "pip install x", "uv add x"),
        ("Nunca use `git stash`.", "git stash", "git status"),
    ],
)
def test_a_plain_ban_fits_the_wrong_way_and_takes_the_right_one_for_its_occasion(checks, text, wrong, right):
    (check,) = checks(text)

    assert (check.kind, judged(check.trigger, shell(wrong), shell(right))) == ("plain", "Mc")


def test_a_file_that_is_not_to_be_edited(checks):
    (check,) = checks("Never edit `db/schema.rb` or `*.lock` by hand.")

    assert judged(check.trigger, edit("db/schema.rb"), edit("web/a.lock"), edit("db/seeds.rb")) == "MMc"


@pytest.mark.parametrize(
    "text", ["Never run `git push`, unless the tests pass.", "Prefer `fetchJson()` over `axios.get()`."]
)
def test_a_condition_or_a_name_in_code_is_only_a_guess(checks, text):
    assert [check.kind for check in checks(text)] == ["guess"]


@pytest.mark.parametrize(
    "text",
    [
        "`cargo test` does not run the doc tests.",
        "Never run `git push` to the release branch.",
        "Do not forget `make test`.",
        "Run `make generate` after you change a token.",
        "## Do not\n- Use `git rebase`",
        "```python\npytest.main()\n```",
        "Prices are integer cents.",
    ],
)
def test_what_takes_reading_gets_no_trigger(checks, text):
    assert checks(text) == []


def test_each_command_of_a_block_is_a_listed_rule_of_its_own(file_of, project):
    drafts = drafts_of(file_of("```bash\nmake build  # all\nshop sync \\\n  --fast <name>\ncd web\n```"), project)

    assert [(draft.line.number, [check.trigger for check in draft.checks]) for draft in drafts] == [
        (2, [{"command": ["make build"]}]),
        (3, [{"command": ["shop sync --fast"]}]),
        (5, []),
    ]
