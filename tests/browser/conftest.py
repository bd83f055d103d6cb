"""One demo site under Daphne for all these tests, with the fake provider as its model."""

import pytest

from tests.browser.driver import Visitor

JWT_SECRET = "shared-with-the-intranet-" * 2


@pytest.fixture(scope="package")
def site(_site_factory, fake_provider_server):
    site = _site_factory(
        **fake_provider_server.settings,
        COPILOT_SUGGESTIONS_ENABLED=False,  # they would take the replies that a test has queued
        COPILOT_FRAME_ANCESTORS="http://localhost:*",
        COPILOT_JWT_ISSUER="intranet",
        COPILOT_JWT_AUDIENCE="copilot",
        COPILOT_JWT_SECRET=JWT_SECRET,
        COPILOT_PROVIDER_RETRIES=0,
        COPILOT_TURNS_PER_MINUTE=1000,
    )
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
