"""The installed Chromium, driven by Playwright."""

import pytest
from django.db import connections

from tests.support.services import require_program

PATIENCE_MS = 30_000
# The headless shell is the same engine without a window system around it, and costs far less.
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")

_UNWANTED_FEATURES = [
    # Chromium draws these in processes of their own for each window, even a headless one.
    *("InitialWebUI", "PreloadTopChromeWebUI", "SpareRendererForSitePerProcess"),
    *("WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "WebUIOmniboxPopup", "WebUIReloadButton"),
    # This list replaces Playwright's, in which these keep the browser predictable and offline.
    *("AimEnabled", "DestroyProfileOnBrowserClose", "HttpsFirstBalancedModeAutoEnable"),
    *("HttpsUpgrades", "LensOverlay", "MediaRouter", "NetworkTimeServiceQuerying"),
    *("OptimizationHints", "PaintHolding", "PreconnectToSearch"),
]
_ARGUMENTS = [f"--disable-features={','.join(_UNWANTED_FEATURES)}", "--disable-gpu"]


def chromium():
    """The body of a fixture. While Playwright lives, an event loop runs in the main thread.

    That breaks `asyncio.run` and trips Django's check for queries in async code, so it must not
    outlast the tests that need it.
    """
    from playwright.sync_api import expect, sync_playwright

    program = require_program(*_PROGRAMS)
    expect.set_options(timeout=PATIENCE_MS)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        launched = playwright.chromium.launch(executable_path=program, args=_ARGUMENTS)
        yield launched
        launched.close()
        connections.close_all()  # Django keeps those of an event loop apart from the thread's.


browser = pytest.fixture(chromium, name="browser", scope="module")


@pytest.fixture
def page(browser):
    """A tab with cookies and storage of its own."""
    with browser.new_context(locale="en-US", timezone_id="UTC") as context:
        context.set_default_timeout(PATIENCE_MS)
        yield context.new_page()
