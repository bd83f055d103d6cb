"""How requests reach a provider: over TLS, and through the environment's proxy."""

import pytest

from copilot.providers.endpoint import Endpoint
from copilot.providers.wire import clients
from copilot.providers.wire.remote import RemoteModel
from mcp_tools.runtime import wait_for
from tests.copilot.providers.asking import ask, model_at
from tests.support.certificates import self_signed
from tests.support.fake_providers import Drop, FakeProvider, Pause


@pytest.fixture(autouse=True)
def _a_client_that_reads_the_environment_anew():
    async def forget_the_client():
        await clients.http_client().aclose()
        clients._http_client.cache_clear()

    wait_for(forget_the_client())
    yield
    wait_for(forget_the_client())


@pytest.fixture
def over_tls(tmp_path, monkeypatch):
    context = self_signed(tmp_path / "own.pem", "127.0.0.1")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "own.pem"))
    with FakeProvider(tls=context) as server:
        server.handshakes = []
        context.sni_callback = lambda *_hello: server.handshakes.append(1)
        yield server


def test_replies_that_trickle_over_tls_arrive_whole_on_one_connection(over_tls):
    words = [f"word{number} " for number in range(30)]
    over_tls.answer = [step for word in words for step in (word, Pause(0.001))]
    assert [ask(model_at(over_tls)).text for _ in range(3)] == ["".join(words)] * 3
    assert len(over_tls.handshakes) == 1


def test_a_tls_stream_that_is_cut_keeps_its_text_and_tells_of_the_cut(over_tls):
    over_tls.queue(["One ", Pause(0.001), "two", Drop()], "Again.")
    cut = ask(model_at(over_tls))
    assert (cut.text, cut.error.code) == ("One two", "provider_interrupted")
    assert ask(model_at(over_tls)).text == "Again."


def test_a_certificate_that_nobody_vouches_for_gets_no_request(over_tls, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    error = ask(model_at(over_tls)).error
    assert error.code == "provider_unreachable"
    assert "CERTIFICATE_VERIFY_FAILED" in error.detail
    assert over_tls.requests == []


@pytest.mark.parametrize("name", ["http_proxy", "all_proxy"])
def test_a_request_goes_through_the_environments_proxy(fake_provider, monkeypatch, name):
    monkeypatch.setenv(name, f"ana:secret@127.0.0.1:{fake_provider.port}")
    monkeypatch.setenv("no_proxy", "other.test")
    fake_provider.queue("Relayed.")
    model = RemoteModel(Endpoint("openai_compatible", "m", "http://model.test/v1", "key"))
    assert ask(model).text == "Relayed."
    [request] = fake_provider.requests
    assert request.headers["host"] == "model.test"
    assert request.headers["proxy-authorization"] == "Basic YW5hOnNlY3JldA=="


def test_no_proxy_names_the_hosts_that_are_reached_directly(fake_provider, monkeypatch):
    with FakeProvider() as proxy:
        monkeypatch.setenv("http_proxy", proxy.origin)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        fake_provider.queue("Direct.")
        assert ask(model_at(fake_provider)).text == "Direct."
    assert proxy.requests == []
