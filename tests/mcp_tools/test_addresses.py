"""Names are resolved from a table here, and requests go only to the test's own server."""

import httpx2
import pytest

from mcp_tools.addresses import AddressRefused, check_url, public_client
from mcp_tools.runtime import wait_for
from tests.support.certificates import self_signed
from tests.support.fake_providers import FakeProvider, HttpError, json_reply

PUBLIC = "93.184.216.34"
answers = []


def from_the_table(host):
    return answers.pop(0)


@pytest.fixture(autouse=True)
def _resolver(fake_vendors, settings):
    answers.clear()
    settings.COPILOT_ADDRESS_RESOLVER = f"{__name__}.from_the_table"


def get(url, **options):
    async def fetch():
        async with public_client(**options) as client:
            return await client.get(url)

    return wait_for(fetch())


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "192.168.1.1", "169.254.1.1", "100.64.0.1", "224.0.0.1"),
        *("::1", "fd00::1", "fe80::1", "fec0::1", "::ffff:10.1.2.3", "64:ff9b::a01:203"),
        "2002:a01:203::",
    ],
)
def test_one_private_address_spoils_a_name(address):
    answers.extend([[PUBLIC], [PUBLIC, address]])
    assert check_url("https://api.test/v1") == [PUBLIC]
    with pytest.raises(AddressRefused, match="COPILOT_ALLOWED_PRIVATE_HOSTS"):
        check_url("https://api.test/v1")


@pytest.mark.parametrize(
    "url",
    [
        "",
        "api.test",
        "ftp://api.test",
        "https://",
        "https://a:b@api.test",
        "https://api.test:99999",
    ],
)
def test_a_malformed_url_is_refused_before_any_look_up(url):
    with pytest.raises(AddressRefused):
        check_url(url)


def test_the_operator_may_allow_one_port_of_a_host(settings):
    settings.COPILOT_ALLOWED_PRIVATE_HOSTS = ["127.0.0.1:11434"]
    assert check_url("http://127.0.0.1:11434/v1") == ["127.0.0.1"]
    with pytest.raises(AddressRefused):
        check_url("http://127.0.0.1:11435/v1")


def test_the_connection_goes_to_the_address_that_was_checked(fake_vendors):
    answers.append(["127.0.0.1"])  # a second look-up would find the table empty
    fake_vendors.queue(json_reply({"ok": True}))
    assert get(f"http://own.test:{fake_vendors.port}/x").json() == {"ok": True}
    assert fake_vendors.requests[0].headers["host"] == f"own.test:{fake_vendors.port}"


def test_a_redirect_to_a_private_address_is_refused(fake_vendors):
    answers.append(["127.0.0.1"])
    fake_vendors.queue(HttpError(302, headers={"Location": f"{fake_vendors.origin}/private"}))
    with pytest.raises(AddressRefused):
        get(f"http://own.test:{fake_vendors.port}/x", follow_redirects=True)
    assert [request.path for request in fake_vendors.requests] == ["/x"]


def test_a_response_has_a_size_limit(fake_vendors):
    answers.append(["127.0.0.1"])
    fake_vendors.queue(json_reply(["x" * 2000]))
    with pytest.raises(httpx2.ReadError, match="larger than 1000"):
        get(f"http://own.test:{fake_vendors.port}/x", max_response_bytes=1000)


@pytest.fixture
def tls_server(tmp_path):
    """It has a certificate for own.test, signed by itself."""
    path, greeted = tmp_path / "own.pem", []
    context = self_signed(path, "own.test")
    context.sni_callback = lambda connection, host, context: greeted.append(host)
    with FakeProvider(tls=context) as server:
        server.answer, server.certificate, server.greeted = json_reply({"ok": True}), path, greeted
        yield server


def test_a_certificate_is_checked_against_each_name_and_not_the_address(
    tls_server, settings, monkeypatch
):
    monkeypatch.setenv("SSL_CERT_FILE", str(tls_server.certificate))
    settings.COPILOT_ALLOWED_PRIVATE_HOSTS = ["own.test", "other.test"]
    answers.extend([["127.0.0.1"]] * 2)

    async def fetch_both():
        async with public_client() as client:  # one client, which could reuse its connection
            assert (await client.get(f"https://own.test:{tls_server.port}/")).json() == {"ok": True}
            await client.get(f"https://other.test:{tls_server.port}/")

    with pytest.raises(httpx2.ConnectError, match="Hostname mismatch"):
        wait_for(fetch_both())
    assert (tls_server.greeted, len(tls_server.requests)) == (["own.test", "other.test"], 1)


def test_a_certificate_that_nobody_vouches_for_is_refused(tls_server):
    answers.append(["127.0.0.1"])
    with pytest.raises(httpx2.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
        get(f"https://own.test:{tls_server.port}/")
    assert tls_server.requests == []
