import pytest

from mcp_tools.testing import call_tool
from tests.shop.models import Invoice, Product


def test_returns_the_row_with_exact_values(ana, shop):
    row = call_tool(ana, "shop.get_invoice", {"id": shop.unpaid.pk}).result
    assert (row["total"], row["due_on"], row["units"]) == ("50.50", "2026-02-28", 1)


def test_anothers_row_looks_like_an_absent_one(ana, shop):
    hidden = call_tool(ana, "shop.get_invoice", {"id": shop.brunos.pk}).result
    assert hidden["error"] == "not_found"
    assert hidden == call_tool(ana, "shop.get_invoice", {"id": 987_654}).result


@pytest.mark.parametrize("given", [9007199254740993, "9007199254740993"])
def test_an_id_past_javascripts_integers_keeps_its_digits(ana, shop, given):
    Invoice.objects.create(id=9007199254740993, customer=shop.acme, number="Z", total=1)
    assert call_tool(ana, "shop.get_invoice", {"id": given}).result["id"] == "9007199254740993"


def test_a_uuid_is_an_id_too(ana, shop):
    Product.objects.filter(pk=shop.bolt.pk).update(weight=float("inf"), details={"mm": [4, 8]})
    row = call_tool(ana, "shop.get_product", {"id": str(shop.bolt.pk).upper()}).result
    assert (row["id"], row["weight"], row["details"]) == (str(shop.bolt.pk), None, {"mm": [4, 8]})
    assert "not a valid UUID" in call_tool(ana, "shop.get_product", {"id": "x"}).result["message"]
