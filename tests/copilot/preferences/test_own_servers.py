import json

import pytest
from django.test import Client
from django.urls import reverse

from copilot.preferences.models import ProviderConfig
from mcp_tools.audit.models import AuditEntry
from mcp_tools.auth.models import Token
from tests.copilot.providers.asking import CONFIG, chat, codes, ledger, refusal
from tests.support.fake_providers import Tokens
from usage.models import QuotaRule

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def fake(fake_vendors, settings):
    settings.ANTHROPIC_API_KEY = "site-key"
    fake_vendors.answer = "Hi."
    return fake_vendors


@pytest.fixture
def own(fake):
    url = f"http://own.test:{fake.port}/v1"
    return {"provider": "openai_compatible", "model": "m", "baseUrl": url, "consent": True}


@pytest.fixture
def allowed(settings):
    settings.COPILOT_ALLOW_OWN_SERVERS = True


@pytest.fixture
def launcher(ana):
    """`launcher(choice, user)` saves with Ana's launcher's token, and that user's sign-in."""
    page = Client()
    page.force_login(ana)
    token = page.post(reverse("copilot:session")).json()["token"]

    def put(choice, signed_in=None):
        client = Client(headers={"Authorization": f"Bearer {token}"})
        if signed_in:
            client.force_login(signed_in)
        return client.put(CONFIG, choice, "application/json").json().get("error")

    return put


def test_own_servers_are_off_by_default(api, ana, own):
    refused = api(ana).put(CONFIG, own)
    assert refused.status_code == 403
    assert "COPILOT_ALLOW_OWN_SERVERS" in refused.json()["message"]
    assert not any(one["acceptsBaseUrl"] for one in api(ana).get(CONFIG).json()["providers"])


def test_the_launchers_token_names_a_server_only_with_its_users_sign_in(
    allowed, launcher, ana, bruno, own
):
    assert launcher(own) == launcher(own, bruno) == "sign_in_required"
    assert not ProviderConfig.objects.exists()
    assert launcher(own, ana) is None
    outcomes = AuditEntry.objects.order_by("pk").values_list("outcome", flat=True)
    assert list(outcomes) == ["refused", "refused", "ok"]


def test_the_launchers_token_can_leave_a_server_but_not_go_back_to_it(allowed, launcher, ana, own):
    there = {"provider": "openai_compatible"}
    launcher(own | {"apiKey": "anas-key"}, ana)
    assert launcher(there | {"model": "another"}) is None
    assert launcher(there | {"apiKey": "another"}) == "sign_in_required"
    assert launcher({"provider": ""}) is None
    assert launcher(there) == launcher(there | {"apiKey": None}) == "sign_in_required"
    assert launcher(there | {"consent": False}) is None
    assert launcher(there | {"consent": True}) == "sign_in_required"


@pytest.mark.parametrize("is_signed_in", [False, True])
def test_a_key_outlives_the_launchers_token_only_if_it_came_with_a_sign_in(
    fake, launcher, api, ana, is_signed_in
):
    assert launcher({"provider": "anthropic", "apiKey": "given"}, is_signed_in and ana) is None
    chat(api(ana))
    Token.objects.revoke()
    chat(api(ana))
    assert [r.key for r in fake.requests] == ["given", "given" if is_signed_in else "site-key"]


def test_servers_keys_and_consent_are_audited_without_the_key(allowed, api, ana, own):
    client = api(ana)
    for choice in (own | {"apiKey": "anas-key"}, own, own | {"consent": False}, {"provider": ""}):
        assert client.put(CONFIG, choice).status_code == 200
    client.delete(f"{CONFIG}?provider=openai_compatible")
    entries = list(AuditEntry.objects.filter(user=ana, tool="provider_config").order_by("pk"))
    assert [{name: sides["new"] for name, sides in e.changes.items()} for e in entries] == [
        {"selected": True, "model": "m", "server": own["baseUrl"], "key": "***", "consent": True},
        {"consent": False},
        {"selected": False},
        {"model": "", "server": "", "key": ""},
    ]
    assert "anas-key" not in json.dumps(list(AuditEntry.objects.values()), default=str)


def test_a_server_stored_by_0_1_0_is_kept_and_gets_nothing_until_its_user_agrees_again(
    allowed, fake, api, ana, own, settings
):
    client = api(ana)
    client.put(CONFIG, own | {"apiKey": "anas-key"})
    ProviderConfig.objects.update(is_server_confirmed=False)  # as the migration leaves it
    settings.COPILOT_ALLOW_OWN_SERVERS = False
    assert refusal(client) == (403, "provider_not_allowed")
    settings.COPILOT_ALLOW_OWN_SERVERS = True
    assert refusal(client) == (403, "consent_required")
    assert fake.requests == []
    client.put(CONFIG, {"provider": "openai_compatible", "consent": True})
    assert (chat(client).text, fake.requests[0].key) == ("Hi.", "anas-key")


@pytest.mark.parametrize("names_the_address", [False, True])
def test_a_made_up_key_at_the_operators_server_draws_on_the_pooled_budget(
    allowed, fake, api, ana, own, settings, names_the_address
):
    settings.COPILOT_PROVIDER, settings.COPILOT_MODEL = "openai_compatible", "m"
    settings.COPILOT_BASE_URL = fake.url
    settings.COPILOT_ALLOWED_PRIVATE_HOSTS = [f"127.0.0.1:{fake.port}"]
    own["baseUrl"] = f"{fake.origin}/another/path" if names_the_address else ""
    QuotaRule.objects.create(pooled=True, max_tokens=1000)
    fake.answer = lambda request: ["Hi.", Tokens(prompt=1000)]
    client = api(ana)
    assert client.put(CONFIG, own | {"apiKey": "made-up"}).status_code == 200
    assert [codes(chat(client)) for _ in range(2)] == [[], ["quota_exceeded"]]
    assert ledger("key_owner") == ["server"]
