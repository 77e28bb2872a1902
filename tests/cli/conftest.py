import io
import sys

import pytest


@pytest.fixture
def review(shop, monkeypatch):
    """Runs `retro review` with these keys and lines typed at a terminal."""

    def typing(*lines, names=(), expect=0):
        keyboard = io.StringIO("".join(line + "\n" for line in lines))
        keyboard.isatty = lambda: True
        with monkeypatch.context() as patch:
            patch.setenv("NO_COLOR", "1")
            patch.setattr(sys, "stdin", keyboard)
            patch.setattr("click.getchar", input)
            patch.setattr(type(sys.stdout), "isatty", lambda self: True, raising=False)
            return shop.retro("review", *names, expect=expect).out

    return typing
