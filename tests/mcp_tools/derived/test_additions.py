"""A manifest with no `fields` adds to what the admin gives."""

import pytest
from django.contrib import admin
from django.contrib.auth.models import Permission
from django.core.checks import run_checks
from django.db.models import Sum

import mcp_tools
from tests.mcp_tools.derived.hosts import OwnCustomers, result, tools_for
from tests.shop.models import Customer, Invoice

pytestmark = pytest.mark.usefixtures("shop")


class Additions(mcp_tools.ModelTools):
    masked = ["country"]
    unmask_permission = "shop.unmask_customer"
    glossary = {"client": "a customer"}
    annotations = {"billed": Sum("invoices__total")}


def check_ids():
    return [message.id for message in run_checks(tags=["mcp_tools"])]


def test_the_admins_fields_rows_and_verbs_stay(host, ana, shop, settings):
    settings.MCP_TOOLS_ADMIN = "write"
    host.register(Customer, OwnCustomers)
    verbs = tools_for(ana, "customer")
    mcp_tools.register(Customer)(Additions)
    assert tools_for(ana, "customer") == verbs
    assert len(verbs) == 5
    listed = result(ana, "shop.list_customer")
    assert listed["total"] == 2
    assert listed["rows"][0] == {
        "id": shop.acme.pk,
        "name": "Acme",
        "country": "***",
        "email": "ana@***",
        "billed": "150.50",
    }
    assert "client" in str(result(ana, "db_schema", tables=["shop_customer"]))
    assert check_ids() == []


def test_its_permission_lifts_its_own_masks_alone(host, ana):
    host.register(Customer, OwnCustomers)
    mcp_tools.register(Customer)(Additions)
    ana.user_permissions.add(Permission.objects.get(codename="unmask_customer"))
    acme = result(ana, "shop.list_customer")["rows"][0]
    assert (acme["country"], acme["email"]) == ("Brazil", "ana@***")


def test_it_adds_to_an_inline(host, ana):
    inline = type("Inline", (admin.TabularInline,), {"model": Invoice})
    host.register(Customer, OwnCustomers, inlines=[inline])
    mcp_tools.register(Invoice)(type("Tools", (mcp_tools.ModelTools,), {"masked": ["number"]}))
    assert [row["number"] for row in result(ana, "shop.list_invoice")["rows"]] == ["***"] * 3


def test_with_no_admin_it_gives_nothing_and_fails_a_check(host, root):
    mcp_tools.register(Customer)(Additions)
    assert tools_for(root, "customer") == []
    assert check_ids() == ["mcp_tools.E004"]


def test_a_scope_is_never_dropped_in_silence(host, ana):
    class Narrower(Additions):
        def get_queryset(self, caller):
            return Customer.objects.none()

    host.register(Customer, OwnCustomers)
    mcp_tools.register(Customer)(Narrower)
    assert result(ana, "shop.list_customer")["total"] == 0
    assert check_ids() == ["mcp_tools.E004"]
