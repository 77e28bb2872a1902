"""A real Chromium, for the report."""

import os
import shutil
import sys

import pytest

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
QUIET = ("gpu", "quic", "background-networking", "component-update", "sync")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = next(filter(None, map(shutil.which, NAMES)), None)
    if not program:
        required = os.environ.get("CI") == "true" and sys.platform == "linux"
        (pytest.fail if required else pytest.skip)(f"None of {', '.join(NAMES)} is on PATH.")
    from playwright.sync_api import sync_playwright

    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path_factory.mktemp("browser"))}
    flags = ["--no-first-run", *(f"--disable-{feature}" for feature in QUIET)]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=flags, env=environment)


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page asks for anything else, raises an error or opens a dialog."""
    contexts, mishaps = [], []

    def open_page(path, **options):
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("request", lambda request: request.url == path.as_uri() or mishaps.append(request.url))
        page.on("console", lambda message: mishaps.append(message.text))
        page.on("pageerror", mishaps.append)
        page.on("dialog", lambda dialog: (mishaps.append(dialog.message), dialog.dismiss()))
        page.goto(path.as_uri())
        return page

    open_page.mishaps = mishaps
    yield open_page
    for context in contexts:
        context.close()
    assert mishaps == []
