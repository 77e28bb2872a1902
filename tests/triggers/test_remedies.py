"""A trigger spares what its advice recommends, and nothing that the advice only names."""

import pytest

from agent_retro.triggers.matching import holds
from agent_retro.triggers.model import Act
from agent_retro.triggers.parsing import parse_trigger
from agent_retro.triggers.remedies import remedies, sparing


@pytest.mark.parametrize(
    ("command", "advice", "spared"),
    [
        ("python", "Use `.venv/bin/python`.", [".venv/bin/python"]),
        ("python", "Use .venv/bin/python instead.", [".venv/bin/python"]),
        ("python", "Use the project's own: `.venv/bin/python`.", [".venv/bin/python"]),
        ("python", "`/usr/bin/python` is too old; use `uv run python tool.py`.", ["uv run python"]),
        ("python", "Use `uv run python` instead of `/usr/bin/python`.", ["uv run python"]),
        (
            "python",
            "Use `uv run python` or `.venv/bin/python`, not `sudo python`.",
            ["uv run python", ".venv/bin/python"],
        ),
        ("python", "必ず`.venv/bin/python`を使ってください。", [".venv/bin/python"]),
        ("pytest", "Run the tests with `poetry run pytest`.", ["poetry run pytest"]),
        ("pytest", "Tests go through uv run pytest.", ["uv run pytest"]),
        ("pytest", "Don't run it bare. Always use 'python -m pytest'.", ["python -m pytest"]),
        ("npm test", "It hangs in watch mode, so run `CI=1 npm test`.", ["CI=1 npm test"]),
        ("git push", "Use `git push --force-with-lease <branch>`.", ["git push --force-with-lease"]),
        ("git push", "Use `git push origin HEAD`.", ["git push origin HEAD"]),
        ("python", "Use `.venv/bin/python` to avoid import errors.", [".venv/bin/python"]),
        ("npm test", "Run `CI=1 npm test` so that it does not watch.", ["CI=1 npm test"]),
        ("rspec", "Always `bundle exec rspec`.", ["bundle exec rspec"]),
        ("git stash", "Never `git stash`; `git stash list` is fine.", ["git stash list"]),
        ("git stash", "`git stash pop` works badly here.", []),
        ("git stash", "Never use `git stash pop`.", []),
        ("git stash", "`git stash pop` loses work. Commit instead.", []),
        ("git stash", "When you run `git stash pop`, work is lost.", []),
        ("git stash", "Use `git stash` only if asked.", []),
        ("git stash", "Use a branch, `git stash pop` loses work.", []),
        ("git push", "Run the linter before `git push origin main`.", []),
        ("pytest", "Use `make test` to run `pytest -x`.", []),
        ("pip install", "Use `uv add`.", []),
    ],
)
def test_what_is_spared(command, advice, spared):
    assert remedies({"command": command}, advice) == spared


def test_other_spellings_and_neighbours_in_the_line_still_match():
    mistake = parse_trigger(sparing({"command": "python"}, "Use `.venv/bin/python`.")).mistake
    passing = [".venv/bin/python a.py", "./.venv/bin/python", "cd /srv && /srv/.venv/bin/python -V"]
    firing = ["python a.py", "/usr/bin/python a.py", ".venv/bin/python a.py && python b.py"]

    assert [line for line in passing + firing if holds(mistake, Act("shell", line))] == firing
