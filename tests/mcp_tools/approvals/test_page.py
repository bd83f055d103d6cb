import pytest
from django.test import Client
from django.urls import include, path

from mcp_tools.approvals.links import approval_url
from mcp_tools.auth.tokens import issue_token
from mcp_tools.bearer import authenticate
from tests.shop.models import Invoice
from tests.support.writing import card_for, fresh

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
