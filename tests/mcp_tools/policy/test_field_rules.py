"""An operator masks or hides a field."""

from io import StringIO

import pytest
from django.core.management import call_command
from django.urls import reverse
from rest_framework import filters, serializers, viewsets

import mcp_tools
from mcp_tools.policy.models import FieldRule
from tests.mcp_tools.derived.hosts import OwnCustomers, error, result
from tests.shop.models import Customer, Invoice

pytestmark = pytest.mark.usefixtures("shop")


def rule(field, effect):
    FieldRule.objects.create(field=f"shop.{field}", effect=effect)


def test_an_operator_masks_a_field_from_the_console(client, root):
    client.force_login(root)
    page = client.get(reverse("admin:copilot_console_page", args=["data"]))
    [customers] = [table for table in page.context["tables"] if table["name"] == "shop_customer"]
    assert list(customers["personal"]) == ["email", "phone"]
    assert "api_key" in page.text
    add = reverse("admin:copilot_mcp_fieldrule_add")
    assert f"{add}?field=shop.customer.phone" in page.text

    assert client.post(add, {"field": "shop.customer.fone", "effect": "mask"}).context["errors"]
    assert client.post(add, {"field": "shop.customer.phone", "effect": "mask"}).status_code == 302
    assert result(root, "shop.list_customer")["rows"][0]["phone"] == "***"
    sql = "SELECT phone FROM shop_customer WHERE name = 'Acme'"
    assert result(root, "query_db", sql=sql)["rows"] == [["***"]]


def test_a_hidden_field_is_not_there(root, shop):
    rule("customer.country", "hide")
    assert "country" not in result(root, "shop.get_customer", id=shop.acme.pk)
    refused = error(root, "shop.list_invoice", filters={"customer__country": "Brazil"})
    assert refused["error"] == "unknown_field"
    assert error(root, "query_db", sql="SELECT country FROM shop_customer")
    assert error(root, "shop.update_customer", id=shop.acme.pk, country="Peru")


def test_a_rule_holds_for_an_admins_model(host, ana):
    host.register(Customer, OwnCustomers)
    rule("customer.country", "mask")
    assert result(ana, "shop.list_customer")["rows"][0]["country"] == "***"


@pytest.mark.parametrize(("effect", "units"), [("mask", "***"), ("hide", None)])
def test_an_annotation_fares_as_the_field_that_it_is_made_from(root, shop, effect, units):
    rule("invoiceline.quantity", effect)
    assert result(root, "shop.get_invoice", id=shop.paid.pk).get("units") == units


def test_a_rule_holds_for_a_viewset_under_any_name(root, registry, shop):
    class InvoiceSerializer(serializers.ModelSerializer):
        land = serializers.CharField(source="customer.country")

        class Meta:
            model = Invoice
            fields = ["id", "number", "total", "land"]

    class InvoiceViewSet(viewsets.ReadOnlyModelViewSet):
        queryset = Invoice.objects.all()
        serializer_class = InvoiceSerializer
        filter_backends = [filters.SearchFilter]
        search_fields = ["status", "number"]

    mcp_tools.register_viewset(InvoiceViewSet, basename="bill")
    rule("customer.country", "hide")
    rule("invoice.number", "mask")
    bill = result(root, "shop.get_bill", id=shop.paid.pk)
    assert bill == {"id": shop.paid.pk, "number": "***", "total": "100.00"}
    found = result(root, "shop.list_bill", search="A-1")
    assert found["total"] == 0
    assert found["note"].endswith("were not searched: number.")


def test_a_rule_for_a_field_that_is_gone_harms_nothing_and_is_marked(client, root):
    rule("customer.fax", "hide")
    assert result(root, "shop.list_customer")["total"]
    client.force_login(root)
    assert 'alt="False"' in client.get(reverse("admin:copilot_mcp_fieldrule_changelist")).text


def test_mcp_access_lists_what_is_hidden_and_what_looks_personal(root):
    rule("customer.phone", "hide")
    call_command("mcp_access", "root", stdout=(out := StringIO()))
    assert (
        "  hidden as secret: api_key\n"
        "  hidden by a field rule: phone\n"
        "  personal data that reaches the provider: email\n"
    ) in out.getvalue()
