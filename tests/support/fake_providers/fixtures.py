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
