import pytest

from tests.support.fake_providers import FakeProvider


@pytest.fixture(scope="session")
def fake_provider_server():
    """One server for the whole run, for live sites that need its address when they start."""
    with FakeProvider() as server:
        yield server


@pytest.fixture
def fake_provider(fake_provider_server, settings):
    """That server, with nothing queued or recorded, set as the site's model."""
    fake_provider_server.reset()
    for name, value in fake_provider_server.settings.items():
        setattr(settings, name, value)
    return fake_provider_server


@pytest.fixture
def fake_vendors(fake_provider_server, settings):
    """That server, in the place of every vendor: at /NAME/. The site has no key and no model yet.

    Any host name leads to it too, and `own.test` is allowed as a user's own server.
    """
    fake = fake_provider_server
    fake.reset()
    vendors = ("anthropic", "openai", "google", "openrouter", "codex")
    settings.COPILOT_PROVIDER_URLS = [f"{name}={fake.origin}/{name}" for name in vendors]
    settings.COPILOT_CODEX_TOKEN_URL = f"{fake.origin}/oauth/token"
    settings.COPILOT_ADDRESS_RESOLVER = f"{__name__}.to_loopback"
    settings.COPILOT_ALLOWED_PRIVATE_HOSTS = ["own.test"]
    settings.COPILOT_PROVIDER_RETRIES = 0
    return fake


def to_loopback(host):
    return ["127.0.0.1"]
