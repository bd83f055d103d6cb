from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from copilot.console import registry
from copilot.preferences.models import Cooldown, Failover, Preferences, ProviderConfig
from usage import periods
from usage.models import QuotaRule

pytestmark = pytest.mark.django_db
ROOT = "/api/admin/copilot/"


@pytest.fixture
def get(api, operator):
    client = api(operator, scopes=["admin"])
    return lambda route, **query: client.get(ROOT + route, query).json()


def test_the_overview_adds_rollups_and_fresh_calls(get, spending, monkeypatch):
    monkeypatch.setitem(registry.overview_sections, "extra", lambda selection: selection.last)
    overview = get("overview")
    usage = overview["usage"]
    assert (usage["totalTokens"], Decimal(usage["cost"]), usage["users"]) == (1330, 3.5, 2)
    assert (usage["errors"], usage["unpricedCalls"], usage["estimatedCalls"]) == (1, 1, 1)
    assert overview["today"]["totalTokens"] == 330
    assert overview["extra"] == str(periods.today())


def test_usage_is_paged_searched_and_grouped(get, spending):
    def tokens(label, **query):
        return [(row[label], row["totalTokens"]) for row in get("usage", **query)["rows"]]

    assert tokens("username") == [("ana", 1100), ("bruno", 230)]
    assert tokens("username", limit=1, page=2) == [("bruno", 230)]
    assert tokens("username", search=" ana LIMA ") == [("ana", 1100)]
    assert tokens("username", search="small") == [("bruno", 200)]
    assert tokens("context", by="context") == [("embed_chat", 1130), ("gateway", 200)]
    assert tokens("day", by="day", **{"from": periods.today()}) == [(str(periods.today()), 330)]
    assert [row["freeCalls"] for row in get("usage")["rows"]] == [0, 1]
    assert get("usage", search="unpriced")["totals"]["cost"] is None


@pytest.mark.parametrize(
    "query",
    [
        {"from": "yesterday"},
        {"from": "2026-02-02", "to": "2026-02-01"},
        {"to": "0001-01-01"},
        {"limit": 10**6},
        {"page": 0},
        {"by": "colour"},
        {"search": "\0"},
    ],
)
def test_a_bad_query_is_refused_by_name(get, query):
    answer = get("usage", **query)
    assert answer["error"] == "bad_request"
    assert next(iter(query)) in answer["message"]


def test_a_tenants_operator_sees_only_that_tenant(api, operator, spending, ana):
    ProviderConfig.objects.create(user=ana, provider="openai")
    Failover.objects.create(user=ana, from_model="a", reason="rate_limited")
    client = api(operator, scopes=["admin"], tenant="east")
    assert client.get(ROOT + "usage").json()["totals"]["totalTokens"] == 200
    assert client.get(ROOT + "provider-configs").json()["total"] == 0
    assert client.get(ROOT + "rotation").json()["total"] == 0


def test_provider_configs_say_only_whether_there_is_a_key(get, ana, bruno):
    secret = {"sealed_key": "SECRET", "base_url": "https://example.com/SECRET"}
    ProviderConfig.objects.create(
        user=ana, provider="openai", consented_at=timezone.now(), **secret
    )
    ProviderConfig.objects.create(user=bruno, provider="google")
    rows = get("provider-configs")["rows"]
    assert [(r["hasByokKey"], r["consent"]) for r in rows] == [(True, True), (False, False)]
    assert "SECRET" not in str(rows)


def test_rotation_counts_failovers_and_lists_live_cooldowns(get, ana):
    for model in ("a", "a", "b"):
        Failover.objects.create(user=ana, from_model=model, reason="rate_limited", status=429)
    for model, minutes in (("a", 5), ("b", -5)):
        Cooldown.objects.create(model=model, until=timezone.now() + timedelta(minutes=minutes))
    rotation = get("rotation")
    assert [(row["model"], row["failovers"]) for row in rotation["models"]] == [("a", 2), ("b", 1)]
    assert [row["model"] for row in rotation["cooldowns"]] == ["a"]


def test_the_free_cap_can_be_set_to_zero_and_handed_back(api, root, settings):
    settings.COPILOT_FREE_DAILY_LIMIT = 50
    client = api(root, scopes=["admin"])
    for sent, in_force in ((0, 0), (7, 7), (None, 50)):
        client.put(ROOT + "settings", {"copilotFreeDailyLimit": sent})
        assert client.get(ROOT + "settings").json() == {"copilotFreeDailyLimit": in_force}
    for bad in ({"copilotFreeDailyLimit": -1}, {"copilotFreeDailyLimit": True}, {"limit": 5}):
        assert client.put(ROOT + "settings", bad).status_code == 400


def test_system_settings_change_only_what_is_named(api, root, operator):
    client = api(root, scopes=["admin"])
    client.put("/api/admin/settings", {"allowPublicSignup": True})
    answer = client.put("/api/admin/settings", {"maintenanceMode": True}).json()
    assert answer["allowPublicSignup"] is answer["maintenanceMode"] is True
    assert api(operator, scopes=["admin"]).put("/api/admin/settings", {}).status_code == 403


def test_a_tenants_operator_changes_only_that_tenant(api, root):
    api(root, scopes=["admin"], tenant="east").put("/api/admin/settings", {"maintenanceMode": True})
    assert Preferences.objects.get().tenant == "east"


def test_a_user_sees_their_own_meter(api, bruno, spending, settings):
    settings.COPILOT_FREE_DAILY_LIMIT = 5
    QuotaRule.objects.create(max_tokens=40, context="embed_chat")
    meter = api(bruno).get("/api/copilot/usage").json()
    assert (meter["today"]["tokens"], meter["free"]["used"], meter["free"]["limit"]) == (30, 1, 5)
    [limit] = meter["limits"]
    assert (limit["percent"], limit["text"]) == (75, "30 tokens used of 40 tokens")


def test_readiness_needs_a_provider(client, settings):
    response = client.get("/api/readiness")
    assert response.status_code == 503
    assert response.json()["checks"].items() >= {("provider", "failed"), ("database", "ok")}
    settings.ANTHROPIC_API_KEY = "a-key"
    assert client.get("/api/readiness").json()["ready"] is True


def test_readiness_asks_redis_and_tells_a_stranger_no_address(client, settings, redis_url):
    settings.REDIS_URL = redis_url
    assert client.get("/api/readiness").json()["checks"]["redis"] == "ok"
    settings.REDIS_URL = redis_url.removesuffix("/0") + "/999"  # it has no such database
    response = client.get("/api/readiness")
    assert response.json()["checks"]["redis"] == "degraded"
    assert "127.0.0.1" not in response.text
