import pytest

from tests.support.live_chat import LiveChat

UNLIMITED = {"COPILOT_TURNS_PER_MINUTE": 0, "COPILOT_CONCURRENT_TURNS": 0}


@pytest.fixture(scope="module")
def site(new_module_site, fake_provider_server):
    return new_module_site(**fake_provider_server.settings, **UNLIMITED)


@pytest.fixture(scope="module")
def token(site):
    return site.token("ana")


@pytest.fixture
def chat_at(token):
    """`chat_at(server)` is Ana's client of that server."""
    clients = []

    def connect(server, token=token):
        clients.append(LiveChat(server.url, token))
        return clients[-1]

    yield connect
    for client in clients:
        client.http.close()
