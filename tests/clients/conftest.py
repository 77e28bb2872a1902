"""A fixture for each real client, named as its agent is, in the test's own `home` and `project`."""

import contextlib
import sys
import tempfile

import pytest

from tests.clients.drivers.claude import Claude
from tests.clients.drivers.codex import Codex
from tests.clients.drivers.copilot import Copilot
from tests.clients.drivers.gemini import Gemini
from tests.clients.drivers.opencode import OpenCode
from tests.clients.drivers.pi import Pi
from tests.clients.drivers.qwen import Qwen
from tests.clients.isolation import CLIENTS, NAMES, Isolation, missing

INSTALL = "npm install --prefix tests/clients"


@pytest.fixture
def isolation(home, project, tmp_path_factory):
    if sys.platform == "win32":
        pytest.skip("The clients are isolated only on Linux and macOS.")
    if not all((CLIENTS / name).exists() for name in NAMES):
        missing(f"The clients are missing: run `{INSTALL}`.")
    with contextlib.ExitStack() as stack:
        # The clients put sockets here, and pytest's own folders are too deep for a socket's path.
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="retro-", ignore_cleanup_errors=True))
        isolation = Isolation(home, project, scratch, stack)
        # Copilot unpacks over 200 MB there, which once for all tests is enough.
        isolation.environment["XDG_CACHE_HOME"] = str(tmp_path_factory.getbasetemp() / "clients-cache")
        yield isolation


@pytest.fixture
def claude(isolation):
    return Claude(isolation)


@pytest.fixture
def codex(isolation):
    return Codex(isolation)


@pytest.fixture
def copilot(isolation):
    return Copilot(isolation)


@pytest.fixture
def gemini(isolation):
    return Gemini(isolation)


@pytest.fixture
def opencode(isolation):
    return OpenCode(isolation)


@pytest.fixture
def pi(isolation):
    return Pi(isolation)


@pytest.fixture
def qwen(isolation):
    return Qwen(isolation)
