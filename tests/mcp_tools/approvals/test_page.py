import re

import pytest
from django.test import Client
from django.urls import include, path

from mcp_tools.api import approval_page, approval_table
from mcp_tools.approvals.links import approval_url
from mcp_tools.auth.tokens import issue_token
from mcp_tools.bearer import authenticate
from mcp_tools.errors import Refusal
from mcp_tools.testing import decide
from tests.shop.models import Invoice
from tests.support.writing import card_for, fresh, rows_card

urlpatterns = [path("tools/", include("mcp_tools.urls"))]
pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def bearer(ana):
    return f"Bearer {issue_token(ana)}"


@pytest.fixture
def card(shop, bearer):
    args = {"status": "paid", "total": "60", "number": "<b>A</b>", "customer": shop.birch.pk}
    return card_for(authenticate(bearer, "mcp"), "shop.update_invoice", id=shop.unpaid.pk, **args)


def browser(user):
    client = Client(enforce_csrf_checks=True)
    client.force_login(user)
    return client


def submit(client, card, decision="approve", **values):
    url = approval_url(card["id"])
    data = {f"value-{name}": value for name, value in values.items()}
    data["csrfmiddlewaretoken"] = client.get(url).context["csrf_token"]
    return client.post(url, {"decision": decision, **data}, follow=True)


def test_the_page_shows_the_card_as_text_and_cannot_be_framed(card, ana, shop):
    response = browser(ana).get(approval_url(card["id"]))
    assert "<del>Awaiting payment</del>" in response.text
    assert "<b>" not in response.text
    assert "<script" not in response.text
    assert response["X-Frame-Options"] == "DENY"
    assert "frame-ancestors 'none'" in response["Content-Security-Policy"]
    assert fresh(shop.unpaid).status == "sent"


def test_its_user_edits_and_approves(card, ana, shop):
    client = browser(ana)
    refused = submit(client, card, total="lots", status="paid", customer=shop.birch.pk)
    assert refused.status_code == 400
    assert list(refused.context["form"].errors) == ["total"]
    assert "has been made" in submit(client, card, total="75", customer=shop.birch.pk).text
    invoice = fresh(shop.unpaid)
    assert (invoice.total, invoice.status, invoice.customer) == (75, "paid", shop.birch)


def test_its_user_rejects(card, ana, shop):
    assert "Nothing was changed" in submit(browser(ana), card, "reject", status="?").text
    assert fresh(shop.unpaid).status == "sent"


def test_neither_a_token_nor_another_user_nor_another_site_gets_in(card, ana, root, bearer, shop):
    url, approve = approval_url(card["id"]), {"decision": "approve"}
    assert "login" in Client().post(url, approve, headers={"Authorization": bearer}).url
    assert browser(ana).post(url, approve).status_code == 403
    stranger = Client()
    stranger.force_login(root)
    assert stranger.get(url).status_code == stranger.post(url, approve).status_code == 404
    assert not Invoice.objects.filter(total=60).exists()


@pytest.mark.urls(__name__)
def test_it_works_with_the_tools_routes_alone_and_atomic_requests(card, ana, settings, monkeypatch):
    monkeypatch.setitem(settings.DATABASES["default"], "ATOMIC_REQUESTS", True)
    assert approval_url(card["id"]) == f"/tools/embed/approve/{card['id']}/"
    assert "has been made" in submit(browser(ana), card).text


def test_a_site_with_no_sign_in_of_its_own_uses_the_admins(card, settings):
    settings.LOGIN_URL = "/accounts/login/"
    assert Client().get(approval_url(card["id"])).url.startswith("/admin/login/?next=")


@pytest.fixture
def table(shop, bearer, monkeypatch):
    """B-1 comes first, as it is not valid, and A-2 is on the second page."""
    monkeypatch.setattr(approval_table, "PAGE_ROWS", 2)
    total = "CASE number WHEN 'B-1' THEN NULL ELSE total * 100 END"
    sql = f"SELECT id, {total} AS total FROM shop_invoice ORDER BY id"
    return rows_card(authenticate(bearer, "mcp"), sql)


def press(client, page, untick=(), **button):
    """Send a page's form as a browser would."""
    inputs = re.findall(r'<input type="(\w+)" name="(\w+)" value="(.*?)"( checked)?', page.text)
    data = {name: value for kind, name, value, _checked in inputs if kind == "hidden"}
    ticked = [value for *_, value, checked in inputs if checked and int(value) not in untick]
    return client.post(page.request["PATH_INFO"], data | button | {"row": ticked}, follow=True)


def test_rows_are_unticked_across_pages_applied_downloaded_and_undone(table, ana, shop):
    client = browser(ana)
    page = client.get(approval_url(table["id"]))
    assert "Total: 150.50 → 15,050.00" in page.text
    assert "1 row is not valid" in press(client, page, decision="approve").text
    page = press(client, press(client, page, decision="untick-invalid"), untick=[0], show="2")
    assert "Total: 50.50 → 5,050.00" in page.text
    page = press(client, page, decision="approve")
    assert [fresh(each).total for each in (shop.paid, shop.unpaid, shop.draft)] == [100, 5050, 10]
    assert b"50.50,5050.00" in client.get(f"{approval_url(table['id'])}?download").content

    page = press(client, page, decision="undo")
    assert "Undo: Change invoice “A-2”" in page.text
    with pytest.raises(Refusal, match="MCP client"):
        decide(ana, page.context["card"])
    assert "has been made" in press(client, page, decision="approve").text
    assert fresh(shop.unpaid).total == 50.5


def test_a_long_write_shows_its_progress(table, ana, shop, monkeypatch):
    monkeypatch.setattr(approval_page, "PATIENCE_SECONDS", 0)
    client = browser(ana)
    page = press(client, client.get(approval_url(table["id"])), untick=[2], decision="approve")
    chunks = iter(page.streaming_content)
    assert b"<progress" in next(chunks)
    assert b'http-equiv="refresh"' in b"".join(chunks)
    assert fresh(shop.unpaid).total == 5050
