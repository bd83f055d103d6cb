"""One browser, and one demo site under Daphne with the fake provider as its model."""

from pathlib import Path

import pytest

from tests.browser import records
from tests.browser.driver import Visitor
from tests.support.browser import chromium

JWT_SECRET = "shared-with-the-intranet-" * 2


def pytest_collection_modifyitems(items):
    """Whichever runs first also pays for building the site, which on a busy machine is slow."""
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.timeout(300))


@pytest.fixture(scope="package")
def browser():
    yield from chromium()


@pytest.fixture(scope="package")
def site(_site_factory, fake_provider_server):
    site = _site_factory(
        **fake_provider_server.settings,
        COPILOT_SUGGESTIONS_ENABLED=False,  # they would take the replies that a test has queued
        COPILOT_FRAME_ANCESTORS="http://localhost:*",
        COPILOT_JWT_ISSUER="intranet",
        COPILOT_JWT_AUDIENCE="copilot",
        COPILOT_JWT_SECRET=JWT_SECRET,
        COPILOT_JWT_USER_FIELD="username",
        COPILOT_PROVIDER_RETRIES=0,
        COPILOT_TURNS_PER_MINUTE=1000,
    )
    site.python(records.SCRIPT)
    yield site
    site.close()


@pytest.fixture(scope="package")
def server(site):
    return site.serve()


@pytest.fixture
def model(fake_provider_server):
    fake_provider_server.reset()
    return fake_provider_server


@pytest.fixture
def visitor(page, server, model):
    """Fails the test if the browser logs an error, or asks anything of another site."""
    visitor = Visitor(page, server.url)
    yield visitor
    assert visitor.complaints() == []


@pytest.fixture
def chat(visitor):
    """Ana's chat, open on the admin's index."""
    visitor.sign_in("ana")
    visitor.go("/admin/")
    return visitor.open_chat()
