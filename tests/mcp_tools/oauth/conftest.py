import base64
import hashlib
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from django.test import Client

import mcp_tools

PATH = "/copilot/mcp"
RESOURCE = f"https://testserver{PATH}"
CALLBACK = "https://assistant.example/callback"
VERIFIER = "v" * 43
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode()[:-1]


class TenantInCookie(mcp_tools.Adapter):
    def get_tenant(self, request):
        return request.COOKIES.get("tenant", "")


class Https(Client):
    def generic(self, *arguments, **options):
        return super().generic(*arguments, **options | {"secure": True})


def query_of(response):
    return dict(parse_qsl(urlsplit(response["Location"]).query))


class App:
    """An MCP client, and the browser of its user."""

    def __init__(self, user, client_id=None):
        self.http, self.browser = Https(enforce_csrf_checks=True), Https()
        self.browser.force_login(user)
        self.client_id = client_id or self.register(redirect_uris=[CALLBACK]).json()["client_id"]

    def register(self, **metadata):
        metadata = {"client_name": "Assistant", **metadata}
        return self.http.post(f"{PATH}/oauth/register", metadata, "application/json")

    def address(self, **changes):
        query = {
            "response_type": "code",
            "client_id": self.client_id,
            "redirect_uri": CALLBACK,
            "state": "s1",
            "code_challenge": CHALLENGE,
            "code_challenge_method": "S256",
            "resource": RESOURCE,
            **changes,
        }
        return f"{PATH}/oauth/authorize?{urlencode({k: v for k, v in query.items() if v})}"

    def open(self, **changes):
        return self.browser.get(self.address(**changes))

    def allow(self, write=True, **changes):
        form = {"decision": "allow", "account": self.open(**changes).context["account"]}
        return self.browser.post(self.address(**changes), form | ({"write": 1} if write else {}))

    def post(self, route, **form):
        body = urlencode({"client_id": self.client_id, **form})
        return self.http.post(f"{PATH}/oauth/{route}", body, "application/x-www-form-urlencoded")

    def exchange(self, code, **changes):
        form = {"code": code, "code_verifier": VERIFIER, "redirect_uri": CALLBACK} | changes
        return self.post("token", grant_type="authorization_code", **form).json()

    def connect(self, **options):
        return self.exchange(query_of(self.allow(**options))["code"])

    def refresh(self, tokens, **changes):
        form = {"refresh_token": tokens["refresh_token"], **changes}
        return self.post("token", grant_type="refresh_token", **form).json()

    def rpc(self, tokens, method="ping", path=PATH, host="testserver", **params):
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        headers = {"Authorization": f"Bearer {tokens['access_token']}", "Host": host}
        return self.http.post(path, body, "application/json", headers=headers)

    def works(self, tokens):
        return {200: True, 401: False}[self.rpc(tokens).status_code]


@pytest.fixture(autouse=True)
def _oauth(settings):
    settings.ROOT_URLCONF = "tests.mcp_tools.oauth.urls"
    settings.MCP_TOOLS_OAUTH_HOSTS = ["assistant.example", "localhost"]
    settings.MCP_TOOLS_ADAPTER = f"{__name__}.TenantInCookie"


@pytest.fixture
def app(ana):
    return App(ana)
