import re

import pytest
from django.contrib.auth.models import Permission
from django.db import connection
from django.utils.html import strip_tags

import mcp_tools
from copilot.preferences.models import Preferences, ProviderFailure
from copilot.preferences.selection import is_configured, plan_for
from tests.copilot.providers.asking import CHAT, CONFIG, chat, ledger
from tests.support.fake_providers import Call, HttpError

pytestmark = pytest.mark.django_db(transaction=True)
PAGE = "/admin/copilot/preferences/"


class EveryoneIsInTheEast(mcp_tools.Adapter):
    def get_tenant(self, request):
        return "east"


@pytest.fixture
def fake(fake_vendors):
    fake_vendors.answer = "Hi."
    return fake_vendors


@pytest.fixture
def admin(client, root):
    client.force_login(root)
    return client


def save(client, tenant="", **fields):
    row = Preferences.objects.filter(tenant=tenant).first()
    response = client.post(
        f"{PAGE}{row.pk}/change/" if row else f"{PAGE}add/", fields | {"tenant": tenant}
    )
    assert response.status_code == 302, response.context["adminform"].form.errors


def sent(fake, client):
    chat(client)
    request = fake.requests[-1]
    return request.key, request.body["model"], request.body["max_tokens"]


def text_of(response):
    return re.sub(r"\s+", " ", strip_tags(response.content.decode().replace("<td>", " ")))


def allow(user, *verbs):
    names = [f"{verb}_preferences" for verb in verbs]
    user.user_permissions.set(Permission.objects.filter(codename__in=names))


def test_with_no_provider_the_chat_and_the_admin_say_what_to_do(fake, api, ana, admin):
    response = api(ana).post(CHAT, {"message": "Hi"})
    assert (response.status_code, is_configured()) == (503, False)
    assert "ANTHROPIC_API_KEY" in response.json()["message"]
    assert "ANTHROPIC_API_KEY" in text_of(admin.get(PAGE))
    save(admin, google_key="one-key")
    assert is_configured()
    assert sent(fake, api(ana)) == ("one-key", "gemini-3.8-flash", 8192)


def test_each_layer_wins_over_the_one_below(fake, api, ana, admin, settings, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "from-environment")
    monkeypatch.setenv("COPILOT_MODEL", "env-model")
    assert sent(fake, api(ana)) == ("from-environment", "env-model", 8192)
    settings.COPILOT_MODEL, settings.COPILOT_MAX_TOKENS = "set-model", 1000
    assert sent(fake, api(ana)) == ("from-environment", "set-model", 1000)
    save(admin, anthropic_model="site-model", max_steps=3)
    assert sent(fake, api(ana)) == ("from-environment", "site-model", 1000)
    assert plan_for(mcp_tools.Caller(ana)).max_steps == 3
    page = text_of(admin.get(PAGE))
    assert "Model site-model The site&#x27;s preferences" in page
    assert "1000 The Django setting COPILOT_MAX_TOKENS" in page
    assert "Set The environment variable ANTHROPIC_API_KEY" in page

    save(admin, "east", anthropic_key="easts-key", max_tokens=500)
    assert sent(fake, api(ana, tenant="east")) == ("easts-key", "site-model", 500)
    assert sent(fake, api(ana, tenant="west")) == ("from-environment", "site-model", 1000)


def test_the_settings_key_and_model_do_not_follow_a_change_of_provider(
    fake, api, ana, admin, settings
):
    settings.COPILOT_PROVIDER, settings.COPILOT_API_KEY = "anthropic", "for-anthropic"
    settings.COPILOT_MODEL = "claude"
    save(admin, provider="google")
    assert "GOOGLE_API_KEY" in api(ana).post(CHAT, {"message": "Hi"}).json()["message"]


def test_no_key_follows_a_change_of_address(fake_provider, api, ana, admin):
    fake_provider.answer = "Hi."
    first, second = f"{fake_provider.origin}/first", f"{fake_provider.origin}/second"
    save(admin, base_url=first)
    assert sent(fake_provider, api(ana))[0] == "none"
    save(admin, base_url=first, openai_compatible_key="for-first", google_key="googles")
    save(admin, base_url=first)
    assert sent(fake_provider, api(ana))[0] == "for-first"
    save(admin, base_url=second, remove_keys=["openai_compatible"])
    assert sent(fake_provider, api(ana))[0] == "none"
    assert Preferences.objects.get().get_keys() == {"google": "googles"}
    save(admin, remove_keys=["google"])
    assert Preferences.objects.get().sealed_keys == ""


def test_the_connection_can_be_try_out(fake, admin, monkeypatch):
    monkeypatch.setitem(connection.settings_dict, "ATOMIC_REQUESTS", True)
    save(admin, "east", anthropic_key="easts-key")
    fake.queue(Call("count_orders"), "Seven.", HttpError(401))
    for tenant, expected in [
        ("east", "answered, and can use tools"),
        ("east", "did not accept the API key. (HTTP 401)"),
        ("", "No model is connected"),
    ]:
        response = admin.post(f"{PAGE}test/", {"tenant": tenant}, follow=True)
        assert expected in str([*response.context["messages"]][-1])
    assert ledger("tenant", "context") == [("east", "verify")] * 3


def try_out(client, **form):
    response = client.post(f"{PAGE}test/", form, headers={"Accept": "application/json"})
    return response.json()["messages"]


def test_the_test_uses_what_is_in_the_form_and_saves_nothing(fake, admin):
    first, second = f"{fake.origin}/first", f"{fake.origin}/second"
    save(admin, anthropic_key="saved-key", base_url=first, openai_compatible_key="for-first")
    removal = {"remove_keys": ["openai_compatible"]}
    before = list(Preferences.objects.values())
    for form, key, model in [
        ({"anthropic_key": "typed-key", "anthropic_model": "typed"}, "typed-key", "typed"),
        ({"anthropic_model": "other"}, "saved-key", "other"),
        ({"tenant": "east", "anthropic_model": "easts", "base_url": ""}, "saved-key", "easts"),
        ({"provider": "openai_compatible", "base_url": first}, "for-first", "small"),
        ({"provider": "openai_compatible", "base_url": second, **removal}, "none", "small"),
    ]:
        ((level, _text),) = try_out(
            admin, openai_compatible_model="small", **{"base_url": first, **form}
        )
        request = fake.requests[-1]
        assert (level, request.key, request.body["model"]) == ("warning", key, model)
    ((level, text),) = try_out(admin, anthropic_model="with space", base_url=first)
    assert (level, text.partition(":")[0], len(fake.requests)) == ("error", "Anthropic model", 5)
    assert list(Preferences.objects.values()) == before


def test_the_operator_reads_why_a_provider_refused_and_nobody_else_does(
    fake, admin, api, ana, root, settings, caplog
):
    settings.ANTHROPIC_API_KEY = "site-key-0123456789"
    said = "<b>Workspace 7</b> is closed to site-key-0123…"
    fake.answer = HttpError(403, said, headers={"request-id": "req_42"})
    assert b"Workspace" not in api(ana).post(CHAT, {"message": "Hi"}).getvalue()
    assert "&lt;b&gt;Workspace 7&lt;/b&gt; is closed to ***… req_42" in text_of(admin.get(PAGE))
    report = "<b>Workspace 7</b> is closed to ***… [req_42]"
    assert "req_42" in caplog.text and "Workspace" not in caplog.text
    assert try_out(admin)[0][1].endswith(f"(HTTP 403) {report}")

    settings.MCP_TOOLS_ADAPTER = f"{__name__}.EveryoneIsInTheEast"
    allow(ana, "add", "change", "view")
    admin.force_login(ana)
    assert "Workspace" not in text_of(admin.get(PAGE)) + try_out(admin)[0][1]
    assert "Workspace" in try_out(admin, anthropic_key="easts-own")[0][1]


def test_only_the_latest_failures_are_kept(fake, admin, monkeypatch):
    monkeypatch.setattr(ProviderFailure, "KEPT", 2)
    fake.queue(*(HttpError(400, word) for word in ("first", "second", "third")))
    for _ in range(3):
        try_out(admin, anthropic_key="some-key")
    assert {row.detail for row in ProviderFailure.objects.all()} == {"second", "third"}


def test_the_operators_headers_go_only_with_the_sites_key_and_the_settings_address(
    fake, admin, api, ana, bruno, settings
):
    def headers_sent(client):
        chat(client)
        return fake.requests[-1].headers

    settings.ANTHROPIC_API_KEY, settings.COPILOT_ALLOW_OWN_SERVERS = "site-key", True
    settings.COPILOT_PROVIDER_HEADERS = (
        "anthropic=Anthropic-Workspace-Id: w-1, anthropic=anthropic-beta: a,"
        "anthropic=anthropic-beta:b,openai_compatible=anthropic-workspace-id: w-2"
    )
    headers = headers_sent(api(ana))
    assert (headers["anthropic-workspace-id"], headers["anthropic-beta"]) == ("w-1", "a,b")

    own = {"baseUrl": f"http://own.test:{fake.port}", "consent": True}
    for choice in ({"apiKey": "brunos"}, own):
        assert api(bruno).put(CONFIG, {"provider": "anthropic", **choice}).status_code == 200
        assert "anthropic-workspace-id" not in headers_sent(api(bruno))
    save(admin, "east", anthropic_key="easts-key")
    assert "anthropic-workspace-id" not in headers_sent(api(ana, tenant="east"))
    save(admin, provider="openai_compatible", base_url=fake.url, openai_compatible_model="m")
    assert "anthropic-workspace-id" not in headers_sent(api(ana))


def test_viewing_gives_no_right_to_test(fake, admin, ana, bruno):
    save(admin, anthropic_key="site-key")
    allow(ana, "view")
    admin.force_login(ana)
    assert "Key for Anthropic Set" in text_of(
        admin.get(f"{PAGE}{Preferences.objects.get().pk}/change/")
    )
    assert admin.post(f"{PAGE}test/").status_code == 403
    admin.force_login(bruno)
    assert admin.get(PAGE).status_code == 403


def test_a_tenants_staff_reach_only_their_own_preferences(fake, admin, ana, settings):
    settings.MCP_TOOLS_ADAPTER = f"{__name__}.EveryoneIsInTheEast"
    save(admin, anthropic_key="site-key")
    site = Preferences.objects.get()
    allow(ana, "add", "change", "view")
    admin.force_login(ana)
    admin.post(f"{PAGE}{site.pk}/change/", {"max_steps": 1})
    refused = admin.post(f"{PAGE}add/", {"base_url": fake.url, "provider": "local"})
    assert set(refused.context["adminform"].form.errors) == {"base_url", "provider"}
    admin.post(f"{PAGE}add/", {"tenant": "west", "max_steps": 2})
    assert dict(Preferences.objects.values_list("tenant", "max_steps")) == {"": None, "east": 2}
    assert admin.get(f"{PAGE}add/").status_code == 403
