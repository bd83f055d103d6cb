"""A scope spreads along required keys."""

import pytest
from django.core.checks import run_checks
from rest_framework import viewsets

import mcp_tools
from tests.mcp_tools.derived.hosts import OwnCustomers, error, result
from tests.shop.mcp_manifest import CustomerTools
from tests.shop.models import Customer, Invoice, InvoiceLine, Product

pytestmark = pytest.mark.usefixtures("shop", "no_manifests")


class Unscoped(mcp_tools.ModelTools):
    fields = "__all__"


def total(user, model):
    return result(user, f"shop.list_{model}")["total"]


def test_a_row_is_visible_only_where_its_parent_is(ana, shop):
    mcp_tools.register(Customer)(CustomerTools)
    mcp_tools.register(Invoice, InvoiceLine, Product)(Unscoped)
    assert total(ana, "invoice") == Invoice.objects.filter(customer__owner=ana).count() == 3
    assert total(ana, "invoiceline") == 3
    assert total(ana, "product") == 2
    assert error(ana, "shop.get_invoice", id=shop.brunos.pk)["error"] == "not_found"
    assert result(ana, "query_db", sql="SELECT SUM(total) FROM shop_invoice")["rows"] == [
        ["160.50"]
    ]


def test_it_spreads_through_a_model_that_is_not_exposed(ana):
    mcp_tools.register(Customer)(CustomerTools)
    mcp_tools.register(InvoiceLine)(Unscoped)
    assert total(ana, "invoiceline") == 3


def test_it_holds_without_the_right_to_list_the_parent(ana, reps):
    mcp_tools.register(Customer)(CustomerTools)
    mcp_tools.register(Invoice)(Unscoped)
    reps.permissions.remove(reps.permissions.get(codename="view_customer"))
    assert total(ana, "invoice") == 3


def test_it_spreads_from_an_admin(host, ana):
    host.register(Customer, OwnCustomers)
    mcp_tools.register(Invoice)(Unscoped)
    assert total(ana, "invoice") == 3


def test_it_spreads_from_a_viewset(ana):
    class CustomerViewSet(viewsets.ReadOnlyModelViewSet):
        queryset = Customer.objects.all()

        def get_queryset(self):
            return super().get_queryset().filter(owner=self.request.user)

    mcp_tools.register_viewset(CustomerViewSet)
    mcp_tools.register(Invoice)(Unscoped)
    assert total(ana, "invoice") == 3


def test_it_spreads_from_a_manifest_that_gives_no_tools(ana):
    mcp_tools.register(Customer)(type("Tools", (CustomerTools,), {"verbs": []}))
    mcp_tools.register(Invoice)(Unscoped)
    assert total(ana, "invoice") == 3


def test_an_explicit_queryset_says_otherwise(ana):
    class Everyones(Unscoped):
        def get_queryset(self, caller):
            return Invoice.objects.all()

    mcp_tools.register(Customer)(CustomerTools)
    mcp_tools.register(Invoice)(Everyones)
    assert total(ana, "invoice") == Invoice.objects.count() == 4


def test_a_parent_that_hides_nothing_costs_no_sub_query(ana, django_assert_max_num_queries):
    mcp_tools.register(Customer, Invoice)(Unscoped)
    with django_assert_max_num_queries(20) as queries:
        assert total(ana, "invoice") == 4
    assert not any('FROM "shop_customer"' in query["sql"] for query in queries)


def test_an_admin_shows_its_rows_and_a_check_names_both_models(host, ana):
    host.register(Customer, OwnCustomers)
    host.register(InvoiceLine)
    host.register(Product)
    assert total(ana, "invoiceline") == 4
    [warning] = run_checks(tags=["mcp_tools"])
    assert warning.id == "mcp_tools.W021"
    assert "shop.InvoiceLine" in warning.msg
    assert "shop.Customer" in warning.msg
