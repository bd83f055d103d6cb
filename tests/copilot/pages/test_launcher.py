import html
import json
import re

import pytest
from django.contrib.auth.models import AnonymousUser
from django.template import RequestContext, Template
from django.test import Client

import mcp_tools
from mcp_tools.auth.tokens import find_token


class Closed(mcp_tools.Adapter):
    def can_use(self, caller):
        return False


class East(mcp_tools.Adapter):
    def get_tenant(self, request):
        return "east"


@pytest.fixture
def render(rf):
    def render(user, tag="copilot_launcher", **context):
        request = rf.get("/")
        request.user = user
        return Template(f"{{% load copilot %}}{{% {tag} %}}").render(
            RequestContext(request, context)
        )

    return render


def options_in(page):
    return json.loads(html.unescape(re.search(r'data-options="(.*?)"', page)[1]))


def test_nobody_who_cannot_use_the_chat_gets_a_button(render, ana, settings):
    assert "launcher.js" in render(ana)
    assert render(AnonymousUser()) == ""
    settings.MCP_TOOLS_ADAPTER = f"{__name__}.Closed"
    assert render(ana) == ""


def test_there_is_no_button_when_the_copilot_is_off(client, root, settings):
    client.force_login(root)
    assert "launcher.js" in client.get("/admin/").text
    settings.COPILOT_ENABLED = False
    assert "launcher.js" not in client.get("/admin/").text


def test_an_admin_page_names_its_record_and_a_popup_has_no_button(client, root):
    client.force_login(root)
    url = f"/admin/auth/user/{root.pk}/change/"
    assert options_in(client.get(url).text)["record"] == {"model": "auth.user", "id": str(root.pk)}
    assert "launcher.js" not in client.get(url, {"_popup": 1}).text


def test_the_tag_takes_a_record_a_front_end_and_the_hosts_nonce(render, ana, shop, settings):
    settings.COPILOT_EMBED_FRONTEND_URL = "https://chat.example.com/?v=2"
    page = render(ana, "copilot_launcher record=customer", customer=shop.acme, csp_nonce="abc")
    assert options_in(page)["record"] == {"model": "shop.customer", "id": str(shop.acme.pk)}
    assert options_in(page)["pageUrl"] == "https://chat.example.com/?v=2&language=en"
    assert 'nonce="abc"' in page


def test_two_users_of_one_tab_remember_under_different_keys(render, ana, bruno):
    assert options_in(render(ana))["login"] != options_in(render(bruno))["login"]


def test_a_session_needs_a_login_and_a_csrf_token(client, ana):
    assert client.post("/embed/session").json()["error"] == "signed_out"
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(ana)
    assert strict.post("/embed/session").status_code == 403
    assert strict.get("/embed/session").status_code == 405


def test_a_session_is_refused_where_the_adapter_refuses(client, ana, settings):
    settings.MCP_TOOLS_ADAPTER = f"{__name__}.Closed"
    client.force_login(ana)
    assert client.post("/embed/session").json()["error"] == "not_permitted"


def test_a_page_gets_no_token_for_another_tenant_than_its_own(client, render, ana, settings):
    client.force_login(ana)
    page = {"login": options_in(render(ana))["login"]}
    assert "token" in client.post("/embed/session", page).json()
    settings.MCP_TOOLS_ADAPTER = f"{__name__}.East"
    response = client.post("/embed/session", page)
    assert (response.status_code, response.json()["error"]) == (409, "switched")


def test_a_renewed_token_keeps_its_identity_and_tenant(client, ana, settings):
    settings.MCP_TOOLS_ADAPTER = f"{__name__}.East"
    client.force_login(ana)
    first = client.post("/embed/session").json()
    token = find_token(first["token"])
    second = client.post("/embed/session").json()
    assert first["token"].startswith("mcp_embed_")
    assert (find_token(second["token"]), token.tenant) == (token, "east")
    assert second["expiresAt"] > first["expiresAt"]
