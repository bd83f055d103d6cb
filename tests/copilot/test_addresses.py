"""Names are resolved from a table here, and requests go only to the test's own server."""

import httpx2
import pytest

from copilot.addresses import AddressRefused, check_url, public_client
from mcp_tools.runtime import wait_for
from tests.support.fake_providers import HttpError, json_reply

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
