"""How requests reach a provider: over TLS, and through the environment's proxy."""

import gzip
import socketserver
import threading
from contextlib import aclosing, contextmanager

import httpx2
import pytest

from copilot.agent.messages import UserMessage
from copilot.agent.model import ModelError, ModelRequest
from copilot.providers.endpoint import Endpoint
from copilot.providers.wire import clients
from copilot.providers.wire.remote import RemoteModel
from copilot.providers.wire.transport import AiohttpTransport
from mcp_tools.runtime import wait_for
from tests.copilot.providers.asking import ask, model_at
from tests.support.certificates import self_signed
from tests.support.fake_providers import Drop, FakeProvider, Gate, Pause

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n"
TEXT = b'data: {"choices": [{"delta": {"content": "Hi"}}]}\n\n'
END = b'data: {"choices": [{"delta": {}, "finish_reason": "stop"}]}\n\n'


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


@contextmanager
def answering(*pieces):
    """A server that says just these bytes. It waits at an `Event`, and gives its address."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            head = b"".join(iter(self.rfile.readline, b"\r\n")).lower()
            self.rfile.read(int((head.partition(b"content-length:")[2] or b"0").split()[0]))
            for piece in pieces:
                self.wfile.write(piece) if isinstance(piece, bytes) else piece.wait(60)

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}"


def model_on(address):
    return RemoteModel(Endpoint("openai_compatible", "m", f"http://{address}/v1"))


def stream_of(model):
    return aclosing(model.stream(ModelRequest("", (UserMessage("Hello"),), max_tokens=5)))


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


@pytest.mark.parametrize(
    ("listed", "url", "is_direct"),
    [
        ("a.test, *.corp.test", "http://model.corp.test", True),
        ("*.corp.test", "http://notcorp.test", False),
        ("localhost,::1", "http://[::1]:8000", True),
        ("model.test:8000", "http://model.test:8000", True),
        ("model.test:8000", "http://model.test:9000", False),
    ],
)
def test_no_proxy_may_be_written_in_its_usual_ways(monkeypatch, listed, url, is_direct):
    monkeypatch.setenv("http_proxy", "proxy.test")
    monkeypatch.setenv("no_proxy", listed)
    assert (AiohttpTransport()._proxy_for(httpx2.URL(url)) is None) == is_direct


@pytest.mark.parametrize(
    ("start", "reply", "cause"),
    [
        ("http://ana:hunter22", b"HTTP/1.1 407 Sign in\r\n\r\n", "The proxy answered 407 Sign in"),
        ("http://ana:hunter22", b"Nonsense\r\n\r\n", "Bad status line"),
        ("http://ana:x/hunter22", b"", "is malformed"),
        ("socks5://ana:hunter22", b"", "not an HTTP proxy"),
    ],
)
def test_a_proxys_failure_is_named_without_its_password(over_tls, monkeypatch, start, reply, cause):
    with answering(reply) as address:
        monkeypatch.setenv("https_proxy", f"{start}@{address}")
        monkeypatch.setenv("no_proxy", "other.test")
        error = ask(model_at(over_tls)).error
    assert "hunter22" not in error.detail
    assert (error.code, cause in error.detail) == ("provider_unreachable", True)


def test_a_silent_proxy_is_held_to_the_limit_for_connecting(over_tls, monkeypatch, settings):
    settings.COPILOT_CONNECT_TIMEOUT_MS = 50
    with answering(has_failed := threading.Event()) as address:
        monkeypatch.setenv("https_proxy", address)
        monkeypatch.setenv("no_proxy", "other.test")
        error = ask(model_at(over_tls)).error
        has_failed.set()
    assert "Connection timeout" in error.detail


@pytest.mark.parametrize(("encoding", "encode"), [(b"gzip", gzip.compress), (b"identity", bytes)])
def test_a_long_reply_that_ends_with_its_connection_arrives_whole(encoding, encode):
    head = HEAD + b"Content-Encoding: %s\r\n\r\n" % encoding
    with answering(head, encode(TEXT * 20_000 + END)) as address:
        assert ask(model_on(address)).message.text == "Hi" * 20_000


def test_a_reply_whose_framing_breaks_ends_at_once():
    start = HEAD + b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n" % (len(TEXT), TEXT)
    has_begun = threading.Event()

    async def listen(model):
        async with stream_of(model) as events:
            async for _event in events:
                has_begun.set()

    with (
        answering(start, has_begun, b"HTTP/1.1 502 Bad Gateway\r\n\r\n") as address,
        pytest.raises(ModelError) as raised,
    ):
        wait_for(listen(model_on(address)))
    assert raised.value.code == "provider_interrupted"


def test_a_reader_that_leaves_hangs_up_and_the_next_request_is_answered(over_tls):
    async def leave():
        async with stream_of(model_at(over_tls)) as events:
            await anext(events)

    over_tls.queue(["One", Gate()], "Again.")
    wait_for(leave())
    over_tls.wait_for_hang_up()
    assert ask(model_at(over_tls)).text == "Again."
