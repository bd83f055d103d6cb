"""The installed Chromium, driven by Playwright."""

import pytest

from tests.support.services import require_program

PATIENCE_MS = 30_000


@pytest.fixture(scope="module")
def browser():
    """One for each module: while Playwright lives, an event loop runs in the main thread.

    That breaks `asyncio.run` and trips Django's check for queries in async code, so it must not
    outlast the tests that need it.
    """
    from playwright.sync_api import expect, sync_playwright

    program = require_program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=PATIENCE_MS)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        chromium = playwright.chromium.launch(executable_path=program)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A tab with cookies and storage of its own."""
    with browser.new_context(locale="en-US", timezone_id="UTC") as context:
        context.set_default_timeout(PATIENCE_MS)
        yield context.new_page()
