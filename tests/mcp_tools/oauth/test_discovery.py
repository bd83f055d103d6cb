import re
import sys

import pytest
from authlib.oauth2.rfc8414 import AuthorizationServerMetadata
from django.test.utils import override_script_prefix
from mcp.shared.auth import ProtectedResourceMetadata

import mcp_tools
from mcp_tools.oauth.checks import check_oauth
from tests.mcp_tools.oauth.conftest import PATH, RESOURCE, Https

SERVER_METADATA = "/.well-known/oauth-authorization-server"


def test_a_401_leads_to_the_resource_and_to_its_authorization_server():
    http = Https()
    challenge = http.post(PATH)["WWW-Authenticate"]
    address = re.fullmatch(r'Bearer resource_metadata="(.+)", scope="read write"', challenge)[1]
    resource = ProtectedResourceMetadata(**http.get(address).json())
    assert list(map(str, [resource.resource, *resource.authorization_servers])) == [RESOURCE] * 2
    assert http.get(f"/.well-known/oauth-protected-resource{PATH}").json()["resource"] == RESOURCE

    server = http.get(SERVER_METADATA + PATH).json()
    AuthorizationServerMetadata(server).validate()
    assert server["issuer"] == RESOURCE
    assert http.get(f"{PATH}/.well-known/openid-configuration").json() == server
    assert http.get(f"{SERVER_METADATA}/elsewhere/mcp").status_code == 404


@override_script_prefix("/crm/")
def test_the_addresses_keep_the_sites_script_name():
    http, expected = Https(SCRIPT_NAME="/crm"), f"https://testserver/crm{PATH}"
    assert expected in http.post(PATH)["WWW-Authenticate"]
    assert http.get(f"{SERVER_METADATA}/crm{PATH}").json()["issuer"] == expected


def test_without_the_setting_there_is_no_oauth_and_its_tokens_are_dead(app, settings):
    tokens = app.connect()
    settings.MCP_TOOLS_OAUTH_HOSTS = []
    assert app.rpc(tokens)["WWW-Authenticate"] == "Bearer"
    answers = [app.open(), app.register(), app.post("token"), app.http.get(SERVER_METADATA + PATH)]
    assert {answer.status_code for answer in answers} == {404}


def test_issued_tokens_work_as_before(app, ana):
    assert app.works({"access_token": mcp_tools.issue_token(ana)})


def test_the_extra_is_needed_only_with_the_setting(settings, monkeypatch):
    assert check_oauth() == []
    monkeypatch.setitem(sys.modules, "authlib", None)
    assert [message.id for message in check_oauth()] == ["mcp_tools.E030"]
    settings.MCP_TOOLS_OAUTH_HOSTS = []
    assert check_oauth() == []


@pytest.mark.parametrize("entry", ["https://claude.ai", "*.example.com", "127.0.0.1"])
def test_a_host_that_can_match_nothing_fails_a_check(settings, entry):
    settings.MCP_TOOLS_OAUTH_HOSTS = [entry]
    assert [message.id for message in check_oauth()] == ["mcp_tools.E031"]
