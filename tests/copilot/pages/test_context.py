import pytest

import mcp_tools
from copilot.blocks.links import record_urls
from copilot.turns.page_context import describe_page
from tests.shop.models import Customer, Note


class Linking(mcp_tools.Adapter):
    def get_record_url(self, caller, model, pk):
        return f"/customers/{pk}/" if model is Customer else "javascript:alert(1)"


def describe(user, model, id):
    return describe_page(mcp_tools.Caller(user), {"record": {"model": model, "id": id}})


def test_the_record_is_read_through_the_policy(ana, shop):
    text = describe(ana, "shop.Customer", str(shop.acme.pk))
    assert '"this customer"' in text
    assert "Acme" in text
    assert "ana@***" in text
    assert "late payer" not in text


def test_a_hidden_record_is_no_different_from_an_absent_one(ana, olga, shop):
    assert describe(ana, "shop.customer", shop.cobalt.pk) == ""
    assert describe(ana, "shop.customer", shop.delta.pk) == ""
    assert describe(olga, "shop.customer", shop.acme.pk) == ""


@pytest.mark.parametrize(
    ("model", "id"),
    [("shop.customer", 10**30), ("shop.customer", "x"), ("auth.user", 1), ("a.b.c", 1), ("", 1)],
)
def test_a_senseless_hint_is_ignored(ana, shop, model, id):
    assert describe(ana, model, id) == ""


def test_a_long_value_is_cut(ana, shop):
    Note.objects.update(text="word " * 5000)
    assert "word" in describe(ana, "shop.note", shop.anas_note.pk)
    assert len(describe(ana, "shop.note", shop.anas_note.pk)) < 600


def test_a_list_is_known_by_its_url_which_is_not_passed_on(root, ana):
    page = {"url": "https://crm.example.com/admin/demo/invoice/?q=secret"}
    expected = "The user is looking at the list of invoices (demo_invoice)."
    assert describe_page(mcp_tools.Caller(root), page) == expected
    assert describe_page(mcp_tools.Caller(ana), page) == ""
    assert describe_page(mcp_tools.Caller(root), {"url": "http://[broken"}) == ""


def test_only_visible_rows_get_links_and_only_to_web_pages(ana, shop, settings):
    settings.MCP_TOOLS_ADAPTER = f"{__name__}.Linking"
    caller, acme = mcp_tools.Caller(ana), shop.acme.pk
    urls = record_urls(caller, Customer, [acme, shop.cobalt.pk, None])
    assert urls == {str(acme): f"/customers/{acme}/"}
    assert record_urls(caller, Note, [shop.anas_note.pk]) == {}
