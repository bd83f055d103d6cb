"""A host whose middleware picks the tenant from the session, and keeps it in a thread-local."""

import threading
from contextlib import contextmanager

import pytest
from django.test import Client

import mcp_tools
from copilot.testing import Answer, call, scripted_model
from mcp_tools.approvals.links import approval_url
from mcp_tools.testing import temporary_registry
from tests.shop.models import Customer

current = threading.local()


@contextmanager
def in_tenant(name):
    previous, current.tenant = getattr(current, "tenant", None), name
    try:
        yield
    finally:
        current.tenant = previous


def tenant_middleware(get_response):
    def middleware(request):
        request.tenant = request.session.get("tenant")
        with in_tenant(request.tenant):
            return get_response(request)

    return middleware


class TenantAdapter(mcp_tools.Adapter):
    def get_tenant(self, request):
        return request.tenant

    def can_use(self, caller):
        return caller.user.groups.filter(name=caller.tenant).exists()

    def activate(self, caller):
        return in_tenant(caller.tenant)


class CustomerTools(mcp_tools.ModelTools):
    """It never looks at the caller, as a host's own managers would not."""

    fields = ["id", "name", "country"]
    verbs = ["list", "create", "update"]

    def get_queryset(self, caller):
        return Customer.objects.filter(tenant=current.tenant)

    def stamp(self, caller, obj):
        obj.tenant, obj.owner = current.tenant, caller.user


class Browser(Client):
    def switch_to(self, tenant):
        session = self.session
        session["tenant"] = tenant
        session.save()
        self.defaults["HTTP_AUTHORIZATION"] = (
            f"Bearer {self.post('/embed/session').json()['token']}"
        )

    def chat(self, **body):
        return self.post("/embed/v1/chat", body, "application/json")

    def ask(self, *calls):
        with scripted_model(*calls, "There.") as self.model:
            return Answer.from_response(self.chat(message="Please", conversationId="c"))


@pytest.fixture
def browser(transactional_db, ana, settings):
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, f"{__name__}.tenant_middleware"]
    settings.MCP_TOOLS_ADAPTER = f"{__name__}.TenantAdapter"
    for tenant in ("north", "south"):
        ana.groups.create(name=tenant)
        Customer.objects.create(name=f"Only {tenant}", tenant=tenant, owner=ana)
    browser = Browser()
    browser.force_login(ana)
    browser.switch_to("north")
    with temporary_registry(replacing=[Customer]):
        mcp_tools.register(Customer)(CustomerTools)
        yield browser


@pytest.fixture
def card(browser):
    return browser.ask(call("shop__create_customer", name="Elm")).blocks[0]


def tenants_of_elm():
    return list(Customer.objects.filter(name="Elm").values_list("tenant", flat=True))


def test_rows_and_history_stay_in_their_tenant(browser):
    for tenant in ("north", "south"):
        browser.switch_to(tenant)
        sql = call("query_db", sql="SELECT name FROM shop_customer")
        listed, queried = browser.ask(call("shop__list_customer"), sql).results
        assert [row["name"] for row in listed["rows"]] == queried["rows"][0] == [f"Only {tenant}"]
        assert len(queried["rows"]) == len(browser.model.requests[0].messages) == 1
    north = Customer.objects.get(tenant="north")
    answer = browser.ask(call("shop__update_customer", id=north.pk, country="Peru"))
    assert answer.results[0]["error"] == "not_found"


def test_a_card_waits_in_its_tenant_while_the_user_is_in_another(browser, card):
    confirm = {"id": card["id"], "approved": True}
    browser.switch_to("south")
    assert browser.chat(confirm=confirm).status_code == 404
    assert browser.post(approval_url(card["id"]), {"decision": "approve"}).status_code == 404
    assert tenants_of_elm() == []
    browser.switch_to("north")
    assert Answer.from_response(browser.chat(confirm=confirm)).data("confirm_result")[0]["ok"]
    assert tenants_of_elm() == ["north"]


def test_a_tab_left_open_writes_to_the_tenant_that_it_shows(browser, card):
    old_tab = dict(browser.defaults)
    browser.switch_to("south")
    browser.defaults = old_tab
    browser.chat(confirm={"id": card["id"], "approved": True}).getvalue()
    assert tenants_of_elm() == ["north"]


def test_a_user_who_has_left_the_tenant_cannot_approve(browser, card, ana):
    ana.groups.filter(name="north").delete()
    assert browser.chat(confirm={"id": card["id"], "approved": True}).status_code == 403
    assert browser.post(approval_url(card["id"]), {"decision": "approve"}).status_code == 403
    assert tenants_of_elm() == []
