import pytest
from django.db import OperationalError

from copilot.console import maintenance
from copilot.middleware import MaintenanceMiddleware
from copilot.preferences.models import Preferences
from mcp_tools import Adapter
from tests.support.writing import card_for

TOOLS = "/embed/v1/tools"


@pytest.fixture(autouse=True)
def closed(db):
    return Preferences.objects.create(maintenance_mode=True)


@pytest.fixture
def _middleware(settings):
    name = "copilot.middleware.MaintenanceMiddleware"
    settings.MIDDLEWARE = list(dict.fromkeys([*settings.MIDDLEWARE, name]))


def test_our_routes_turn_away_all_but_operators(api, ana, operator):
    response = api(ana).post("/embed/v1/chat", {"message": "Hello"})
    assert (response.status_code, response.json()["error"]) == (503, "maintenance")
    assert api(operator).get(TOOLS).status_code == 200


def test_a_card_cannot_be_approved_on_its_own_page_either(client, ana, shop):
    card = card_for(ana, "shop.update_invoice", id=shop.draft.pk, total=1)
    client.force_login(ana)
    assert client.post(f"/embed/approve/{card['id']}/", {"decision": "approve"}).status_code == 503


def test_a_tenants_maintenance_is_its_own(api, ana, closed):
    Preferences.objects.update(tenant="east")
    assert api(ana, tenant="east").get(TOOLS).status_code == 503
    assert api(ana, tenant="west").get(TOOLS).status_code == 200


def test_it_fails_open(api, ana, monkeypatch, caplog):
    def broken(caller):
        raise OperationalError

    monkeypatch.setattr(maintenance, "preferences_of", broken)
    assert api(ana).get(TOOLS).status_code == 200
    assert "maintenance mode" in caplog.text


@pytest.mark.usefixtures("_middleware")
def test_the_middleware_closes_the_hosts_pages_to_all_but_operators(client, ana, root):
    assert client.get("/").json()["error"] == "maintenance"
    client.force_login(ana)
    response = client.get("/", headers={"Accept": "text/html,*/*;q=0.8"})
    assert (response.status_code, response["Retry-After"]) == (503, "60")
    assert "<h1>Down for maintenance" in response.text
    client.force_login(root)
    assert client.get("/").status_code < 400


@pytest.mark.usefixtures("_middleware")
def test_the_middleware_closes_one_tenant_and_fails_open(client, ana, monkeypatch):
    Preferences.objects.update(tenant="east")
    monkeypatch.setattr(Adapter, "get_tenant", lambda self, request: request.GET["tenant"])
    client.force_login(ana)
    responses = [client.get(f"/customers/0/?{q}") for q in ("tenant=east", "tenant=west", "")]
    assert [response.status_code == 503 for response in responses] == [True, False, False]
    assert responses[2].status_code == responses[1].status_code


def test_while_it_is_off_the_middleware_does_not_ask_who_the_user_is(rf, closed, caplog):
    closed.delete()
    request = rf.get("/")
    request.user = object()
    assert MaintenanceMiddleware(print).process_view(request) is None
    assert not caplog.text


@pytest.mark.usefixtures("_middleware")
def test_sign_in_the_admin_and_health_stay_open(client, api, root, settings):
    settings.ANTHROPIC_API_KEY = "a-key"
    for path in ("/login/", "/admin/login/", "/api/readiness"):
        assert client.get(path).status_code == 200
    api(root, scopes=["admin"]).put("/api/admin/settings", {"maintenanceMode": False})
    assert client.get("/").status_code < 400
