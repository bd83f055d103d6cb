import pytest
from django.contrib.admin.models import LogEntry

from copilot.testing import call
from mcp_tools.audit.models import AuditEntry
from tests.shop.models import Customer, Invoice, Note

UPDATE = "shop__update_invoice"


@pytest.fixture
def ids(chat, shop, settings):
    settings.MCP_TOOLS_TIMEOUT_MS = 80_000  # for a loaded machine
    rows = [Invoice(customer=shop.acme, number=f"N-{n}", total=n) for n in range(200)]
    return [invoice.pk for invoice in Invoice.objects.bulk_create(rows)]


def propose(chat, **arguments):
    answer = chat.say(call("confirm_action", **arguments))
    return answer.blocks[0] if answer.blocks else answer.results[0]


def test_two_hundred_writes_share_one_card(chat, ids, shop):
    card = propose(chat, tool=UPDATE, args={"customer": shop.birch.pk}, ids=ids)
    assert (card["title"], card["tool"]) == ("Make 200 changes", "shop.update_invoice")
    assert card["items"][7]["title"] == "Change invoice “N-7”"
    moved = card["items"][7]["fields"][1]
    assert (moved["before"], moved["v"], moved["editable"]) == (shop.acme.pk, shop.birch.pk, False)
    assert chat.outcome(card, values={"customer": shop.acme.pk})["status"] == "pending"
    assert chat.outcome(card)["ok"]
    assert shop.birch.invoices.filter(pk__in=ids).count() == 200
    assert AuditEntry.objects.filter(outcome="ok", proposal=card["id"]).count() == 200


def test_one_more_is_refused_naming_the_setting(chat, ids, shop):
    error = propose(chat, tool=UPDATE, args={"total": 1}, ids=[*ids, shop.paid.pk])
    assert "MCP_TOOLS_MAX_CARD_WRITES" in error["message"]


def test_one_bad_write_is_named_and_there_is_no_card(chat, shop):
    error = propose(chat, tool=UPDATE, args={"total": 1}, ids=[shop.paid.pk, shop.brunos.pk])
    assert error["message"].startswith("Change 2 of 2: There is no invoice")


def test_one_changed_row_stops_them_all(chat, ids):
    card = propose(chat, tool=UPDATE, args={"status": "paid"}, ids=ids[:3])
    Invoice.objects.filter(pk=ids[2]).update(total=999)
    assert chat.outcome(card)["status"] == "stale"
    assert not Invoice.objects.filter(pk__in=ids, status="paid").exists()


def test_a_write_that_fails_takes_the_earlier_ones_back(chat, shop):
    twin = {"customer": shop.acme.pk, "number": "TWIN", "total": 1}
    items = [
        {"tool": "shop.create_invoice", "args": twin},
        {"tool": "shop.create_customer", "args": {"name": "Elm", "phone": "555-0777"}},
        {"tool": "shop.create_invoice", "args": twin},
    ]
    assert not chat.outcome(propose(chat, items=items))["ok"]
    assert not Customer.objects.filter(name="Elm").exists()
    assert not Invoice.objects.filter(number="TWIN").exists()
    assert not LogEntry.objects.exists()
    assert not AuditEntry.objects.filter(arguments__contains="0777").exists()


def test_what_cannot_be_rolled_back_gets_a_card_of_its_own(chat, shop):
    refund = {"tool": "shop.refund_invoice", "args": {"invoice_id": shop.paid.pk, "reason": "x"}}
    assert "card of its own" in propose(chat, items=[refund, refund])["message"]
    assert chat.outcome(propose(chat, **refund))["ok"]


def test_it_never_runs_anything_itself(chat, shop):
    card = propose(chat, tool="shop.create_note", args={"customer": shop.acme.pk, "text": "New"})
    assert card["status"] == "pending"
    assert not Note.objects.filter(text="New").exists()
    assert "needs no approval" in propose(chat, tool="shop.list_invoice")["message"]
    assert propose(chat, tool="shop.delete_payroll", args={"id": 1})["error"] == "not_permitted"


def test_it_is_not_offered_to_a_user_who_cannot_write(chat_as, ana):
    chat = chat_as(ana, scopes=["read"])
    chat.say()
    assert "confirm_action" not in [tool.name for tool in chat.model.requests[0].tools]
