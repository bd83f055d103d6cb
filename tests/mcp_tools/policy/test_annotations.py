"""A host's annotation tells of no masked value, and of no hidden row."""

import pytest
from django.db import DatabaseError, connection, transaction
from django.db.models import F, Max, Value
from django.db.models.functions import Abs, Lower, Upper

import mcp_tools
from mcp_tools.testing import temporary_registry
from tests.mcp_tools.derived.hosts import error, result
from tests.shop.mcp_manifest import CustomerTools, InvoiceTools
from tests.shop.models import Customer, Invoice


@pytest.fixture
def declare(shop):
    def register(of_customer=None, of_invoice=None):
        mcp_tools.register(Customer)(type("Customers", (CustomerTools,), of_customer or {}))
        mcp_tools.register(Invoice)(type("Invoices", (InvoiceTools,), of_invoice or {}))

    with temporary_registry(replacing=[Customer, Invoice]):
        yield register


def test_one_that_is_made_from_a_masked_field_is_masked_with_it(declare, ana, root, shop):
    declare(
        {"annotations": {"address": Lower("email"), "shout": Upper("name")}},
        {"annotations": {"contact": Max("customer__email"), "bill_to": F("customer__email")}},
    )
    acme = result(ana, "shop.get_customer", id=shop.acme.pk)
    assert (acme["address"], acme["shout"]) == ("ana@***", "ACME")
    assert "acme.com" not in str(result(ana, "shop.list_invoice"))
    assert "acme.com" not in str(result(ana, "query_db", sql="SELECT * FROM shop_invoice"))
    guess = error(ana, "shop.list_invoice", filters={"bill_to__endswith": "acme.com"})
    assert guess["error"] == "masked_field"
    assert result(root, "shop.get_customer", id=shop.acme.pk)["address"] == "ana@acme.com"


def test_the_host_can_say_that_one_is_harmless(declare, ana, shop):
    declare({"annotations": {"address": Lower("email")}, "not_masked": ["address"]})
    assert result(ana, "shop.get_customer", id=shop.acme.pk)["address"] == "ana@acme.com"


def test_a_filter_on_one_never_fails_on_a_hidden_row(declare, ana):
    hidden = Invoice.objects.exclude(customer__owner=ana).first().pk
    distance = Abs(F("id") - hidden)
    # Each fails on the hidden row alone: by a division by zero, or by an overflow.
    failing = {"postgresql": Value(1) / distance, "sqlite": Abs(distance - (2**63 - 1) - 1)}
    declare(of_invoice={"annotations": {"odd": failing[connection.vendor]}})
    with pytest.raises(DatabaseError), transaction.atomic():
        Invoice.objects.alias(odd=failing[connection.vendor]).filter(odd__gte=0).count()
    own = Invoice.objects.filter(customer__owner=ana)
    for filters, total in [({}, own.count()), ({"id": hidden}, 0)]:
        found = result(ana, "shop.list_invoice", filters={"odd__gte": 0} | filters)
        assert found["total"] == total
    found = result(ana, "shop.list_customer", filters={"invoices__odd__gte": 0})
    assert found["total"] == own.values("customer").distinct().count()
