from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from copilot.preferences.models import Preferences, ProviderConfig
from copilot.preferences.selection import plan_for
from mcp_tools import Caller
from tests.copilot.providers.asking import CONFIG, chat, codes, ledger, refusal

pytestmark = pytest.mark.django_db(transaction=True)
OWN_OPENAI = {"provider": "openai", "apiKey": "anas-key", "consent": True}


@pytest.fixture
def fake(fake_vendors, settings):
    settings.ANTHROPIC_API_KEY = "site-key"
    settings.COPILOT_ALLOW_OWN_SERVERS = True
    fake_vendors.answer = "Hi."
    return fake_vendors


def put(client, **choice):
    response = client.put(CONFIG, choice)
    assert response.status_code == 200, response.content
    return response.json()


def went_to(fake, client):
    assert chat(client).text == "Hi."
    return fake.requests[-1].path.split("/")[1], fake.requests[-1].key


def to_a_public_address(host):
    return ["93.184.216.34"]


def test_one_key_is_all_that_an_operator_sets(fake, api, ana):
    shown = api(ana).get(CONFIG).json()
    assert (shown["provider"], shown["isDefault"], shown["hasByokKey"]) == (
        "anthropic",
        True,
        False,
    )
    assert [one["id"] for one in shown["providers"] if one["hasServerKey"]] == ["anthropic"]
    assert went_to(fake, api(ana)) == ("anthropic", "site-key")


def test_a_key_is_removed_without_a_change_of_provider(fake, api, ana):
    put(api(ana), **OWN_OPENAI)
    put(api(ana), provider="google", apiKey="googles", consent=True)
    shown = put(api(ana), provider="openai", apiKey=None, select=False)
    assert (shown["provider"], shown["hasByokKey"]) == ("google", True)
    assert ProviderConfig.objects.get(provider="openai").sealed_key == ""
    shown = put(api(ana), provider="google", apiKey=None, select=False)
    assert (shown["provider"], shown["hasByokKey"]) == ("google", False)


def test_an_own_key_is_the_users_alone_and_stays_in_its_tenant(fake, api, ana, bruno):
    assert put(api(ana), **OWN_OPENAI)["hasByokKey"] is True
    assert went_to(fake, api(ana)) == ("openai", "anas-key")
    assert went_to(fake, api(bruno)) == ("anthropic", "site-key")
    assert went_to(fake, api(ana, tenant="east")) == ("anthropic", "site-key")
    assert ledger("key_owner") == ["user", "server", "server"]


def test_a_key_outlives_other_changes_until_it_is_removed(fake, api, ana):
    client = api(ana)
    put(client, **OWN_OPENAI)
    assert put(client, provider="")["isDefault"] is True
    assert went_to(fake, client) == ("anthropic", "site-key")
    put(client, provider="openai", model=" gpt-6-luna ")
    assert went_to(fake, client) == ("openai", "anas-key")
    assert fake.requests[-1].body["model"] == "gpt-6-luna"
    assert put(client, provider="openai", apiKey=None)["hasByokKey"] is False
    assert refusal(client) == (403, "key_required")
    assert client.delete(f"{CONFIG}?provider=openai").json()["isDefault"] is True


def test_a_user_may_bring_the_only_model_there_is(fake_vendors, api, ana, bruno):
    fake_vendors.answer = "Hi."
    put(api(ana), **OWN_OPENAI)
    assert went_to(fake_vendors, api(ana)) == ("openai", "anas-key")
    assert refusal(api(bruno)) == (503, "not_configured")


def test_data_goes_elsewhere_only_with_consent(fake, api, ana, settings):
    settings.OPENAI_API_KEY = settings.GOOGLE_API_KEY = "other-site-key"
    client = api(ana)
    assert put(client, provider="openai")["needsConsent"] is True
    assert refusal(client) == (403, "consent_required")
    assert put(client, provider="openai", consent=True)["consentedAt"]
    assert went_to(fake, client) == ("openai", "other-site-key")
    assert put(client, provider="google")["consent"] is False
    assert refusal(client) == (403, "consent_required")
    assert put(client, provider="openai", consent=False)["consent"] is False
    assert refusal(client) == (403, "consent_required")
    assert ProviderConfig.objects.get(provider="openai").consent_withdrawn_at
    assert len(fake.requests) == 1


def test_a_new_address_gets_no_saved_key_no_server_key_and_no_old_consent(fake, api, ana):
    client, own = api(ana), f"http://own.test:{fake.port}"
    put(client, provider="anthropic", baseUrl=f"{own}/first", apiKey="anas-key", consent=True)
    assert went_to(fake, client) == ("first", "anas-key")
    shown = put(client, provider="anthropic", baseUrl=f"{own}/second")
    assert (shown["hasByokKey"], shown["consent"]) == (False, False)
    assert refusal(client) == (403, "consent_required")
    put(client, provider="anthropic", consent=True)
    assert went_to(fake, client) == ("second", "none")


def test_when_the_operator_moves_a_provider_keys_and_consent_stay_behind(fake, api, ana, settings):
    put(api(ana), **OWN_OPENAI)
    settings.COPILOT_PROVIDER_URLS = [f"openai={fake.origin}/moved"]
    assert refusal(api(ana)) == (403, "consent_required")
    assert put(api(ana), provider="openai", consent=True)["hasByokKey"] is False


def test_an_address_is_checked_when_saved_and_again_when_used(fake, api, ana, settings):
    client, to_loopback = api(ana), settings.COPILOT_ADDRESS_RESOLVER
    choice = {"provider": "openai", "baseUrl": f"http://fickle.test:{fake.port}", "consent": True}
    assert client.put(CONFIG, choice).json()["error"] == "invalid_url"
    settings.COPILOT_ADDRESS_RESOLVER = f"{__name__}.to_a_public_address"
    put(client, **choice)
    settings.COPILOT_ADDRESS_RESOLVER = to_loopback
    assert (codes(chat(client)), fake.requests) == (["provider_address"], [])


def test_a_variable_in_an_address_stays_text(fake, api, ana, monkeypatch):
    monkeypatch.setenv("NAME", "expanded")
    own = f"http://own.test:{fake.port}/${{NAME}}"
    put(api(ana), provider="openai_compatible", model="m", baseUrl=own, consent=True)
    assert "NAME" in went_to(fake, api(ana))[0]


@pytest.mark.parametrize("key", [" k-1\n", "Bearer k-1", '"k-1"', "OPENAI_API_KEY=k-1"])
def test_a_key_and_an_address_work_as_people_paste_them(fake, api, ana, key):
    own = f" http://OWN.test:{fake.port}/v1/chat/completions/ "
    put(api(ana), provider="OpenAI_Compatible", model="m", baseUrl=own, apiKey=key, consent=True)
    assert went_to(fake, api(ana)) == ("v1", "k-1")
    assert fake.requests[0].path == "/v1/chat/completions"


@pytest.mark.parametrize(
    ("choice", "status", "code"),
    [
        ({"provider": "opnai"}, 400, "unknown_provider"),
        ({"provider": "local"}, 403, "provider_not_allowed"),
        ({"provider": "openai", "model": "two words"}, 400, "invalid_model"),
        ({"provider": "openai", "apiKey": "two\nlines"}, 400, "invalid_key"),
        ({"provider": "openai", "consent": "no"}, 400, "bad_request"),
        ({"provider": "openai_compatible", "model": "m"}, 400, "invalid_url"),
        ({"provider": "openai_compatible", "baseUrl": "http://own.test"}, 400, "invalid_model"),
        ({"provider": "openai", "baseUrl": "http://own.test/?key=1"}, 400, "invalid_url"),
        ({}, 400, "bad_request"),
    ],
)
def test_a_bad_choice_changes_nothing(fake, api, ana, choice, status, code):
    before = put(api(ana), **OWN_OPENAI)
    response = api(ana).put(CONFIG, choice)
    assert (response.status_code, response.json()["error"]) == (status, code)
    assert api(ana).get(CONFIG).json() == before


def test_a_read_only_token_cannot_redirect_its_users_data(fake, api, ana):
    assert api(ana, scopes=["read"]).put(CONFIG, OWN_OPENAI).status_code == 403


def test_paid_models_on_the_servers_key_need_a_role(fake, api, ana, olga, settings):
    settings.COPILOT_SERVER_KEY_ROLES, settings.OPENROUTER_API_KEY = ["Reps"], "router-key"
    client, router = api(olga), {"provider": "openrouter", "consent": True}
    assert went_to(fake, api(ana)) == ("anthropic", "site-key")
    assert refusal(client) == (403, "role_required")
    for paid in ("x/paid", "x/paid:online:free"):
        assert client.put(CONFIG, {**router, "model": paid}).json()["error"] == "role_required"
    put(client, **router, model="x/a:free")
    assert went_to(fake, client) == ("openrouter", "router-key")
    put(client, **router, model="x/paid", apiKey="olgas-key")
    assert went_to(fake, client) == ("openrouter", "olgas-key")
    put(client, provider="openrouter", apiKey="")
    assert refusal(client) == (403, "role_required")


def test_the_operators_limits_also_bind_what_was_saved_before(fake, api, ana, settings):
    client = api(ana)
    put(client, **OWN_OPENAI)
    settings.COPILOT_ALLOW_BYOK = False
    assert refusal(client) == (403, "key_required")
    for own in ({"apiKey": "another"}, {"baseUrl": "http://own.test"}):
        assert client.put(CONFIG, {"provider": "openai", **own}).status_code == 403
    settings.COPILOT_ALLOW_BYOK, settings.COPILOT_ALLOWED_PROVIDERS = True, ["google"]
    assert refusal(client) == (403, "provider_not_allowed")
    assert [one["id"] for one in client.get(CONFIG).json()["providers"]] == ["anthropic", "google"]


def test_a_key_copied_to_another_users_row_does_not_open(fake, api, ana, bruno):
    for user in (ana, bruno):
        put(api(user), **OWN_OPENAI)
    ProviderConfig.objects.update(sealed_key=ProviderConfig.objects.get(user=ana).sealed_key)
    assert refusal(api(bruno)) == (403, "key_required")


def test_keys_can_be_rotated(fake, api, ana, bruno, settings):
    put(api(ana), **OWN_OPENAI)
    site = Preferences()
    site.set_keys({"anthropic": "saved-key"})
    site.save()
    old, new = "old" * 12, "new" * 12
    for keys in ([old], [new, old]):
        settings.COPILOT_ENCRYPTION_KEYS = keys
        call_command("copilot_rotate_keys", stdout=StringIO())

    settings.COPILOT_ENCRYPTION_KEYS = [old]
    assert refusal(api(bruno)) == (503, "not_configured")
    with pytest.raises(CommandError, match=r"copilot\.Preferences .*copilot\.ProviderConfig"):
        call_command("copilot_rotate_keys", stdout=StringIO())
    settings.COPILOT_ENCRYPTION_KEYS = [new]
    assert went_to(fake, api(ana)) == ("openai", "anas-key")
    assert went_to(fake, api(bruno)) == ("anthropic", "saved-key")


def test_a_key_survives_a_new_secret_key_with_the_old_as_fallback(fake, api, ana, settings):
    put(api(ana), **OWN_OPENAI)
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "new" * 20, [settings.SECRET_KEY]
    assert went_to(fake, api(ana)) == ("openai", "anas-key")


def test_the_local_model_needs_no_role_and_is_the_operators_to_name(api, olga, settings):
    settings.COPILOT_PROVIDER, settings.COPILOT_MODEL = "local", "operators/model"
    settings.COPILOT_SERVER_KEY_ROLES = ["Reps"]
    put(api(olga), provider="local", model="users/model")
    plan = plan_for(Caller(olga))
    assert (plan.billing.model, plan.profile) == ("operators/model", "compact")
