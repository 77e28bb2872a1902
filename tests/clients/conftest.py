"""The fixtures `claude` and `codex`: real clients in the test's own `home` and `project`."""

import contextlib
import sys
import tempfile

import pytest

from tests.clients.agents import Claude, Codex
from tests.clients.isolation import CLIENTS, Isolation, missing

INSTALL = "npm install --prefix tests/clients"


@pytest.fixture
def isolation(home, project):
    if sys.platform == "win32":
        pytest.skip("The clients are isolated only on Linux and macOS.")
    if not all((CLIENTS / name).exists() for name in ("claude", "codex")):
        missing(f"The clients are missing: run `{INSTALL}`.")
    with contextlib.ExitStack() as stack:
        # The clients put sockets here, and pytest's own folders are too deep for a socket's path.
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="retro-", ignore_cleanup_errors=True))
        yield Isolation(home, project, scratch, stack)


@pytest.fixture
def claude(isolation):
    return Claude(isolation)


@pytest.fixture
def codex(isolation):
    return Codex(isolation)
