import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from tests.mcp_tools.oauth.conftest import CALLBACK, App, query_of
from tests.support.certificates import self_signed

HOST = "publisher.test"


@pytest.mark.parametrize(
    "uri",
    [
        "https://unlisted.example/callback",
        "http://assistant.example/callback",
        "https://assistant.example.unlisted.example/",
        "https://assistant.example@unlisted.example/",
        "https://unlisted.example\\@assistant.example/",
        "https://assistant.example/callback#fragment",
        "https://assistant.example/callback\n",
        "javascript://assistant.example/%0aalert(1)",
    ],
)
def test_only_a_listed_host_can_be_registered(app, uri):
    refusal = app.register(redirect_uris=[uri]).json()
    assert refusal["error"] == "invalid_redirect_uri"
    assert "MCP_TOOLS_OAUTH_HOSTS" in refusal["error_description"]
    assert app.register(redirect_uris=[uri, CALLBACK]).json()["redirect_uris"] == [CALLBACK]


def test_a_registration_is_public_and_stores_nothing(app, django_assert_num_queries):
    asked = {"token_endpoint_auth_method": "client_secret_post", "client_name": " A\u202e\n B "}
    with django_assert_num_queries(0):
        given = app.register(redirect_uris=[CALLBACK], **asked).json()
    assert (given["token_endpoint_auth_method"], given["client_name"]) == ("none", "A B")
    assert app.register(redirect_uris="none").json()["error"] == "invalid_client_metadata"


@pytest.mark.parametrize(
    "changes",
    [
        {"redirect_uri": f"{CALLBACK}/other"},
        {"redirect_uri": "https://assistant.example:8443/callback"},
        {"client_id": "unknown"},
        {"client_id": None},
    ],
)
def test_a_doubtful_client_gets_a_page_and_no_redirect(app, changes):
    page = app.open(**changes)
    assert page.status_code == 400 and "cannot be connected" in page.text


def test_a_program_on_the_users_computer_may_listen_on_any_port(app):
    app.client_id = app.register(redirect_uris=["http://127.0.0.1/done"]).json()["client_id"]
    asked = "http://127.0.0.1:50123/done"
    assert "A program on this computer" in app.open(redirect_uri=asked).text
    assert app.allow(redirect_uri=asked)["Location"].startswith(f"{asked}?code=")
    assert app.open(redirect_uri="http://127.0.0.1:50123/other").status_code == 400


@pytest.fixture
def publisher(tmp_path, monkeypatch, settings):
    """Serves a client's metadata document over TLS on loopback, where every name leads."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.requests.append(self.path)
            self.send_response(served.status)
            self.send_header("Location", "/moved")
            self.end_headers()
            self.wfile.write(json.dumps(served.document).encode())

    context = self_signed(tmp_path / "own.pem", HOST)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "own.pem"))
    settings.COPILOT_ADDRESS_RESOLVER = "tests.support.fake_providers.fixtures.to_loopback"
    settings.COPILOT_ALLOWED_PRIVATE_HOSTS = [HOST]
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        url = f"https://{HOST}:{server.server_port}/client.json"
        document = {"client_id": url, "client_name": "Published", "redirect_uris": [CALLBACK]}
        served = SimpleNamespace(url=url, document=document, status=200, requests=[])
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield served
        server.shutdown()


def test_a_client_is_known_by_its_metadata_document(ana, publisher):
    # ChatGPT prefers this method, and falls back on the one that the server supports.
    publisher.document["token_endpoint_auth_method"] = "private_key_jwt"
    app = App(ana, publisher.url)
    assert f"The name is published by {HOST}." in app.open().text
    code = query_of(app.allow())["code"]
    publisher.requests.clear()
    assert app.works(app.refresh(app.exchange(code)))
    assert publisher.requests == []


@pytest.mark.parametrize(
    ("status", "changes", "cause"),
    [
        (302, {}, "HTTP 302"),
        (200, {"client_id": "https://other.example/client.json"}, "not its own address"),
        (200, {"redirect_uris": []}, "redirect_uris"),
        (200, {"redirect_uris": ["https://assistant.example/other"]}, "not registered"),
        (200, {"padding": "x" * 70_000}, "could not be read"),
    ],
)
def test_a_bad_document_is_refused_with_its_cause(ana, publisher, status, changes, cause):
    publisher.status = status
    publisher.document |= changes
    page = App(ana, publisher.url).open()
    assert page.status_code == 400 and cause in page.text
    assert publisher.requests == ["/client.json"]


def test_no_document_is_fetched_from_a_private_address(ana, publisher, settings):
    settings.COPILOT_ALLOWED_PRIVATE_HOSTS = []
    assert "is not a public address" in App(ana, publisher.url).open().text
    assert publisher.requests == []


def test_no_document_is_fetched_for_someone_who_is_not_let_in(cleo, publisher):
    app = App(cleo, publisher.url)
    assert app.open().status_code == 403
    app.browser.logout()
    assert "login" in app.open()["Location"]
    assert publisher.requests == []
